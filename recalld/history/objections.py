"""Recognises a request with which the user overrules the turn before it."""

import re

from recalld.events import Event

_CHARACTERS_READ = 300
_FILLER = r"(?:(?:ok(?:ay)?|oh|ah|hm+|um+|wait|sorry|actually|please|but|let'?s|can (?:you|we))\b\W*)*"
_IT = r"(?:that|this|it)"
_OPENINGS = (
    # "No" with a reason or an order after it. "No need to" and "no errors now" have no punctuation there.
    r"no(?:pe|,? no)?\s*[,.!:;—-]+\s*(?!thank|(?:that'?s |it'?s )?(?:all|fine|good|ok))\S+\s+\S",
    r"no (?:i (?:want|mean|said|don)|we (?:should|need|don)|you (?:should|need))",
    r"no (?:don'?t|do not|not|that'?s not|use|keep)\b",
    rf"(?:{_IT}(?:'?s| is| was)|you(?:'re| are)) (?:\w+ly |all )?(?:wrong|incorrect|not (?:right|correct|true|what))\b",
    r"(?:wrong|incorrect)\s*[,.!:]",
    rf"(?:revert|undo|roll ?back)(?: (?:{_IT}|the|th[eo]se|your|all|what)\b|\W*$)",
    rf"(?:change|put|move|switch|set) (?:{_IT}|them) back\b",
    rf"(?:scratch|scrap) that|i changed my mind|on second thoughts?|(?:don'?t|do not) do {_IT}\b",
    rf"i (?:don'?t|do not) (?:want|like) {_IT}\b|i (?:didn'?t|never) (?:ask|say|want|mean)",
    r"нет[,.!] +\S+ \S|не так\b|неправильно|неверно|откати|верни как было",
    r"不[對对][，,。 ]|不是[，,]|[錯错]了|改回|いや[、，]|違う|違います|元に戻して|아니[,야요] |되돌려",
)
_OBJECTION = re.compile(rf"\W*{_FILLER}(?:{'|'.join(_OPENINGS)})", re.IGNORECASE)
_NO = re.compile(rf"\W*{_FILLER}(?:no(?:pe)?\b(?!,? i (?:mean|said))|нет|不是|いや|아니)", re.IGNORECASE)
_ENDS_IN_QUESTION = re.compile(r"[?？؟][^?？؟]{0,60}$")


def may_object(request: Event) -> bool:
    """Whether the user's own prompt opens by rejecting something, as in "No, keep it in SQLite" or "Revert that"."""
    if request.kind != "prompt" or request.headless or request.foreign:
        return False
    return bool(_OBJECTION.match(request.text[:_CHARACTERS_READ].replace("’", "'")))


def only_declines(request: str, reply: str) -> bool:
    """Whether the request's "no" answers a question at the end of the reply, and so overrules nothing."""
    return bool(_NO.match(request) and _ENDS_IN_QUESTION.search(reply[-_CHARACTERS_READ:]))
