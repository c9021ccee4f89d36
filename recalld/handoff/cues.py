"""Patterns for the phrases that mark a standing instruction, remaining work or a follow-up request.

Patterns are matched against folded text: lower case, with one spelling for each letter.
"""

import re

from recalld.text.stems import stem
from recalld.text.words import fold, words


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives))


# Words that may stand before an order.
_OPENING = (
    r"^(?:\W*(?:oh|ok|okay|yes|no|and|also|but|so|please|btw|by the way|(?:side )?note|important|reminder|fyi|ps"
    r"|heads up|for (?:the record|the future|future reference)|in this (?:repo|project|codebase)|пожалуйста)\b)*\W*"
)
_LEAD_IN = r"^(?:in general|generally|as a rule|(?:\w+ ){0,2}(?:rule|convention|preference|thing))[:,]"
# "Remember that we were…" only reminds of something.
_NOT_PAST = r"(?! (?:we|i|you|it|there) (?:was|were|had|did|\w\w+[^\We]ed)\b(?!.*\b(?:always|never)\b))"
_REPORTS = (  # After "always" or "never", these make a complaint: "immer noch", "siempre falla", "больше не работает".
    r"(?:noch|wieder|d\w\w ?(?:selbe|gleiche)|falla|falha|funciona|sale|d[aá]|es|está|he|había|vi"
    r"|(?:не )?(?:\w+[ая]ет(?:ся)?|видела?))\b"
)

LASTING = _pattern(  # The sentence says that it is meant to hold from now on.
    r"\b(?:from now on|going forward|in (?:the )?future,)|" + _OPENING + r"remember(?: that|:|,)" + _NOT_PAST,
    _OPENING + r"(?:add|save) to (?:your )?memory[:,]|\b(?:make sure|remember) (?:to|you) (?:always|never)\b",
    r"\byou (?:should|must|shall|need to) (?:always|never)\b|\bwe must (?:always|never)\b|\bdon'?t ever\b",
    _LEAD_IN + r" (?:please )?(?:always|never|don'?t|do not|prefer)\b",
    _OPENING + r"(?:don'?t|do not|no) .*\b(?:unless i (?:ask|say|tell)|without asking)",
    r"\b(?:ab jetzt|niemals|a partir de a(?:ho|go)ra|désormais|впредь|отныне)\b|^(?:ne |n')\w+ jamais\b",
    r"^(?:هرگز|همیشه|از این به بعد)",
    r"永[远遠]不要|(?:以[后後]|今[后後]|每次)(?:都|[请請]|不要)|[记記]住|一律",
    r"(?:今後|これから)は|(?:常に|必ず|絶対に?|毎回).*(?:て|ないで|こと|ください|たい|ように)\W*$",
    r"(?:앞으로|항상|절대).*(?:줘|마|세요|것)\W*$",
)
ALWAYS = _pattern(  # An order that begins with "always" or "never". "Always fails" and "Never seen" report.
    _OPENING + r"(?:always|never) (?!(?:\w*[^\Wsu]s|\w\w+[^\We]ed|mind|seen|been|had|heard|got|saw|thought|the|an?)\b)",
    _OPENING + r"(?:prefer|всегда|никогда|больше не|immer|nie|siempre|nunca|sempre)\s(?!" + _REPORTS + ")",
)
GENERAL = _pattern(  # How things are done in the project. It lasts if it is said alone and is not PASSING.
    _OPENING + r"(?:you must not |(?:don'?t|do not) .* (?:repo|repository|project|codebase)\W*$)",
    _OPENING + r"we (?:don'?t|do not|never|only|always) (?:use|keep|commit|do|store|push|deploy|allow|support)\b",
    _OPENING + r"use \w+, not \w+\W*$|^(?!the )\w+ \w+s must (?:not )?be ",
)
PASSING = _pattern(  # The sentence is about the work at hand.
    r"\b(?:for now|right now|yet|today|once|this(?! (?:repo|project|codebase))|that|these|those|here|anything\W*$)",
    r"\bany changes|\b(?:diesmal|vorerst|пока|сейчас)\b|今回|一旦|[这這]次|[暂暫]时|先不|이번|일단",
)
POINTS_BACK = _pattern(  # "Never do that again" means nothing without the turn before it.
    r"\b(?:do|doing|use|try|run|touch|change|say|remember) (?:that|this|it|so|them|those|these)"
    r"(?:\W*$|,| (?:again|anymore|any more|from|going|in|unless|without|for|when|first|way|ever)\b)",
    r"\b(?:that|this|it|them|those|these|such)(?: \w+){0,2} again\W*$|\b(?:that|this) way\W*$",
    r"\blike (?:that|this)\b|\b(?:так|этого|это) (?:больше )?(?:не )?дела|[这這那][样樣]|そう(?:し|いう)|그렇게",
)
REACTS = _pattern(  # A request that agrees, objects or reports back, and so belongs to an earlier one.
    r"^\W*(?:yes|yeah|yep|no|nope|sure|still|also|proceed|(?:that|it)(?:'s)? (?:still|didn|doesn))\b"
    r"(?!.*\b(?:now|then)\b)",
    r"^\W*(?:ok(?:ay)?\W+)?(?:(?:let'?s|please) )?(?:do |go with |option )?(?:#?\d|[a-d])\b|^(?:はい|いや|да\b|нет\b)",
)
UPKEEP = _pattern(  # A short request to commit, push or tidy up, and no more.
    r"^(?=.{0,110}$)(?!.*\b(?:then|now) (?:add|let)).*\b(?:commit|push|rebase|changelog|commit+ed|comments? on)\b"
)
ALLOWS = _pattern(_OPENING + r"(?:you (?:can|may)|feel free to|it's (?:fine|ok|okay) to|можно|можешь)\s")
_NEGATION = _pattern(r"\b(?:never|not|no|avoid|stop|не|никогда|nie|niemals|nunca|jamais)\b|n't|不|ない|禁止|말|마\W*$")
_NO_SUBJECT = re.compile(  # The words of an instruction that say only how strongly or how long it holds.
    _OPENING + r"|\b(?:from now on|going forward|feel free to|it's (?:fine|ok|okay) to|do not|don'?t|больше не)\b"
    r"|\b(?:you|we|can|may|must|should|always|never|ever|not|now|please|the|an?|всегда|никогда|не|можно|можешь)\b"
)

