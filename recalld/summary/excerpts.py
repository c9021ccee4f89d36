"""Weighs the passages of a turn by who said them, where, and with which cues."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, cast

from recalld.summary.passages import Passage, is_filler, passages
from recalld.summary.terms import heft
from recalld.summary.turn import Turn, is_announcement

Source = Literal["closing", "reply", "plan", "summary", "commit"]

W = dict(
    closing=1.0,
    reply=0.3,
    longreply=0.6,
    plan=0.35,
    summary=0.2,
    away=1.0,
    commit=0.6,
    decision=1.6,
    reason=1.3,
    trouble=1.1,
    done=1.1,
    first=1.5,
    length=0.25,
    code=0.6,
    depth=0.9,
    background=2.0,
    udecision=2.0,
    planitem=0.6,
    heading=1.0,
    verification=0.4,
    short=0.6,
    later=1.3,
)


class Excerpt(NamedTuple):
    passage: Passage
    source: Source
    weight: float
    open: bool  # It asks or announces something, so it is true only until the next turn.


def excerpts(turn: Turn) -> list[Excerpt]:
    """In the order in which they were said."""
    if "excerpts" not in turn.memo:
        turn.memo["excerpts"] = list(_excerpts(turn))
    return cast(list[Excerpt], turn.memo["excerpts"])


def _excerpts(turn: Turn) -> Iterator[Excerpt]:
    if turn.summary:
        yield from _weighed(
            turn.passages(turn.summary), "summary", W["away" if turn.summary.status == "away" else "summary"]
        )
    yield from _weighed(turn.passages(turn.plan)[1:], "plan", W["plan"])
    for reply in turn.replies:
        if reply is turn.replies[-1]:
            yield from _weighed(turn.passages(reply), "closing", W["closing"])
        else:
            yield from _weighed(turn.passages(reply), "reply", W["longreply" if len(reply.text) > 400 else "reply"])
    for commit in turn.commits:
        yield from _weighed(
            passages(f"Committed {commit.ref[:7]}: {commit.text[:200]}")[:1], "commit", W["commit"] / W["first"]
        )


def _weighed(found: list[Passage], source: Source, weight: float) -> Iterator[Excerpt]:
    usable = [passage for passage in found if _stands_alone(passage, source)]
    weight *= max(len(usable), 4) ** -W["length"] * 4 ** W["length"]
    for number, passage in enumerate(usable):
        factor = _factor(passage, source) * (W["first"] if number == 0 else 1)
        is_open = is_announcement(passage) or bool(passage.cues & {"question", "step"} or "step" in passage.under)
        yield Excerpt(passage, source, weight * factor, is_open)


def _stands_alone(passage: Passage, source: Source) -> bool:
    if "pleasantry" in passage.cues or is_filler(passage.text, passage.cues):
        return False
    if passage.shape == "heading":
        return source == "plan" and heft(passage.terms) >= 4
    if passage.text.endswith((":", "：")):
        return heft(passage.terms) >= 4 and bool(passage.cues & {"done", "decision", "reason", "trouble"})
    if passage.shape == "code":
        return bool(passage.lead) and source == "closing"
    return heft(passage.terms) >= (2 if passage.lead or source == "closing" else 3)


def _factor(passage: Passage, source: Source) -> float:
    factor = W["depth"] ** passage.depth
    for cue in ("decision", "reason", "trouble", "done", "later"):
        factor *= W[cue] if cue in passage.cues else 1
    if "decision" in passage.under:
        factor *= W["udecision"]
    if passage.shape == "code":
        factor *= W["code"]
    if heft(passage.terms) < 4:
        factor *= W["short"]
    if "verification" in passage.under:
        factor *= W["verification"]
    if source == "plan":
        factor *= (
            W["background"]
            if "background" in passage.under
            else W["heading"]
            if passage.shape == "heading"
            else W["planitem"]
        )
    return factor
