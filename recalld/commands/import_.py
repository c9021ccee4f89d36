"""`recall import`: merges exports and takes in past sessions, for one project or for all."""

from functools import partial
from pathlib import Path

from anyio import to_thread

from recall_client.results import Imported
from recalld.commands.call import Call
from recalld.commands.export import merge_export
from recalld.commands.import_all import import_all
from recalld.commands.import_sessions import import_sessions
from recalld.commands.request import FilePath, FromStores, Progress, Projects, operation
from recalld.errors import DaemonError
from recalld.storage import export_file


@operation
class Import(FromStores):
    transcripts: tuple[FilePath, ...] = ()  # Or exports.
    force: bool = False  # Merge an export even if it seems to be another project's.
    all: bool = False

    async def perform(self, projects: Projects, progress: Progress) -> object:
        if not self.all:
            return await super().perform(projects, progress)
        if self.transcripts:
            raise DaemonError("give `transcripts` or `all`, not both", "bad_request")
        return await import_all(projects.get, projects, projects.home, self.stores(), progress)

    async def run(self, call: Call) -> Imported:
        """Merge the exports among the files, then import the rest as transcripts."""
        paths = [Path(self.project, path) for path in self.transcripts]
        exports = await to_thread.run_sync(list, filter(export_file.is_meant_as_export, paths), abandon_on_cancel=True)
        if not exports:
            return await import_sessions(call, paths, self.stores())
        await call.handoff()  # Records the edits of context.md, before forgetting deletes it.
        merged = [await call.change(partial(merge_export, path, self.force)) for path in exports]
        if transcripts := [path for path in paths if path not in exports]:
            result = await import_sessions(call, transcripts, self.stores())
        else:
            restorable = call.project.snapshot.restorable
            result = Imported(transcripts=0, sessions=0, events=0, skipped={}, errors=[], restorable=restorable)
        result["merged"] = merged
        return result
