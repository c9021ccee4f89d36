"""Weighs the passages of a turn by where they were said, and with which cues."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from recalld.summary.passages import Passage, leans_back, passages, substance
from recalld.summary.turn import Turn, is_announcement

Source = Literal["closing", "report", "finding", "plan", "summary", "commit"]

W = dict(
    closing=1.0,
    finding=0.4,
    report=0.6,
    plan=0.35,
    summary=0.2,
    away=1.0,
    commit=0.6,
    decision=1.6,
    cause=1.3,
    contrast=1.3,
    constraint=1.3,
    trouble=1.1,
    done=1.1,
    first=1.5,
    length=0.25,
    code=0.6,
    depth=0.9,
    background=2.0,
    udecision=2.0,
    planitem=0.6,
    heading=0.8,
    verification=0.4,
    short=0.6,
    later=1.3,
)


class Excerpt(NamedTuple):
    passage: Passage
    source: Source
    weight: float
    fleeting: bool  # A question, a step, routine news or a fragment: worth showing only from the very last reply.

    @property
    def is_decision(self) -> bool:
        found = self.passage.cues
        decided = "decision" in found | self.passage.under or {"contrast", "cause"} <= found
        return decided and "options" not in self.passage.under and self.source not in ("summary", "commit")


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
    closing = list(turn.replies)[-1 if turn.ending == "finished" else -3 :]
    for reply in turn.replies:
        found = turn.passages(reply)
        if reply in closing:
            yield from _weighed(found, "closing", W["closing"])
        elif len(reply.text) > 400:
            yield from _weighed(found, "report", W["report"])
        else:
            yield from _weighed([p for p in found if p.cues & {"cause", "decision"}], "finding", W["finding"])
    for commit in turn.commits:
        if commit.text not in turn.closing_words:
            said = passages(f"Commit {commit.ref[:7]}: {commit.text[:200]}")[:1]
            yield from _weighed(said, "commit", W["commit"] / W["first"])


def _weighed(found: list[Passage], source: Source, weight: float) -> Iterator[Excerpt]:
    usable = [passage for passage in found if _says_something(passage, source)]
    weight *= (max(len(usable), 4) / 4) ** -W["length"]
    first = W["first"]
    for passage in usable:
        fleeting = _is_fleeting(passage)
        yield Excerpt(passage, source, weight * _factor(passage, source) * first, fleeting)
        first = first if fleeting else 1


def _says_something(passage: Passage, source: Source) -> bool:
    if "pleasantry" in passage.cues or is_announcement(passage):
        return False
    if passage.shape == "heading":
        return source == "plan" and substance(passage) >= 5
    if passage.text.endswith((":", "：")):
        return substance(passage) >= 4 and bool(passage.cues & {"done", "decision", "cause", "trouble", "constraint"})
    if passage.shape == "code":
        return bool(passage.lead) and source == "closing"
    return substance(passage) >= 2


def _is_fleeting(passage: Passage) -> bool:
    if passage.cues & {"question", "step"} or "step" in passage.under:
        return True
    if "anaphor" in passage.cues and not passage.lead and leans_back(passage.text):
        return True
    return substance(passage, "routine") < (3 if passage.lead else 4)


def _factor(passage: Passage, source: Source) -> float:
    factor = W["depth"] ** passage.depth
    for cue in ("decision", "cause", "contrast", "constraint", "trouble", "done", "later"):
        factor *= W[cue] if cue in passage.cues else 1
    if "decision" in passage.under:
        factor *= W["udecision"]
    if passage.shape == "code":
        factor *= W["code"]
    if len(passage.terms) < 5:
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
