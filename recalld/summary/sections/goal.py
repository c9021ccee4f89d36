"""Goal: what the leading session set out to do, and what else was going on."""

from recalld.summary.digest import Digest
from recalld.summary.goal import Goal
from recalld.summary.page import Page, Section
from recalld.summary.terms import terms
from recalld.summary.text import clip, day, quote
from recalld.summary.work import Work

_SIZEABLE = 30  # The effort of a piece of work that is still worth naming once the subject has changed.


def write(work: Work, page: Page) -> None:
    if work.lead is None:
        return
    if goal := current_goal(work):
        carried_on = f" (carried on from {day(goal.at)})" if goal.at < work.lead.start else ""
        page.add(Section.GOAL, described(goal, work, 420) + carried_on)
        page.claim(terms(f"{goal.words} {goal.about}"))
    main = work.lead.main_goal
    if main and main.at != work.lead.goal.at and main.effort >= _SIZEABLE:
        page.add(Section.GOAL, f"Most of the session went to: {described(main, work, 240)}")
    for other in work.parallel[:2]:
        page.add(Section.GOAL, f"In parallel{on_branch(other, work)}: {described(other.main_goal, work, 140)}")


def current_goal(work: Work) -> Goal:
    """A session that only says "continue" has the goal of the one before it on its branch."""
    if work.lead is None:
        return Goal()
    before = sorted(work.older[:8], key=lambda other: bool(on_branch(other, work)))
    return work.lead.goal or next((other.goal for other in before if other.goal and not other.trivial), Goal())


def described(goal: Goal, work: Work, limit: int) -> str:
    words = work.current(goal.words, goal.at)
    if limit < 200 and goal.about.startswith("Plan: "):
        return clip(goal.about, limit)
    about = clip(goal.about, limit) if len(words) < limit // 2 or goal.about.startswith("Plan: ") else ""
    return f"{quote(words, limit) if words else ''} {about}".strip()


def on_branch(session: Digest, work: Work) -> str:
    """Empty for the lead's branch."""
    return f" on {clip(session.branch, 60)}" if work.lead and session.branch not in ("", work.lead.branch) else ""
