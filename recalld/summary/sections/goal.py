"""Goal: what the leading session set out to do, and what else was going on."""

from recalld.summary.page import Page, Section
from recalld.summary.terms import terms
from recalld.summary.text import day
from recalld.summary.work import Work

_SIZEABLE = 30  # The effort of a piece of work that is still worth naming once the subject has changed.


def write(work: Work, page: Page) -> None:
    if work.lead is None:
        return
    if goal := work.goal:
        carried_on = f" (carried on from {day(goal.at)})" if goal.at < work.lead.start else ""
        page.add(Section.GOAL, work.described(goal, 420) + carried_on)
        page.claim(terms(f"{goal.words} {goal.about}"))
    main = work.lead.main_goal
    if main and main.at != work.lead.goal.at and main.effort >= _SIZEABLE:
        page.add(Section.GOAL, f"Earlier in that session: {work.described(main, 240)}")
    for other in work.parallel[:2]:
        page.add(Section.GOAL, f"In parallel{work.on_branch(other)}: {work.described(other.main_goal, 140)}")
