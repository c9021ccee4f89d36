"""`recall import`: merges exports and takes in past sessions, for one project or for all."""

from collections.abc import Iterable
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from anyio import to_thread

from recall_client.results import Activity, Imported, ImportedAll, MergedAll
from recalld.clock import DAY
from recalld.commands import overviews
from recalld.commands.call import Call
from recalld.commands.import_all import import_all
from recalld.commands.import_exports import MergeOptions, merge_export, merge_folder
from recalld.commands.import_sessions import import_sessions
from recalld.commands.request import Caller, FilePath, Projects, operation
from recalld.commands.sessions import activities_of
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.project.project import Project
from recalld.storage.export_file import is_meant_as_export

_RECENT_PROJECTS = 3


@operation
async def import_(
    caller: Caller,
    project: FilePath,
    transcripts: tuple[FilePath, ...] = (),  # Or exports.
    folder: FilePath = "",  # Of exports, each to be merged into its own project.
    force: bool = False,  # Merge an export even if it seems to be another project's.
    yes: bool = False,  # Apply a `forget --all` that an export carries.
    undelete: bool = False,  # Bring back what the user deleted from history.md.
    all: bool = False,
) -> Imported | ImportedAll | MergedAll:
    if len([given for given in (transcripts, folder, all) if given]) > 1:
        raise DaemonError("give only one of `transcripts`, `folder` and `all`", "bad_request")
    if all:
        result = await import_all(caller.projects, caller.stores, caller.progress)
        result["recent"] = await _recent_work(caller.projects, map(Path, result["projects"]))
        return result
    options = MergeOptions(force, yes, undelete)
    if folder:
        return await merge_folder(caller.projects, Path(project, folder), Path(project), options, caller.progress)
    async with caller.open(project) as call:
        return await _import_files(call, [Path(project, path) for path in transcripts], caller.stores, options)


async def _import_files(call: Call, paths: list[Path], stores: dict[str, Path], options: MergeOptions) -> Imported:
    """Merge the exports among the files, then import the rest as transcripts. With no files, import past sessions."""
    exports = await to_thread.run_sync(list, filter(is_meant_as_export, paths), abandon_on_cancel=True)
    merged = [await merge_export(call, path, options) for path in exports]
    transcripts = [path for path in paths if path not in exports]
    if transcripts or not exports:
        result = await import_sessions(call, transcripts, stores, undelete=options.undelete)
    else:
        restorable = call.project.snapshot.restorable
        result = Imported(transcripts=0, sessions=0, events=0, skipped={}, errors=[], restorable=restorable)
    if merged:
        result["merged"] = merged
    return result


async def _recent_work(projects: Projects, roots: Iterable[Path]) -> list[Activity]:
    """Return the stand-up of the projects that were worked on last, each for its own last week of work.

    The projects are chosen by their catalogs, since making an overview of every one would slow the import.
    """
    ends, found = {}, []
    for root in roots:
        with suppress(DaemonError):
            ends[root] = await overviews.visit(projects.get(root), _last_active)
    for root in nlargest(_RECENT_PROJECTS, ends, key=ends.__getitem__):
        with suppress(DaemonError):
            found += await _standup_of(projects, root, since=ends[root] - 7 * DAY)
    return found


async def _standup_of(projects: Projects, root: Path, since: int) -> list[Activity]:
    overview = await overviews.of_one(projects.get(root), lambda summary: summary.end >= since)
    return await activities_of(projects, {root: overview}, since)


def _last_active(project: Project) -> int:
    return max((entry.end for name, entry in project.store.catalog.extents.items() if name != NOTES), default=0)
