"""`recall why`: the requests behind a file, or behind one of its lines."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from anyio import to_thread

from recall_client import results
from recall_shim.checkouts import Checkout
from recalld.commands import overviews
from recalld.commands.call import Call
from recalld.commands.conversions import commit_result, work_result
from recalld.commands.request import Caller, operation
from recalld.errors import DaemonError
from recalld.events import in_project
from recalld.handoff.episodes import Episode
from recalld.handoff.surroundings import Commit
from recalld.storage import git
from recalld.storage.overview_cache import Overview, Summary
from recalld.text.display import one_line
from recalld.text.json import FilePath

_SECOND = 1000  # Git's times have no milliseconds.

_Path = Annotated[FilePath, msgspec.Meta(min_length=1)]
_Line = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_Limit = Annotated[int, msgspec.Meta(ge=1)]
_Found = list[tuple[Summary, Episode]]


@operation
async def why(caller: Caller, project: FilePath, path: _Path, line: _Line = 0, limit: _Limit = 10) -> results.Why:
    """Return the latest `limit` episodes that edited a file or folder, oldest first. `path` starts at `project`."""
    async with caller.open(project) as call:
        names, commit = await to_thread.run_sync(_names_of, call.checkout, project, path), None
        overview = await _overview(call, [Path(name).name for name in names])
        names, found = await to_thread.run_sync(_editing_path, overview, call.checkout, names, path)
        if line:
            blame = await to_thread.run_sync(_blame, call.checkout, names[-1], line)
            edited = [*names[:-1], blame.path]
            overview = await _overview(call, [*edited, blame.sha[:7]] if blame.sha else edited)
            found = await to_thread.run_sync(_behind, overview, edited, blame)
            if blame.sha:
                subject = await call.run(lambda opened: opened.git(call.checkout).subject(blame.subject, blame.at))
                commit = commit_result(Commit(blame.at, blame.sha[:7], one_line(subject, 240)))
    found.sort(key=lambda pair: pair[1].start)
    work = [work_result(*pair) for pair in found[-limit:]]
    return results.Why(path=names[-1], line=line, commit=commit, work=work, omitted=len(found) - len(work))


def _names_of(checkout: Checkout, directory: str, path: str) -> list[str]:
    """Return the names that the history may have for a path typed in `directory`. The last has its links resolved.

    A name is relative to the checkout if it lies inside.
    """
    typed = Path(os.path.normpath(Path(os.path.realpath(directory), path)))
    resolved = Path(os.path.realpath(Path(directory, path)))
    names = [str(each.relative_to(checkout.top)) for each in (typed, resolved) if each.is_relative_to(checkout.top)]
    return list(dict.fromkeys(names if resolved.is_relative_to(checkout.top) else [*names, str(resolved)]))


async def _overview(call: Call, texts: Sequence[str]) -> Overview:
    """Return the overview, with the episodes of the sessions whose paths or commits hold one of these texts."""
    return await overviews.of_one(call.project, lambda summary: any(text in summary.touched for text in texts))


def _editing_path(overview: Overview, checkout: Checkout, names: list[str], typed: str) -> tuple[list[str], _Found]:
    """Return a path's names in the history, and its episodes. The end of a path is enough if it fits only one."""
    if names[-1] == ".":
        return names, _editing(overview, [""], in_project)
    folders = tuple(f"{name}/" for name in names)
    found = _editing(overview, names, lambda edited: f"{edited}/".startswith(folders))
    if found or os.path.lexists(checkout.top / names[0]):
        return names, found
    ending = os.path.normpath(typed)

    def fits(edited: str) -> bool:
        return f"/{edited}".endswith(f"/{ending}") and in_project(edited)

    found = _editing(overview, [ending], fits)
    fitting = sorted({edited for _, episode in found for edited in episode.edits if fits(edited)})
    if len(fitting) > 1:
        listed = "".join(f"\n  {one_line(other, 300)}" for other in fitting[:10])
        raise DaemonError(f"{ending} is the end of {len(fitting)} paths; give one of them:{listed}", "bad_request")
    if not fitting:
        raise DaemonError(f"{names[0]} does not exist, and no recorded session edited it", "not_found")
    return fitting, found


def _editing(overview: Overview, texts: Sequence[str], fits: Callable[[str], bool]) -> _Found:
    """Return the episodes that edited a path that fits. Every such path holds one of `texts`."""
    return [(summary, episode) for summary, episode in _mentioning(overview, texts) if any(map(fits, episode.edits))]


def _mentioning(overview: Overview, texts: Sequence[str]) -> _Found:
    found = {
        (summary.session, episode.id): (summary, episode)
        for text in texts
        for summary in overview.values()
        if text in summary.touched
        for episode in summary.episodes(text)
    }
    return list(found.values())


def _blame(checkout: Checkout, name: str, line: int) -> git.Blame:
    if not (blame := git.Repository(checkout).blame(name, line) if checkout.git_dir else None):
        message = f"git cannot blame line {line} of {name}: it must be a line of a tracked file; leave out :{line}"
        raise DaemonError(message, "not_found")
    return blame


def _behind(overview: Overview, names: Sequence[str], blame: git.Blame) -> _Found:
    """Return the episodes that edited the file since its previous commit, or else the one that made this commit."""
    until = blame.at + _SECOND if blame.sha else float("inf")
    found = [
        (summary, episode)
        for summary, episode in _mentioning(overview, names)
        if any(blame.before + _SECOND <= at < until for name in names for at in episode.edits.get(name, ()))
    ]
    if found or not blame.sha:
        return found
    return [
        (summary, episode)
        for summary, episode in _mentioning(overview, [blame.sha[:7]])
        if any(commit.sha and blame.sha.startswith(commit.sha) for commit in episode.commits)
    ]
