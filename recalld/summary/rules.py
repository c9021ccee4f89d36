"""The user's standing instructions and choices: finding them, and keeping only those that still hold."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

import msgspec

from recalld.capture.events import Event
from recalld.summary.cues import cues, without
from recalld.summary.request import Request, Sentence
from recalld.summary.terms import Terms, heft, terms
from recalld.summary.text import clip
from recalld.summary.turn import Turn

Force = Literal["rule", "choice", "remark"]

_KEPT: dict[Force, int] = {"rule": 40, "choice": 20, "remark": 16}
_LONGEST = 260
_QUOTED = re.compile(r'"[^"]{25,}+"|“[^“”]{12,}+”|「[^「」]{8,}+」')
_OPTION = re.compile(r"(?:^|(?:option|do|with|for|go|вариант|方案) )([1-9]|[A-E])(?:[.),!]|$| (?:please|then|and)\b)")
_RECENTLY = 3_600_000


class Statement(msgspec.Struct, frozen=True, array_like=True):
    """A `rule` is meant to last. A `choice` picks among alternatives. A `remark` corrects the work at hand."""

    at: int
    force: Force
    words: str
    about: str = ""  # The question that it answers, or the option that it names.
    forbids: bool = False
    reverses: bool = False
    replaced: tuple[str, ...] = ()  # Terms of the choices that it took back.


Book = tuple[Statement, ...]


def statements(request: Request, event: Event, previous: Turn | None) -> Iterator[Statement]:
    """What a prompt, an aside or an answer lays down. `previous` is the turn that it responds to."""
    if event.kind == "answer" and not request.pasted and len(request.sentences) <= 2:
        yield Statement(event.at, "choice", clip(request.text, 160), clip(event.detail, 160))
        return
    if previous and len(event.text) < 200 and (option := _named_option(request.text, previous)):
        yield Statement(event.at, "choice", clip(request.text, 160), option)
        return
    for number, sentence in enumerate(request.sentences):
        force = _force(sentence, opens_session=previous is None, refusal=event.status == "rejected")
        if force:
            words = sentence.text
            if number and heft(_topic(words)) < 2 and force != "choice":
                words = f"{request.sentences[number - 1].text} {words}"  # "Keep it that way" needs what "it" is.
            if _topic(words):
                taken_back = "reversal" in sentence.cues or "reversal" in request.sentences[0].cues
                yield Statement(event.at, force, clip(words, _LONGEST), "", "forbid" in sentence.cues, taken_back)


def amended(book: Book, additions: Iterable[Statement]) -> Book:
    """The book with these statements in it, oldest first, and without what they repeat or reverse."""
    for new in additions:
        topic = _subject(new)
        rivals = [old for old in book if not topic.isdisjoint(_subject(old)) and _clash(old, new)]
        if any(old.at > new.at for old in rivals):
            continue
        if new.reverses and not rivals:
            rivals = _last_choice(book, new)
        if any(old.force == "rule" and old.forbids == new.forbids and not new.reverses for old in rivals):
            if new.force != "rule":
                continue  # Following a rule does not replace it.
        elif undone := [old for old in rivals if old.force == "choice" and new.reverses]:
            lost = frozenset().union(*(_topic(old.words) for old in undone))
            new = msgspec.structs.replace(new, force="choice", replaced=tuple(sorted(_picked(undone, lost, new))))
        kept = sorted([*(old for old in book if old not in rivals), new] if rivals else [*book, new], key=_time)
        alike = [statement for statement in kept if statement.force == new.force]
        if len(alike) > _KEPT[new.force]:
            kept.remove(alike[0])
        book = tuple(kept)
    return book


def _time(statement: Statement) -> int:
    return statement.at


def _force(sentence: Sentence, *, opens_session: bool, refusal: bool) -> Force | None:
    if not sentence.sure or len(sentence.text) > 400:
        return None
    found = cues(_QUOTED.sub("_", sentence.text)) if _QUOTED.search(sentence.text) else sentence.cues
    if "question" in found:
        return None
    if "standing" in found and "once" not in found:
        return "rule"
    if "choice" in found or ("reversal" in found and heft(_topic(sentence.text)) <= 3 and not opens_session):
        return "choice"
    if "once" in found:
        return None
    if "forbid" in found:
        return "remark"
    return "remark" if not opens_session and (refusal or found & {"wish", "reversal"}) else None


def _named_option(words: str, previous: Turn) -> str:
    """What "B" was, for "let's do B"."""
    named = _OPTION.search(words)
    if not named:
        return ""
    label = re.compile(rf"(?:\w+ )?{named[1]}[.):] ")
    options = [p for p in previous.last_reply if p.label == named[1] or label.match(p.text)]
    return clip(options[-1].text, 160) if options and "question" not in options[-1].cues else ""


@lru_cache(maxsize=1024)
def _topic(words: str) -> Terms:
    return terms(without(words, "opener", "standing", "forbid", "wish", "choice", "reversal", "once"))


def _subject(statement: Statement) -> Terms:
    return _topic(statement.about or statement.words)


def _clash(old: Statement, new: Statement) -> bool:
    """Whether both speak of one thing, so that only the later holds."""
    if old.at == new.at:
        return old.words == new.words and old.about == new.about
    earlier, later = (old, new) if old.at < new.at else (new, old)
    first, second = _subject(earlier), _subject(later)
    common = heft(first & second)
    if common >= 0.7 * max(heft(first), heft(second)):
        return True
    opposed = later.reverses or earlier.forbids != later.forbids
    if earlier.force == "choice" and later.force == "choice" and later.reverses:
        return common >= 0.5 * min(heft(first), heft(second))
    return opposed and common >= 0.6 * min(heft(first), heft(second)) and common >= 0.3 * heft(first | second)


def _last_choice(book: Book, new: Statement) -> list[Statement]:
    """A bare "no, SQLite after all" names nothing that it replaces: it means the choice made last."""
    if new.force != "choice":
        return []
    choices = [old for old in book if old.force == "choice" and old.at < new.at]
    return [old for old in choices[-1:] if new.at - old.at < _RECENTLY or _names_a_thing(new) and _names_a_thing(old)]


def _names_a_thing(statement: Statement) -> bool:
    return not statement.about and heft(_topic(statement.words)) <= 3


def _picked(undone: list[Statement], lost: Terms, new: Statement) -> Terms:
    """The first thing that each undone choice names: "Postgres" in "use Postgres for the queue"."""
    from recalld.summary.terms import stems

    return frozenset(
        stem
        for old in undone
        for stem in stems(without(old.words, "opener", "choice", "reversal"))[:1]
        if stem in lost and stem not in _topic(new.words)
    )
