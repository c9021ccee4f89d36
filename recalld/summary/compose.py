"""Puts the sections together into the three kinds of hand-off."""

from collections.abc import Callable
from typing import NamedTuple

from recalld.summary.page import Page, Section
from recalld.summary.sections import commands, files, git, goal, next_steps, rules, story, team
from recalld.summary.situation import Handoff
from recalld.summary.text import clip, counted, moment
from recalld.summary.work import Work


class Layout(NamedTuple):
    """Each writer takes its room in turn, so the story, which can use any amount, comes last."""

    title: str
    budget: int
    writers: tuple[Callable[[Work, Page], None], ...]


FULL = Layout(
    "{project}{as_of}",
    7490,  # Leaves room in 8,000 bytes for the fence and the words around it.
    (goal.write, next_steps.write, rules.write, files.write, commands.write, git.write, team.write, story.write),
)
AFTER_COMPACTION = Layout("Still in force in {project}", 7490, (next_steps.write_tracked, rules.write))
MEANWHILE = Layout(
    "Meanwhile, elsewhere in {project}{as_of}",
    4000,
    (goal.write, next_steps.write_tracked, rules.write, files.write, git.write_new_commits, story.write),
)


def compose(work: Work, layout: Layout) -> Handoff | None:
    """None when no writer has anything to say."""
    title = layout.title.format(project=clip(work.situation.project, 60), as_of=_as_of(work))
    page = Page(f"# {title}", layout.budget)
    for write in layout.writers:
        write(work, page)
    if not page:
        return None
    at = work.lead.end if work.lead else 0
    return Handoff(page.markdown(), page.markdown(Section.TEAM), at, _headline(work), work.count, git.has_moved(work))


def _as_of(work: Work) -> str:
    branch = f", on {clip(work.branch, 80)}" if work.branch else ""
    return f", as of {moment(work.lead.end)}{branch}" if work.lead else ""


def _headline(work: Work) -> str:
    if aim := work.goal:
        words = work.goal_words(aim)
        return clip(words if len(words) > 20 or not aim.about else aim.about, 90)
    if work.lead:
        return "earlier work"
    counts = ((len(work.notes), "pinned note"), (len(work.situation.team), "shared hand-off"))
    return " and ".join(counted(number, noun) for number, noun in counts if number) or "new commits"
