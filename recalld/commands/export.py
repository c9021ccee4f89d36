"""`recall export`: writes a project's memory to one file, or every project's to a folder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import msgspec

from recall_client.results import Exported, ExportedAll
from recalld.commands.call import Call
from recalld.commands.request import Caller, operation
from recalld.errors import DaemonError, explain
from recalld.events import NOTES
from recalld.intake import pausing
from recalld.intake.off import OffRecords
from recalld.project import past
from recalld.project.locate import main_checkout
from recalld.project.project import Project
from recalld.storage import export_file
from recalld.storage.export_file import Manifest
from recalld.storage.exporting import Contents
from recalld.storage.folder import CHUNK, Folder
from recalld.storage.identity import Identity
from recalld.storage.merging import Merge
from recalld.storage.output_dirs import OWN_NAMES, REPORT, OutputDirs
from recalld.tasks import in_thread
from recalld.text.json import FilePath

_Output = Annotated[FilePath, msgspec.Meta(min_length=1)]


@operation
async def export(caller: Caller, project: FilePath, output: _Output, all: bool = False) -> Exported | ExportedAll:
    """With `all`, export every project. `output` is then a folder."""
    if all:
        return await _export_all(caller, Path(project, output))
    async with caller.open(project) as call:
        return await _export_one(call, Path(project, output), caller.stores)


async def _export_one(call: Call, path: Path, stores: Mapping[str, Path]) -> Exported:
    await call.handoff()  # Records the edits of context.md, so that they go along.
    return await call.run(partial(_export, path, stores))


async def _export_all(caller: Caller, folder: Path) -> ExportedAll:
    projects, result = caller.projects, ExportedAll(projects={}, skipped={}, failed={})
    await in_thread(_make_folder, folder)
    roots = sorted(root for root, handle in projects.handles.items() if root in projects or handle.snapshot.restorable)
    for done, root in enumerate(roots, start=1):
        try:
            checkout = await in_thread(main_checkout, root)
            call = Call(projects.get(root), checkout, caller.progress)
            with suppress(DaemonError):  # A backup is worth having even if the latest turns cannot be written.
                await call.project.catch_up()
            if call.project.snapshot.config.excludes(root):
                raise DaemonError('it is under "exclude" in your config', "not_found")
            result["projects"][str(root)] = await _export_one(call, folder / _file_name(root), caller.stores)
        except DaemonError as error:
            result["skipped" if error.code in ("missing", "not_found") else "failed"][str(root)] = str(error)
        caller.progress(done, len(roots))
    return result


def _file_name(root: Path) -> str:
    """Name an export after the project's folder and its whole path, since two folders may have the same name."""
    return f"{root.name[:50]}-{sha256(bytes(root)).hexdigest()[:8]}.recall"


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except FileExistsError:
        raise DaemonError(f"{folder} is a file; with --all, name a folder", "bad_request") from None
    except OSError as error:
        raise explain(error) from None


def _export(path: Path, homes: Mapping[str, Path], project: Project) -> Exported:
    store, state = project.store, project.state
    if not (store.exists or state.restorable):
        raise DaemonError("there is nothing to export: this project has no memory yet", "not_found")
    check_writable(path, store.dirs)
    contents = Contents(store)
    if os.path.lexists(path):
        _check_replaceable(path, contents, project)
    kept_out = OffRecords(project.home).all_hidden()
    if pauses := list(store.ledger.pauses.values()):
        kept_out += pausing.keys_said_in(pauses, past.sessions_of(project.root, project.config, homes))
    manifest = Manifest.of(Identity.of(project.main), state.record.ids, contents.sessions, project.config.redact)
    with TemporaryFile(dir=state.make(state.caches).path) as draft:
        export_file.write(draft, manifest, contents.lines(), kept_out, map(contents.text, contents.sessions))
        state.remember_export(path)
        size = draft.tell()
        draft.seek(0)
        Folder(path.parent).replace(path.name, iter(partial(draft.read, CHUNK), b""))
    return Exported(
        path=str(path),
        sessions=len({*contents.sessions} - {NOTES}),
        bytes=size,
        unadopted=state.record.unadopted,
        restorable=state.restorable,
    )


def check_writable(path: Path, dirs: OutputDirs) -> None:
    """Raise DaemonError unless `path` names a file, new or not, in a folder that exists, and none of Recall's."""
    if not path.parent.is_dir() or path.is_dir():
        raise DaemonError(f"cannot write {path}: name a file in a folder that exists", "bad_request")
    is_own = path.name != REPORT and any(fnmatch(path.name.lower(), name) for name in OWN_NAMES)
    if is_own and path.parent.samefile(dirs.own.path):
        raise DaemonError(f"{path} is one of Recall's own files; name another", "bad_request")


def _check_replaceable(path: Path, contents: Contents, project: Project) -> None:
    """Raise DaemonError unless the file is an export that holds no turn which would be lost with it."""
    if not export_file.is_export(path):
        raise DaemonError(f"{path} exists and is not an export; name another file", "bad_request")
    lacking = 0
    with suppress(export_file.Damaged), export_file.opened(path) as earlier:
        merge = Merge(project.store)
        lacking = merge.count_lacking(earlier, contents.text)
    if lacking:
        raise DaemonError(
            f"{path} holds turns that this project's memory lacks, so it was not replaced; "
            "merge them with `recall import` first, or name another file",
            "bad_request",
        )
