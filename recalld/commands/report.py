"""`recall report`: writes a project's history as one web page."""

from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from anyio import to_thread

from recall_client.results import Written
from recalld.child import in_child
from recalld.commands.export import check_writable
from recalld.commands.request import Caller, operation
from recalld.commands.resume import resume_commands
from recalld.errors import DaemonError
from recalld.project.project import Project
from recalld.report import cards_of
from recalld.storage.exporting import report_page
from recalld.storage.folder import CHUNK, Folder
from recalld.storage.history_file import HistoryFile
from recalld.storage.output_dirs import REPORT
from recalld.tasks import in_thread
from recalld.text.json import FilePath


@operation
async def report(caller: Caller, project: FilePath, output: FilePath = "") -> Written:
    """Write the page to `output`, or else into the project's own folder.

    A child process makes it, so that no hook waits. Until it is whole it is in a file without a name, which a crash
    or a cancellation does not leave behind.
    """
    async with caller.open(project) as call:
        history, rewrites, draft = await call.run(partial(_prepare, output))
        with draft:
            find = partial(resume_commands, call.project.root, history.catalog.extents, caller.stores)
            commands = await in_thread(find)
            handoff = await call.handoff()
            cards = cards_of(handoff, await call.run(lambda opened: opened.open_work(call.checkout)))
            async with in_child(report_page, history, str(call.project.root), cards, commands) as chunks:
                async for chunk in chunks:
                    await to_thread.run_sync(draft.write, chunk)
            return await call.run(partial(_publish, output, rewrites, draft))


def _path(project: Project, output: str) -> Path:
    return project.root / output if output else project.store.dirs.own.path / REPORT


def _prepare(output: str, project: Project) -> tuple[HistoryFile, int, IO[bytes]]:
    """Return the history as it is now, how often it has been rewritten, and an empty draft."""
    if not project.store.catalog.sessions:
        raise DaemonError("there is no session to report yet; work in one or run `recall import` first", "not_found")
    path, state = _path(project, output), project.state
    check_writable(path, project.store.dirs)
    return deepcopy(project.store.file), project.rewrites, TemporaryFile(dir=state.make(state.caches).path)


def _publish(output: str, rewrites: int, draft: IO[bytes], project: Project) -> Written:
    """Copy the draft into place. A page written outside `.recall/` is recorded, so that `forget` can name it."""
    if project.rewrites != rewrites:  # The page may hold text that was forgotten or deleted meanwhile.
        raise DaemonError("the history was edited while the report was being made; run `recall report` again")
    path, record = _path(project, output), project.state.record
    draft.seek(0)
    folder = Folder(path.parent) if output else project.store.dirs.own
    folder.replace(path.name, iter(partial(draft.read, CHUNK), b""), sync=False)
    if output:
        record.copies = sorted({*record.copies, str(path)})
        project.state.save()
    return Written(path=str(path))
