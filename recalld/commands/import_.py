"""`recall import`: merges exports and takes in past sessions, for one project or for all."""

from pathlib import Path

from recall_client.results import Imported, ImportedAll, MergedAll
from recalld.commands.call import Call
from recalld.commands.import_all import import_all
from recalld.commands.import_exports import MergeOptions, merge_export, merge_folder
from recalld.commands.import_sessions import import_sessions
from recalld.commands.request import Caller, operation
from recalld.errors import DaemonError
from recalld.storage.export_file import is_meant_as_export
from recalld.tasks import in_thread
from recalld.text.json import FilePath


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
        return await import_all(caller.projects, caller.stores, caller.progress)
    options = MergeOptions(force, yes, undelete)
    if folder:
        return await merge_folder(caller.projects, Path(project, folder), Path(project), options, caller.progress)
    async with caller.open(project) as call:
        return await _import_files(call, [Path(project, path) for path in transcripts], caller.stores, options)


async def _import_files(call: Call, paths: list[Path], stores: dict[str, Path], options: MergeOptions) -> Imported:
    """Merge the exports among the files, then import the rest as transcripts. With no files, import past sessions."""
    exports = await in_thread(list, filter(is_meant_as_export, paths))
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
