"""What the latest turns planned, announced or did not get to."""

from collections.abc import Iterator

from recalld.summary.cues import Cue
from recalld.summary.goal import plan_title
from recalld.summary.page import Line
from recalld.summary.passages import Passage, in_context
from recalld.summary.terms import heft, terms
from recalld.summary.text import clip, quote
from recalld.summary.threads.settled import settled
from recalld.summary.turn import Turn, is_announcement
from recalld.summary.work import Work

_TURNS_BACK = 3


def lines(work: Work) -> Iterator[Line]:
    if not work.turns or work.carried_on_elsewhere:
        return
    last = work.turns[0]
    if last.plan and last.only_planned:
        steps = [p.text for p in last.passages(last.plan)[1:] if p.shape == "heading" and p.text[:1].isdigit()]
        outline = f": {clip('; '.join(steps), 400)}" if steps else ""
        yield Line(f"- Planned, not carried out: {plan_title(last.plan.text)}{outline}", terms(outline))
    elif last.ending != "finished":
        yield from _cut_short(last)
    yield from _steps(last.last_reply, last, work)
    if last.summary and last.summary.status == "away" and last.summary.at >= last.replied_at:
        yield from _steps(last.passages(last.summary), last, work)
    # Talking or committing settles little of what the turn before left to do.
    acted = False
    for later, turn in zip(work.turns[:_TURNS_BACK], work.turns[1:], strict=False):
        if later.edited or later.plan or later.request.cues & {"done", "green"} or later.request.pasted:
            break
        acted |= later.effort > 2 and (
            later.is_chore or bool(later.commits or later.request.cues & {"upkeep", "assent"})
        )
        yield from _steps(turn.last_reply, turn, work, frozenset({"upkeep", "routine"} if acted else ()))
    yield from _pull_request(work)
    yield from _manual_checks(work)


def _cut_short(turn: Turn) -> Iterator[Line]:
    if turn.ending == "unfinished" and turn.ended_on_a_commit and not turn.unheard:
        return  # Only the closing words are missing.
    if words := turn.unheard or turn.request.text:
        yield Line(f"- Not finished: {quote(words, 200)}")
    for passage in filter(is_announcement, turn.last_reply[-2:]):
        yield Line(f"- Was about to: {passage.text.rstrip(':')}", passage.terms)


def _steps(said: list[Passage], turn: Turn, work: Work, taken: frozenset[Cue] = frozenset()) -> Iterator[Line]:
    """Steps with one of the cues in `taken` are left out."""
    lead = ""
    for number, passage in enumerate(said):
        if is_step(passage) and taken.isdisjoint(passage.cues) and not settled(passage.terms, turn.end, work):
            prefix = f"{passage.lead}: " if passage.lead not in ("", lead) else ""
            lead = passage.lead
            yield Line(f"- {prefix}{in_context(said, number).removeprefix('[ ] ')}", passage.terms)


def is_step(passage: Passage) -> bool:
    if passage.shape == "heading" or passage.introduces or passage.cues & {"question", "pleasantry"}:
        return False
    if "step" in passage.under and passage.opens_line and (passage.shape != "prose" or "done" not in passage.cues):
        return passage.depth <= 1
    if passage.under & {"options", "hedge"} and "step" not in passage.under:
        return False
    if {"cause", "trouble"} <= passage.cues:
        return False  # "It failed because the table did not exist yet" explains.
    return "step" in passage.cues and passage.shape != "code" and not is_announcement(passage)


def _pull_request(work: Work) -> Iterator[Line]:
    last = work.turns[0]
    if last.pull_request:
        yield Line(f"- Pull request opened, not seen merged: {clip(last.pull_request, 200)}")


def _manual_checks(work: Work) -> Iterator[Line]:
    """The checks in the plan that need a person, unless the user has spoken of trying the result since."""
    for turn in work.turns[: _TURNS_BACK + 1]:
        by_hand = [passage for passage in turn.passages(turn.plan) if _needs_a_person(passage)]
        if by_hand and not turn.only_planned:
            text = clip("; ".join(passage.text for passage in by_hand), 300)
            yield Line(f"- From the plan, not seen done: {text}", terms(text))
        if turn.plan or turn.request.cues & {"green", "trouble"}:
            return


def _needs_a_person(check: Passage) -> bool:
    if check.shape != "item" or check.introduces or heft(check.terms) < 3:
        return False
    found = check.cues | check.under
    return {"verification", "manual"} <= found
