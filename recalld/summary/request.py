"""Separates what a user typed from what they pasted with it."""

import re
from typing import NamedTuple

from recalld.summary.cues import Cue, cues, without
from recalld.summary.terms import Terms, terms
from recalld.summary.text import one_line
from recalld.text.sentences import sentences

_EDGE = 2000  # Characters read at each end of a long prompt.
_ESSAY = 1500  # Unbroken prose longer than this was not typed at a prompt.
_INLINE = 160  # Characters after a colon, on the last line, that may still be the user's own.
_GAP = "\n$ \n"  # Stands where something was taken out, and reads as a line from a terminal.
_ENCLOSED = re.compile(r'(?s)```.*?(?:```|\Z)|""".*?(?:"""|\Z)|<([a-zA-Z][\w-]{0,30})>.*?(?:</\1>|\Z)')
_DOCUMENT = re.compile(r"#{1,6} \S|-{3,}$|={3,}$|(?:From|Subject): |Dear ")
_MACHINE = re.compile(
    r"^(?:[>$❯⎿│|}▐▝●•]\W|[{\[<]|\s{2,}+(?![\d*-])|\t"
    r"|at \S+ \(|Traceback |File \"|E {3}|(?:ERROR|WARN|INFO|DEBUG|TRACE|FATAL|FAIL|PASS)(?:ING|ED)?[: ]"
    r"|[-+]{3} |npm \w+!?)"
    r"|^[\w.]{0,60}(?:Error|Exception|error|warning|fatal|panic)\b(?:\[\w+\])?:"
    r"|^\s*--\w|^\w+=\S|^exit (?:status|code)|^\S{1,80}:\d+|\d\d:\d\d:\d\d|[;{}]$"
)
_CONTINUATION = re.compile(r" {2,8}[a-z]+ [a-z]")
_LIST_MARK = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")
_CLAUSE = re.compile(r"[,;:] |[，、،；] ?| [-—–] | \(| because ")
_COLON = re.compile(r"[:：](?:\s|$)")
_LINK = re.compile(r"\[?([^\s\[\]]{0,80})\]\(file://[^()\s]{0,300}?([^/()\s]{1,80})\)")


class Sentence(NamedTuple):
    text: str
    cues: frozenset[Cue]
    sure: bool  # False where it might be the edge of a paste.


class Request(NamedTuple):
    sentences: list[Sentence]
    pasted: str  # The most telling line of what was pasted, if anything was.
    gist: Terms  # What it is about, chores aside.
    cues: frozenset[Cue]

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


def read_request(prompt: str) -> Request:
    if len(prompt) > 2 * _EDGE:
        head, tail = prompt[:_EDGE], prompt[-_EDGE:]
        prompt = (head.rpartition("\n")[0] or head) + _GAP + tail.partition("\n")[2]
    typed, pasted = _split(
        _LINK.sub(r"\2", prompt.replace("\\\n", "\n")) if "\n" in prompt or "](" in prompt else prompt
    )
    found = [Sentence(text, cues(text), sure) for line, sure in typed for text in sentences(one_line(line))][:24]
    about = Terms().union(*(gist(s.text) if s.cues & {"chore", "opener"} else terms(s.text) for s in found))
    telling = next((line for line in pasted if "trouble" in cues(line) or "Error" in line), "".join(pasted[:1]))
    first = prompt[:300].partition("\n")[0] if prompt.startswith("# ") else "".join(pasted[:1])
    title = first.lstrip("# ") if first.startswith("#") else telling
    return Request(found, one_line(title), about, frozenset().union(*(sentence.cues for sentence in found)))


def clauses(sentence: str, most: int = 8) -> list[str]:
    return _CLAUSE.split(sentence, maxsplit=most - 1)


def gist(words: str) -> Terms:
    """What they are about, chores aside."""
    return terms(without(words, "chore", "opener"))


def _split(prompt: str) -> tuple[list[tuple[str, bool]], list[str]]:
    """Lines that were typed, each with whether that is sure, and the lines at both ends of what was pasted."""
    pasted = [line for block in _ENCLOSED.finditer(prompt) if "\n" in block[0] for line in block[0].split("\n")[1:-1]]
    lines = _ENCLOSED.sub(lambda block: _GAP if "\n" in block[0] else block[0], prompt).strip("\n").split("\n")
    typed: list[tuple[str, bool]] = []
    for number, line in enumerate(lines):
        following = next(filter(str.strip, lines[number + 1 : number + 3]), "")
        own, rest = _before_paste(line, following)
        is_wrapped = len(line) > 60 and _CONTINUATION.match(following)  # People leave wrapping to the terminal.
        if is_wrapped or (_MACHINE.search(line[:200]) and not (own and rest)):
            pasted += [line] if len(line) > 2 else []
            continue
        if _DOCUMENT.match(line):
            own, rest = "", line
        typed += [
            (_LIST_MARK.sub("", own, count=1) if _LIST_MARK.match(own) else own, len(prompt) < _ESSAY or number < 2)
        ]
        if rest:
            pasted += [rest, *lines[number + 1 :]]
            typed += _postscript(lines[number + 1 :])
            break
    edges = pasted if len(pasted) <= 16 else pasted[:10] + pasted[-6:]
    return typed, [line.strip()[:300] for line in edges if any(map(str.isalpha, line))]


def _before_paste(line: str, following: str) -> tuple[str, str]:
    """Splits "here is the log: …" at its colon. The second part is empty when no paste is announced."""
    colon = _COLON.search(line, 8, 400)
    if not colon or _MACHINE.search(head := line[: colon.end()]) or head.count("(") > head.count(")"):
        return line, ""
    own, rest = line[: colon.start()], line[colon.end() :].strip()
    introduces = cues(own[-60:])
    if following == _GAP.strip("\n") and not rest:
        return own, ""  # The paste is fenced, so what comes after it is typed again.
    is_set_off = not rest or following or len(rest) > _INLINE or rest[0] in "\"'`“" or _MACHINE.search(rest)
    if "paste" in introduces and is_set_off and not introduces & {"standing", "forbid"}:
        return own, rest or " "
    if "paste" in introduces and not introduces & {"standing", "forbid", "task"} and "standing" in cues(rest):
        return own, rest  # Someone else's rule.
    return line, ""


def _postscript(lines: list[str]) -> list[tuple[str, bool]]:
    """The user's words after a paste whose end nothing marks: a short last paragraph that asks for something."""
    body, _, last = "\n".join(lines).strip().rpartition("\n\n")
    own = [line for line in last.split("\n") if not _MACHINE.search(line[:200])]
    if any(map(_DOCUMENT.match, own)):
        return []
    if not body or len(last) > 400 or not any(cues(line) & {"request", "question", "task", "chore"} for line in own):
        return []
    # Only a change of script shows beyond doubt that the paste has ended.
    sure = _ascii_share(body) - _ascii_share(last) > 0.3
    return [(_LIST_MARK.sub("", line, count=1), sure) for line in own]


def _ascii_share(text: str) -> float:
    return len(text.encode("ascii", "ignore")) / len(text)
