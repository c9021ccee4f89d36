"""Puts the sections together into the three kinds of hand-off."""

from collections.abc import Callable, Iterable

from recalld.summary.page import Page, Section
from recalld.summary.sections import files, git, goal, next_steps, rules, story, team
from recalld.summary.situation import Handoff
from recalld.summary.text import clip, counted, moment
from recalld.summary.work import Work

Writer = Callable[[Work, Page], None]

BUDGET = 7450  # Leaves room in 8,000 bytes for the fence and the words around it.

# Each takes its room in this order; the story gets what is left.
FULL: tuple[Writer, ...] = (goal.write, next_steps.write, rules.write, files.write, git.write, team.write, story.write)
AFTER_COMPACTION: tuple[Writer, ...] = (next_steps.write_tracked, rules.write)


def compose(work: Work, writers: Iterable[Writer], title: str, sessions: int, budget: int = BUDGET) -> Handoff | None:
    """None when no writer has anything to say."""
    page = Page(f"# {title}", budget)
    for write in writers:
        write(work, page)
    if not page:
        return None
    at = work.lead.end if work.lead else 0
    return Handoff(
        page.markdown(), page.markdown(without=Section.TEAM), at, _headline(work), sessions, git.has_moved(work)
    )


def title(work: Work) -> str:
    project = clip(work.situation.project, 60)
    if work.lead is None:
        return project
    branch = f", on {clip(work.lead.branch, 80)}" if work.lead.branch else ""
    return f"{project}, as of {moment(work.lead.end)}{branch}"


def _headline(work: Work) -> str:
    aim = goal.current_goal(work)
    if aim:
        return clip(aim.words if len(aim.words) > 20 or not aim.about else aim.about, 90)
    if work.lead:
        return "earlier work"
    counts = ((len(work.notes), "pinned note"), (len(work.situation.team), "shared hand-off"))
    return " and ".join(counted(number, noun) for number, noun in counts if number)
