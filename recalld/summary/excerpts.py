"""Weighs the passages of a turn by where they were said, and with which cues."""

from collections.abc import Iterator
from math import prod
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from recalld.history.words import STOP_WORDS, words
from recalld.summary.cues import Cue
from recalld.summary.passages import Passage, leans_back, passages, substance
from recalld.summary.turn import Turn, is_announcement

# A turn's last reply closes it. Of the replies before, a long one is a report, and a short one may hold a finding.
Source = Literal["closing", "report", "finding", "plan", "commit", "away", "compact"]

_SOURCES: dict[Source, float] = {
    "closing": 1.0,
    "away": 1.2,
    "report": 0.6,
    "commit": 1.2,
    "finding": 0.4,
    "plan": 0.3,
    "compact": 0.2,
}
_CUES: dict[Cue, float] = {"constraint": 2.2, "decision": 1.6, "cause": 1.3, "contrast": 1.3, "later": 2.0}
_HEADINGS: dict[Cue, float] = {"decision": 2.0, "verification": 0.4}
_PLAN_BACKGROUND = 3.0  # What a plan is for outlasts its steps.
_LASTING: frozenset[Cue] = frozenset({"background", *_CUES})
_OPENING = 1.4
_SLIGHT = 0.5  # For a few words, or a snippet of code.
_REPORT_LENGTH = 400


class Excerpt(NamedTuple):
    passage: Passage
    source: Source
    weight: float
    is_fleeting: bool  # A question, routine news or a fragment: worth showing only from the latest turns.
    is_step: bool
    is_decision: bool


_known: WeakKeyDictionary[Turn, tuple[int, list[Excerpt]]] = WeakKeyDictionary()


def excerpts(turn: Turn) -> list[Excerpt]:
    """In the order in which they were said."""
    known = _known.get(turn)
    if known is None or known[0] != turn.events:
        known = _known[turn] = turn.events, list(_excerpts(turn))
    return known[1]


def _excerpts(turn: Turn) -> Iterator[Excerpt]:
    if turn.summary:
        yield from _weighed(turn.passages(turn.summary), "away" if turn.summary.status == "away" else "compact")
    plan = turn.passages(turn.plan)[1:]
    if not turn.only_planned and turn.ending == "finished":  # The closing reply tells what became of the steps.
        plan = [passage for passage in plan if not _LASTING.isdisjoint(passage.cues | passage.under)]
    yield from _weighed(plan, "plan")
    finished = turn.ending == "finished"
    closing = list(turn.replies)[-1 if finished else -3 :]
    for reply in turn.replies:
        found = turn.passages(reply)
        if reply in closing:
            yield from _weighed(found, "closing")
        elif len(reply.text) > _REPORT_LENGTH:
            yield from _weighed(found, "report")
        else:
            yield from _weighed([passage for passage in found if passage.cues & {"cause", "decision"}], "finding")
    if finished and not any("green" in passage.cues for passage in turn.last_reply):
        earlier = (passage for reply in list(turn.replies)[-3:-1] for passage in turn.passages(reply))
        yield from _weighed([p for p in earlier if "green" in p.cues and "trouble" not in p.cues][-1:], "closing")
    if not finished and not turn.plan:  # What it was about to do may be all that there is.
        for passage in filter(is_announcement, turn.last_reply[-1:]):
            yield Excerpt(passage, "closing", _SOURCES["closing"], is_fleeting=False, is_step=True, is_decision=False)
    for commit in turn.commits:
        yield from _weighed(passages(f"{commit.text[:200]} ({commit.ref[:7]})")[:1], "commit")


def _weighed(found: list[Passage], source: Source) -> Iterator[Excerpt]:
    usable = [passage for passage in found if _says_something(passage, source)]
    weight = _SOURCES[source] * (4 / max(len(usable), 4)) ** 0.2  # Each of many passages matters a little less.
    opening = _OPENING
    for passage in usable:
        fleeting = _is_fleeting(passage)
        is_step = "step" in passage.cues or "step" in passage.under
        weighed = weight * opening * _factor(passage, source)
        yield Excerpt(passage, source, weighed, fleeting, is_step, _is_decision(passage, source))
        opening = opening if fleeting else 1


def _says_something(passage: Passage, source: Source) -> bool:
    if "pleasantry" in passage.cues or is_announcement(passage):
        return False
    if source in ("report", "finding") and passage.shape == "prose" and {"opener", "task"} <= passage.cues:
        return False  # "Now update the caller" narrates, as "let me" does.
    if passage.shape == "heading":
        return source == "plan" and substance(passage) >= 5
    if passage.introduces:
        dangles = not STOP_WORDS.isdisjoint(words(passage.text[-12:])[-1:]) and passage.text.isascii()
        telling = bool(passage.cues & {"done", "decision", "cause", "trouble", "constraint"})
        return telling and not dangles and substance(passage) >= 5
    if passage.shape == "code":
        return bool(passage.lead) and source == "closing"
    return substance(passage) >= 2


def _is_fleeting(passage: Passage) -> bool:
    if "question" in passage.cues or ("anaphor" in passage.cues and not passage.lead and leans_back(passage.text)):
        return True
    return substance(passage, "routine") < (3 if passage.lead else 4)


def _is_decision(passage: Passage, source: Source) -> bool:
    decided = "decision" in passage.cues or "decision" in passage.under or {"contrast", "cause"} <= passage.cues
    return decided and "options" not in passage.under and source not in ("compact", "commit")


def _factor(passage: Passage, source: Source) -> float:
    factor = prod(weight for cue, weight in _CUES.items() if cue in passage.cues)
    factor *= prod(weight for cue, weight in _HEADINGS.items() if cue in passage.under)
    if passage.shape == "code" or len(passage.terms) < 5:
        factor *= _SLIGHT
    if source == "plan":
        factor *= _SLIGHT * (_PLAN_BACKGROUND if "background" in passage.under else 1)
    return factor
