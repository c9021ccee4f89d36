"""`recall report`: writes a project's history as one web page."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from anyio import to_thread

from recall_client.results import Written
from recalld.child import in_child
from recalld.commands.paths import check_writable
from recalld.commands.request import Caller, FilePath, operation
from recalld.commands.resume import resume_commands
from recalld.errors import DaemonError
from recalld.project.project import Project
from recalld.report import cards_of
from recalld.storage.folder import CHUNK, Folder
from recalld.storage.output_dirs import REPORT
from recalld.storage.report_source import ReportSource


@operation
async def report(caller: Caller, project: FilePath, output: FilePath = "") -> Written:
    """Write the page to `output`, or else into the project's own folder.

    A child process makes it, so that no hook waits. Until it is whole it is in a file without a name, which a crash
    or a cancellation does not leave behind.
    """
    async with caller.open(project) as call:
        source, draft = await call.run(partial(_prepare, output))
        with draft:
            find = partial(resume_commands, call.project.root, source.revisions, caller.stores)
            commands = await to_thread.run_sync(find, abandon_on_cancel=True)
            handoff = await call.handoff()
            cards = cards_of(handoff, await call.run(lambda opened: opened.open_work(call.checkout)))
            async with in_child(ReportSource.page, source, cards, commands) as chunks:
                async for chunk in chunks:
                    await to_thread.run_sync(draft.write, chunk)
            return await call.run(partial(_publish, output, source, draft))


def _path(project: Project, output: str) -> Path:
    return project.root / output if output else project.store.dirs.own.path / REPORT


def _prepare(output: str, project: Project) -> tuple[ReportSource, IO[bytes]]:
    if not project.store.catalog.sessions:
        raise DaemonError("there is no session to report yet; work in one or run `recall import` first", "not_found")
    path, state = _path(project, output), project.state
    check_writable(path, project.store.dirs)
    return ReportSource.of(project.store), TemporaryFile(dir=state.make(state.caches).path)


def _publish(output: str, source: ReportSource, draft: IO[bytes], project: Project) -> Written:
    """Copy the draft into place. A page written outside `.recall/` is recorded, so that `forget` can name it."""
    if not source.still_in(project.store):
        raise DaemonError("the history was edited while the report was being made; run `recall report` again")
    path, record = _path(project, output), project.state.record
    draft.seek(0)
    folder = Folder(path.parent) if output else project.store.dirs.own
    folder.replace(path.name, iter(partial(draft.read, CHUNK), b""), sync=False)
    if output:
        record.copies = sorted({*record.copies, str(path)})
        project.state.save()
    return Written(path=str(path))
