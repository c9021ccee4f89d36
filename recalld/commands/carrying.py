"""`recall export FILE` and `recall import FILE`: carry a project's memory to another machine."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from anyio import to_thread

from recall_client.results import Exported, Imported, Merged
from recalld.commands import importing
from recalld.commands.call import Call
from recalld.commands.paths import check_writable
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.intake.off import OffRecords
from recalld.project.project import Project
from recalld.storage import export_file, exporting, git, merging
from recalld.storage.folder import CHUNK, Folder


async def export(call: Call, path: Path) -> Exported:
    await call.handoff()  # Records the edits of context.md, so that they go along.
    return await call.run(partial(_export, path))


async def import_(call: Call, paths: Sequence[Path], homes: Mapping[str, Path], *, force: bool) -> Imported:
    """Merge the exports among `paths`, then import the rest as transcripts. With `force`, of whatever project."""
    exports = await to_thread.run_sync(list, filter(export_file.is_meant_as_export, paths), abandon_on_cancel=True)
    if not exports:
        return await importing.import_(call, paths, homes)
    await call.handoff()  # Records the edits of context.md, before forgetting deletes it.
    merged = [await call.change(partial(_merge, path, force)) for path in exports]
    if transcripts := [path for path in paths if path not in exports]:
        result = await importing.import_(call, transcripts, homes)
    else:
        restorable = call.project.snapshot.restorable
        result = Imported(transcripts=0, sessions=0, events=0, skipped={}, errors=[], restorable=restorable)
    result["merged"] = merged
    return result


def _export(path: Path, project: Project) -> Exported:
    store, state = project.store, project.state
    if not store.exists:
        raise DaemonError("there is nothing to export: this project has no memory yet", "not_found")
    check_writable(path, store.dirs)
    if os.path.lexists(path) and not export_file.is_export(path):
        raise DaemonError(f"{path} exists and is not an export; name another file", "bad_request")
    off = OffRecords(project.home).all_hidden()
    with TemporaryFile(dir=state.make(state.caches).path) as draft:
        sessions = exporting.export(store, draft, git.identity(project.main), off, redacted=project.config.redact)
        _remember(project, path)
        size = draft.tell()
        draft.seek(0)
        Folder(path.parent).replace(path.name, iter(partial(draft.read, CHUNK), b""))
    return Exported(path=str(path), sessions=len({*sessions} - {NOTES}), bytes=size, unadopted=state.record.unadopted)


def _merge(path: Path, force: bool, project: Project) -> Merged:
    if project.settings.hold:  # Whether to redact is not known.
        raise DaemonError(project.settings.hold, "paused")
    with export_file.opened(path) as export:
        if not (force or merging.same_project(project.store, export, git.identity(project.main))):
            raise DaemonError(
                f"{path} is the memory of another project, {export.manifest.name[:100]!r}; import it there, "
                f"or add --force if {project.root} is the same project",
                "bad_export",
            )
        merge = merging.Merge(project.store, export, redacting=project.config.redact)
        _remember(project, path)
        OffRecords(project.home).hide_keys([export.off[at : at + 8] for at in range(0, len(export.off) - 7, 8)])
        merge.run(project.purge_caches)
    notes = merge.added.pop(NOTES, 0)
    return Merged(
        path=str(path), sessions=len(+merge.added), events=merge.added.total(), notes=notes, forgotten=merge.forgotten
    )


def _remember(project: Project, path: Path) -> None:
    """Record an export, so that `forget` can name it."""
    record = project.state.record
    record.exports = sorted({*filter(os.path.exists, record.exports), str(path)})
    project.state.save()