REMAINING = _pattern(  # A heading or lead-in above work that is still to do.
    r"\b(?:next steps?|next up|next:|what'?s (?:next|left)|remaining|still (?:to do|open|needed|pending))",
    r"\b(?:follow-?up|open (?:item|question|thread)|outstanding|not (?:yet )?done|deferred|action item|left to do)",
    r"\byou(?:'ll| will)? (?:still )?need to\b|\bto-?dos?(?: list)?(?::|\n|$)|(?m:^to do:)",
    r"(?m:^\W*(?:noch (?:offen|zu tun)|offene punkte|pendi?entes?|pendências|reste à faire)\W*(?::|$))",
    r"nächste schritte|próximos pas+os|prochaines étapes|осталось|следующи[ей] шаг|قدم بعدی",
    r"下一步|待[办辦]|剩[下余餘]|[后後][续續]|次のステップ|次は|残(?:り(?!の)|(?:りの)?(?:タスク|作業))|다음 단계|남은",
)
VERY_NEXT = _pattern(  # A title above the one step that comes next, which the next work most likely takes.
    r"\bnext(?: step| up)?\W*$|следующий шаг|下一步|次のステップ|次は|다음 단계"
)
INTENT = _pattern(  # A sentence between tool calls that only says what comes next.
    r"^(?:\w+,? ){0,2}?(?:let me|let's|i'll|i will|i'm (?:going|now|\w+ing)|i am going|i need to)\b"
)
PENDING = _pattern(  # Words near the end of a reply that leave something to do.
    r"\b(?:still (?:pending|open|needs?)|not (?:been )?\w+ed yet|not yet|haven'?t \w+ed)",
    r"\bready (?:to|for) (?:merge|review|commit|push)|\bonce .{3,40} (?:merge|land|finish)",
    r"\byou (?:may|might|will|'ll) (?:also )?(?:want|need) to|\bplease (?:run|restart|test|try|check)",
    r"\byou can (?:now )?(?:test|continue|retry)|^to test\b|^now (?:re)?try|\bwhen ready|'ll still|\brecommend you",
    r"\b(?:options|possible fixes|recommended [\w ]{0,20}order|ready to proceed[^\n]{0,60}):",
    r"てください|必要があります|待ちます|주세요|[请請](?!求)",
)
WAITS = _pattern(  # A closing sentence that asks for the user's word without a question mark.
    r"\b(?:say the word|your call|when(?:ever)? you(?:'re| are)(?: ready)?\W*$|waiting (?:for|on)\b)",
    r"\blet me know (?:which|whether|what|when|if you(?:'d| would)? (?:like|want) me)",
)
NOTHING_LEFT = _pattern(
    r"\b(?:no|nothing|none|zero|0|all|the) (?:\w+ )?(?:remaining|outstanding|follow|open|left)|なし|ありません",
    r"[:：\n]\W*(?:none|nothing|n/a|keine|nichts|nada|ningun[oa]|nenhuma?|rien|aucune?|нет|ничего|无|無|없음)"
    r"(?: (?:needed|required|for now))?\W*$",
)
NOT_DONE = _pattern(r"\b(?:have|has|did)(?: not|n't)\b|\bnot (?:yet|done)\b|まだ|[还還]没|尚未|아직")
SHIPPING = _pattern(r"commit|push|\bpr\b|コミット|커밋|提交")
CHOICE = _pattern(r"\b(?:which|option|prefer|go with|any of)|\(\w\)|どれ|どちら|どう|哪|어느|어떤|как[ои]")
OFFERS = _pattern(r"\b(?:(?:want|like) me to|sh(?:all|ould) i|options?|possible fixes)\b[^.]*:$")
NEEDS_NO_ANSWER = _pattern(  # A pleasantry, or a question that the speaker goes on to answer.
    r"(?:any|some)thing else|what(?:'s| is) next|what would you like\?|can i help|他に|其他|다른|^why (?!not)"
)
NEXT = _pattern(r"\b(?:next|ready|need to|wait\w*|run|decide)\b|次|待ち|残る|ください|다음|下一")  # In a recap.
DEFERS = _pattern(
    r"\b(?:do|fix|handle|add|leave|address|tackle|revisit)\b.{3,80}"
    r"\b(?:later(?! in\b)|tomorrow|next time|in a follow-?up)\b",
    r"(?:あと|後)で(?:で)?(?:いい|やる)|以[后後]再|之[后後]再|나중에|займемся позже",
)

