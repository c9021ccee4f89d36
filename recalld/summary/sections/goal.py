"""Goal: what the leading session set out to do, and what else was going on."""

from recalld.summary.digest import Digest
from recalld.summary.goal import Goal
from recalld.summary.page import Page, Section
from recalld.summary.terms import terms
from recalld.summary.text import clip, day, quote
from recalld.summary.work import Work


def write(work: Work, page: Page) -> None:
    if goal := current_goal(work):
        carried_on = f" (carried on from {day(goal.at)})" if work.lead and goal.at < work.lead.start else ""
        page.add(Section.GOAL, described(goal, 420) + carried_on)
        page.claim(terms(f"{goal.words} {goal.about}"))
    for other in work.parallel[:3]:
        page.add(Section.GOAL, f"In parallel{on_branch(other, work)}: {described(other.goal, 160)}")


def current_goal(work: Work) -> Goal:
    """A session that only says "continue" has the goal of the one before."""
    if work.lead is None:
        return Goal()
    before = (other.goal for other in work.older[:3] if not other.trivial)
    goal = work.lead.goal or next(filter(None, before), Goal())
    return Goal(goal.at, work.current(goal.words, goal.at), goal.about)


def described(goal: Goal, limit: int) -> str:
    words = quote(goal.words, limit) if goal.words else ""
    about = clip(goal.about, limit) if len(goal.words) < limit // 2 else ""
    return f"{words} {about}".strip()


def on_branch(session: Digest, work: Work) -> str:
    """Empty for the lead's branch."""
    return f" on {clip(session.branch, 60)}" if work.lead and session.branch not in ("", work.lead.branch) else ""
