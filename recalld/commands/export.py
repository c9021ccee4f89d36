"""`recall export FILE` and `recall import FILE`: carry a project's memory to another machine."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import msgspec

from recall_client.results import Exported, Merged
from recalld.commands.call import Call
from recalld.commands.paths import check_writable
from recalld.commands.request import (
    FilePath,
    ForProject,
    operation,
)
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.intake.off import OffRecords
from recalld.project.project import Project
from recalld.storage import export_file, exporting, git, merging
from recalld.storage.folder import CHUNK, Folder


@operation
class Export(ForProject):
    output: Annotated[FilePath, msgspec.Meta(min_length=1)]

    async def run(self, call: Call) -> Exported:
        await call.handoff()  # Records the edits of context.md, so that they go along.
        return await call.run(partial(_export, Path(self.project, self.output)))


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


def merge_export(path: Path, force: bool, project: Project) -> Merged:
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