ABOUT_THE_MEMORY = _pattern(  # A complaint about what was remembered, which is no goal.
    r"\b(?:your|the|recall'?s) (?:memory|notes?|hand-?off|context\.md)\b.{0,40}\b(?:wrong|stale|outdated|says?)\b",
    r"\b(?:that|this)(?:'s| is| was) (?:not (?:the|a|my|our) (?:goal|rule|next step)|already done)",
)

_QUESTION = re.compile(r"""[?？؟]["'”)）*_]*(?:\s|$)|？""")


def has(cue: re.Pattern[str], text: str) -> bool:
    """Whether the pattern occurs in the first 600 characters of the text."""
    return bool(cue.search(fold(text[:600])))


def opens_with(cue: re.Pattern[str], text: str) -> bool:
    """Whether the pattern occurs in the text with at most one word before it."""
    found = cue.search(folded := fold(text[:600]))
    return bool(found and len(words(folded[: found.start()])) <= 1)


def forbids(instruction: str) -> bool:
    return has(_NEGATION, instruction)


def subject(instruction: str) -> tuple[str, ...]:
    """The stems of what an instruction is about, in order. Words such as "before" and "from" count."""
    return tuple(map(stem, words(_NO_SUBJECT.sub(" ", fold(instruction[:2000])))))


def asks(text: str) -> bool:
    """Whether the text holds a question."""
    return bool(_QUESTION.search(text))
