"""Git: the branch, what is uncommitted, and the latest commits."""

from recalld.summary.page import Page, Section
from recalld.summary.situation import Git
from recalld.summary.text import clip, counted, day
from recalld.summary.work import Work

_PATHS_SHOWN = 6


def write(work: Work, page: Page) -> None:
    git = work.situation.git
    if git is None:
        return
    where = f"On {clip(git.branch, 100)}" if git.branch else "Detached HEAD"
    paths = ", ".join(f"{clip(status, 4)} {clip(path, 80)}" for status, path in git.changed[:_PATHS_SHOWN])
    more = ", …" if git.changed[_PATHS_SHOWN:] else ""
    state = f"{counted(len(git.changed), 'uncommitted file')}: {paths}{more}" if paths else "nothing uncommitted"
    page.add(Section.GIT, f"- {where}; {state}")
    write_commits(git, page, since=work.lead.end if work.lead else None)


def write_commits(git: Git, page: Page, since: int | None, *, only_new: bool = False) -> None:
    new = [commit for commit in git.commits if since is not None and commit.at > since]
    for commit in new[:5] if only_new or len(new) > 3 else git.commits[:3]:
        when = "since that session" if commit in new else day(commit.at)
        page.add(Section.GIT, f"- {clip(commit.sha, 40)[:7]} {clip(commit.subject, 90)} ({when})")


def has_moved(work: Work) -> bool:
    git = work.situation.git
    return bool(git and work.lead and max([git.moved_at, *(commit.at for commit in git.commits)]) > work.lead.end)
