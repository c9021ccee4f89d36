"""Goal: what the leading session set out to do, and what else was going on."""

from itertools import takewhile

from recalld.summary.page import Line, Page, Section
from recalld.summary.terms import terms
from recalld.summary.text import day
from recalld.summary.turn import Turn
from recalld.summary.work import Work

_SIZEABLE = 12  # The effort of a piece of work that is still worth naming once the subject has changed.


def write(work: Work, page: Page) -> None:
    if work.lead is None:
        return
    if goal := work.goal:
        carried_on = f" (carried on from {day(goal.at)})" if goal.at < work.lead.start else ""
        page.add(Section.GOAL, work.described(goal, 420) + carried_on)
        page.claim(terms(f"{goal.words} {goal.about}"))
        page.fill(Section.GOAL, _purpose(work), 320)
    main = work.lead.main_goal
    if main and main.at != work.lead.goal.at and main.effort >= _SIZEABLE:
        page.add(Section.GOAL, f"Earlier in that session: {work.described(main, 240)}")
    for other in work.parallel[:2]:
        if (other.main_goal.words, other.main_goal.about) == (main.words, main.about):
            continue
        page.add(Section.GOAL, f"In parallel{work.on_branch(other)}: {work.described(other.main_goal, 300)}")


def _purpose(work: Work) -> list[Line]:
    """The opening of the client's recap, which names the goal, or of the plan's background, as a title is terse."""
    for turn in takewhile(lambda turn: turn.end >= work.goal.at, work.turns):
        if turn.plan or (turn.summary and turn.summary.status == "away"):
            return work.memo(_stated_purpose, turn, turn is work.turns[0], version=turn.events)
    return []


def _stated_purpose(turn: Turn, is_last: bool) -> list[Line]:
    if turn.summary and turn.summary.status == "away":
        holds = (p for p in turn.passages(turn.summary)[:1] if is_last or p.cues.isdisjoint(("passing", "step")))
        return [Line(f"Recap: {passage.text}", passage.terms) for passage in holds]
    prose = (p for p in turn.passages(turn.plan) if p.shape == "prose" and not p.introduces)
    return [Line(f"Why: {passage.text}", passage.terms) for passage in prose if "background" in passage.under][:1]
