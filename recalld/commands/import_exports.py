"""The part of `recall import` that merges an export, or a folder of exports that `recall export --all` wrote."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from recall_client.results import Merged, MergedAll
from recall_shim.checkouts import Checkout
from recalld.commands.call import Call
from recalld.commands.request import Progress
from recalld.errors import DaemonError, explain
from recalld.events import NOTES
from recalld.intake.off import OffRecords
from recalld.project.project import Project
from recalld.project.registry import ProjectRegistry
from recalld.storage import export_file
from recalld.storage.export_file import ExportFile, Manifest
from recalld.storage.identity import Identity
from recalld.storage.merging import Merge
from recalld.tasks import in_thread


class MergeOptions(NamedTuple):
    force: bool  # Merge an export even if it seems to be another project's.
    confirmed: bool  # Apply a `forget --all` that the export carries.
    undelete: bool  # Bring back what the user deleted from history.md.


async def merge_export(call: Call, path: Path, options: MergeOptions) -> Merged:
    await call.handoff()  # Records the edits of context.md, before forgetting deletes it.
    return await call.change(partial(_merge, path, options))


async def merge_folder(
    projects: ProjectRegistry, folder: Path, directory: Path, options: MergeOptions, progress: Progress
) -> MergedAll:
    """Merge each export into its own project. One that fails, or whose project is not here, stops no other.

    `directory` is where the command was run.
    """
    if not (paths := await in_thread(_exports_in, folder)):
        raise DaemonError(f"{folder} holds no export; name the folder that `recall export --all` wrote", "not_found")
    result, finder = MergedAll(projects={}, skipped={}, failed={}), _ProjectFinder(projects, directory)
    for done, path in enumerate(paths, start=1):
        try:
            checkout = await finder.find(await in_thread(_manifest_of, path))
            call = Call(projects.get(checkout.root), checkout, progress)
            await call.project.catch_up()
            merged = await merge_export(call, path, options)
            result["projects"].setdefault(str(checkout.root), []).append(merged)
        except DaemonError as error:
            result["skipped" if error.code == "missing" else "failed"][str(path)] = str(error)
        progress(done, len(paths))
    return result


class _ProjectFinder:
    """Finds the folder on this machine that holds an export's project."""

    def __init__(self, projects: ProjectRegistry, directory: Path) -> None:
        self._projects, self._directory = projects, directory
        self._identities: dict[Path, Identity] = {}

    async def find(self, manifest: Manifest) -> Checkout:
        """Raise DaemonError with the code "missing" unless exactly one folder is that project.

        The first choice is the folder at the same place as on the other machine. Anywhere else, a name is too little
        to go by.
        """
        for root in manifest.places_here():
            if checkout := await self._matching(root, manifest, name_suffices=True):
                return checkout
        found = []
        for root in sorted({*self._projects.handles, self._directory, self._directory / manifest.name}):
            if checkout := await self._matching(root, manifest, name_suffices=False):
                found.append(checkout)
        if len(found) == 1:
            return found[0]
        problem = (
            f"could be any of {', '.join(str(each.root) for each in found)}" if found else "is not on this machine"
        )
        where = (manifest.root or manifest.name)[:300]
        raise DaemonError(f"the project {where} {problem}; to merge it, import this file in its folder", "missing")

    async def _matching(self, root: Path, manifest: Manifest, *, name_suffices: bool) -> Checkout | None:
        with suppress(DaemonError, ValueError):  # The folder is missing or excluded, or no path can have that name.
            handle, checkout = await self._projects.find(str(root))
            if checkout.root != Path(await in_thread(os.path.realpath, root)):
                return None
            if root not in self._identities:
                self._identities[root] = await in_thread(Identity.of, checkout)
            same_memory = not handle.snapshot.record.ids.keys().isdisjoint(manifest.ids)
            if same_memory or self._identities[root].matches(manifest.identity, name_suffices=name_suffices):
                return checkout
        return None


def _exports_in(folder: Path) -> list[Path]:
    if export_file.is_meant_as_export(folder):  # A single export, which was unpacked.
        return [folder]
    try:
        files = [path for path in sorted(folder.iterdir()) if not path.name.startswith("._")]  # Added by macOS.
    except OSError as error:
        raise explain(error) from None
    return [path for path in files if path.is_file() and (path.suffix == ".recall" or export_file.is_export(path))]


def _manifest_of(path: Path) -> Manifest:
    try:
        with export_file.opened(path) as export:
            return export.manifest
    except OSError as error:
        raise explain(error) from None


def _merge(path: Path, options: MergeOptions, project: Project) -> Merged:
    if project.loaded_config.hold:  # Whether to redact is not known.
        raise DaemonError(project.loaded_config.hold, "paused")
    with export_file.opened(path) as export:
        if not (options.force or _is_of_project(export, project)):
            raise DaemonError(
                f"{path} is the memory of another project, {export.manifest.name[:100]!r}; import it there, "
                f"or add --force if {project.root} is the same project",
                "bad_export",
            )
        merge = Merge(project.store, undelete=options.undelete)
        merge.check(export)
        project.state.remember_export(path)
        OffRecords(project.home).hide_keys([export.off[at : at + 8] for at in range(0, len(export.off) - 7, 8)])
        merge.add_export(export, project.privacy, confirmed=options.confirmed)
    outcome = merge.outcome
    notes = outcome.added.pop(NOTES, 0)
    return Merged(
        path=str(path),
        sessions=len(+outcome.added),
        events=outcome.added.total(),
        notes=notes,
        forgotten=outcome.forgotten,
        erased_events=dict(outcome.erased_entries),
        erased_texts=dict(outcome.erased_texts),
        unconfirmed=outcome.unconfirmed,
        deleted=outcome.deleted,
    )


def _is_of_project(export: ExportFile, project: Project) -> bool:
    same_memory = not project.state.record.ids.keys().isdisjoint(export.manifest.ids)
    shared_sessions = (project.store.ledger.ends.keys() & export.ledger.ends.keys()) - {NOTES}
    return same_memory or bool(shared_sessions) or Identity.of(project.main).matches(export.manifest.identity)
