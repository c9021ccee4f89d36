"""Git: the branch, what is uncommitted, and the latest commits."""

from collections.abc import Iterable

from recalld.summary.page import Page, Section
from recalld.summary.situation import Commit
from recalld.summary.terms import terms
from recalld.summary.text import clip, counted, day
from recalld.summary.work import Work

_PATHS_SHOWN = 6


def write(work: Work, page: Page) -> None:
    if (git := work.situation.git) is None:
        return
    where = f"On {clip(git.branch, 100)}" if git.branch else "Detached HEAD"
    paths = ", ".join(f"{clip(status, 4)} {clip(path, 80)}" for status, path in git.changed[:_PATHS_SHOWN])
    more = ", …" if git.changed[_PATHS_SHOWN:] else ""
    state = f"{counted(len(git.changed), 'uncommitted file')}: {paths}{more}" if paths else "nothing uncommitted"
    page.add(Section.GIT, f"- {where}; {state}")
    _write_commits(git.commits[:3], work, page)


def write_new_commits(work: Work, page: Page) -> None:
    if git := work.situation.git:
        _write_commits([commit for commit in git.commits if commit.at > work.after][:5], work, page)


def has_moved(work: Work) -> bool:
    git = work.situation.git
    return bool(git and work.lead and max([git.moved_at, *(commit.at for commit in git.commits)]) > work.lead.end)


def _write_commits(commits: Iterable[Commit], work: Work, page: Page) -> None:
    for commit in commits:
        since = ", since that session" if work.lead and commit.at > work.lead.end else ""
        page.add(Section.GIT, f"- {clip(commit.sha[:7], 28)} {clip(commit.subject, 90)} ({day(commit.at)}{since})")
        page.claim(terms(f"{commit.subject[:200]} {commit.sha[:7]}"))
