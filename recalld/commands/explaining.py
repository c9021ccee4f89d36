"""`recall why`: the requests behind a file, or behind one of its lines."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from anyio import to_thread

from recall_client import results
from recalld.commands import overviews
from recalld.commands.call import Call
from recalld.commands.reviewing import commit_result, work_result
from recalld.errors import DaemonError
from recalld.handoff.episodes import Commit, Episode
from recalld.storage import git
from recalld.storage.checkout import Checkout
from recalld.storage.overview_cache import Overview, Summary
from recalld.text.display import one_line

_SECOND = 1000  # Git's times have no milliseconds.

_Found = list[tuple[Summary, Episode]]


async def why(call: Call, directory: str, path: str, line: int, limit: int) -> results.Why:
    """Return the latest `limit` episodes that edited a file or folder, oldest first. `path` starts at `directory`."""
    whole, commit = await to_thread.run_sync(os.path.realpath, Path(directory, path)), None
    name = os.path.relpath(whole, call.checkout.top) if Path(whole).is_relative_to(call.checkout.top) else whole
    last_part = Path(name).name
    overview = await overviews.of_one(call.project, lambda summary: last_part in summary.touched)
    name, found = await to_thread.run_sync(_editing_path, overview, name, whole, path)
    if line:
        blame = await to_thread.run_sync(_blame, call.checkout, name, line)
        marks = [blame.path, *filter(None, [blame.sha[:7]])]
        overview = await overviews.of_one(call.project, lambda summary: any(mark in summary.touched for mark in marks))
        found = await to_thread.run_sync(_behind, overview, blame)
        if blame.sha:
            subject = await call.read(lambda project: one_line(project.clean(blame.subject), 240))
            commit = commit_result(Commit(blame.at, blame.sha[:7], subject))
    found.sort(key=lambda pair: pair[1].start)
    work = [work_result(*pair) for pair in found[-limit:]]
    return results.Why(path=name, line=line, commit=commit, work=work, omitted=len(found) - len(work))


def _editing_path(overview: Overview, name: str, whole: str, path: str) -> tuple[str, _Found]:
    """Return the path as the history has it, and its episodes. The end of a path is enough if it fits only one."""
    if name == ".":
        return name, _editing(overview, "", lambda edited: not edited.startswith(("/", "~")))
    found = _editing(overview, name, lambda edited: f"{edited}/".startswith(f"{name}/"))
    if found or os.path.lexists(whole):
        return name, found
    ending = os.path.normpath(path)
    fits = partial(_ends_with, ending)
    found = _editing(overview, ending, fits)
    names = sorted({edited for _, episode in found for edited in episode.edits if fits(edited)})
    if len(names) > 1:
        listed = "".join(f"\n  {one_line(other, 300)}" for other in names[:10])
        raise DaemonError(f"{ending} is the end of {len(names)} paths; give one of them:{listed}", "bad_request")
    if not names:
        raise DaemonError(f"{name} does not exist, and no recorded session edited it", "not_found")
    return names[0], found


def _ends_with(ending: str, path: str) -> bool:
    return f"/{path}".endswith(f"/{ending}") and not path.startswith(("/", "~"))


def _editing(overview: Overview, text: str, fits: Callable[[str], bool]) -> _Found:
    """Return the episodes that edited a path that fits. Every such path holds `text`."""
    return [(summary, episode) for summary, episode in _mentioning(overview, text) if any(map(fits, episode.edits))]


def _mentioning(overview: Overview, text: str) -> _Found:
    summaries = (summary for summary in overview.sessions.values() if text in summary.touched)
    return [(summary, episode) for summary in summaries for episode in summary.episodes(text)]


def _blame(checkout: Checkout, name: str, line: int) -> git.Blame:
    if not (blame := git.Repository(checkout).blame(name, line) if checkout.git_dir else None):
        message = f"git cannot blame line {line} of {name}: it must be a line of a tracked file; leave out :{line}"
        raise DaemonError(message, "not_found")
    return blame


def _behind(overview: Overview, blame: git.Blame) -> _Found:
    """Return the episodes that edited the file between its previous commit and this one; else the one that
    committed.
    """
    until = blame.at + _SECOND if blame.sha else float("inf")
    found = [
        (summary, episode)
        for summary, episode in _mentioning(overview, blame.path)
        if any(blame.before + _SECOND <= at < until for at in episode.edits.get(blame.path, ()))
    ]
    if found or not blame.sha:
        return found
    return [
        (summary, episode)
        for summary, episode in _mentioning(overview, blame.sha[:7])
        if any(commit.sha and blame.sha.startswith(commit.sha) for commit in episode.commits)
    ]
