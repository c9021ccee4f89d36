"""Sends each request about a project to the command of the same name."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, assert_never

from recalld.commands import (
    carrying,
    correcting,
    explaining,
    importing_all,
    logbook,
    managing,
    overviews,
    reporting,
    resuming,
    reviewing,
    searching,
    showing,
)
from recalld.commands.call import Call
from recalld.errors import DaemonError
from recalld.project.locate import main_checkout
from recalld.search import Query
from recalld.server import protocol
from recalld.server.registry import ProjectRegistry
from recalld.server.sessions import SessionRegistry
from recalld.server.tasks import Tasks
from recalld.storage.overview_cache import Overview


async def _dispatch(call: Call, request: protocol.ProjectRequest) -> Any:
    match request:
        case protocol.Check():
            return await showing.check(call)
        case protocol.Save():
            return await showing.save(call)
        case protocol.Show():
            return await showing.show(call, request.branch, request.session)
        case protocol.Notes():
            return await correcting.notes(call)
        case protocol.Share():
            return await showing.share(call, request.author)
        case protocol.Report():
            return await reporting.report(call, request.output)
        case protocol.Log():
            return await logbook.log(call, request.id, request.session, *_period(request), request.last)
        case protocol.Search():
            return await searching.search(call.project, _query(request))
        case protocol.Import():
            return await carrying.import_(call, request.transcript_paths(), request.stores(), force=request.force)
        case protocol.Export():
            return await carrying.export(call, Path(request.project, request.output))
        case protocol.Sessions():
            overview = await overviews.of_one(call.project)
            return reviewing.sessions({call.project.root: overview}, *_period(request), request.limit)
        case protocol.Why():
            return await explaining.why(call, request.project, request.path, request.line, request.limit)
        case protocol.Resume():
            return await resuming.resume(call, request.query, request.stores())
        case protocol.Note():
            return await correcting.note(call, request.text, request.by_model)
        case protocol.Unnote():
            return await correcting.unnote(call, request.id)
        case protocol.Reword():
            return await correcting.reword(call, request.id, request.text)
        case protocol.Renote():
            return await correcting.renote(call, request.id)
        case protocol.Dismiss():
            return await correcting.dismiss(call, request.text)
        case protocol.Dismissed():
            return await correcting.dismissed(call)
        case protocol.Undismiss():
            return await correcting.undismiss(call, request.text)
        case protocol.Goal():
            return await correcting.goal(call, request.text, request.undo)
        case protocol.Fresh():
            return await correcting.fresh(call, request.undo)
        case protocol.Pause():
            return await managing.pause(call)
        case protocol.Unpause():
            return await managing.unpause(call)
        case protocol.Forget():
            return await managing.forget(call, request.text, request.session, request.all, request.yes)
        case protocol.Restore():
            return await managing.restore(call)
        case protocol.Adopt():
            return await managing.adopt(call)
        case _:
            assert_never(request)


class Operations:
    """Finds a request's project, takes in its waiting turns, and runs the command."""

    def __init__(self, projects: ProjectRegistry, sessions: SessionRegistry, tasks: Tasks) -> None:
        self._projects, self._sessions, self._tasks = projects, sessions, tasks

    async def perform(
        self, request: protocol.ProjectRequest | protocol.Standup, progress: Callable[[int, int], None]
    ) -> Any:
        """Return a request's result, which reflects every turn that a hook announced before it. Raises DaemonError."""
        await self._sessions.settled()
        match request:
            case protocol.Search(all=True):
                return await self._search_all(request)
            case protocol.Import(all=True):
                return await self._import_all(request, progress)
            case protocol.Sessions(all=True):
                since, until = _period(request)
                found = await self._overviews(since, in_full=False)
                return await self._tasks.in_thread(lambda: reviewing.sessions(found, since, until, request.limit))
            case protocol.Standup():
                since = int(request.since * 1000)
                found = await self._overviews(since, in_full=True)
                return await self._tasks.in_thread(lambda: reviewing.standup(found, since, request.limit))
            case _:
                return await self._in_project(request, progress)

    async def _in_project(self, request: protocol.ProjectRequest, progress: Callable[[int, int], None]) -> Any:
        try:
            project, checkout = await self._projects.find(request.project)
        except DaemonError:
            former = await self._projects.find_former(request.project)
            if not (former and isinstance(request, protocol.Forget)):
                raise
            if not await self._tasks.in_thread(former.root.is_dir):
                return await managing.forget_deleted(former, request.all, request.yes)
            project, checkout = former, await self._tasks.in_thread(lambda: main_checkout(former.root))
        try:
            await project.catch_up()
        except DaemonError:
            if isinstance(request, protocol.Save | protocol.Unpause):  # The others are of use on a full disk too.
                raise
        return await _dispatch(Call(project, checkout, progress), request)

    async def _search_all(self, request: protocol.Search) -> Any:
        with suppress(DaemonError):  # This project may be new to the daemon.
            await (await self._projects.find(request.project))[0].catch_up()
        handles = list(self._projects.handles.values())
        return await searching.search_all(handles, self._projects.home, self._projects.settings, _query(request))

    async def _import_all(self, request: protocol.Import, progress: Callable[[int, int], None]) -> Any:
        if request.transcripts:
            raise DaemonError("give `transcripts` or `all`, not both", "bad_request")
        projects = self._projects
        return await importing_all.import_all(projects.get, projects, projects.home, request.stores(), progress)

    async def _overviews(self, since: int, *, in_full: bool) -> dict[Path, Overview]:
        projects = self._projects
        handles = list(projects.handles.values())
        return await overviews.of_all(handles, projects.home, projects.settings, since, in_full=in_full)


def _period(request: protocol.Log | protocol.Search | protocol.Sessions) -> tuple[int, int]:
    return int(request.since * 1000), int(request.until * 1000)


def _query(request: protocol.Search) -> Query:
    return Query(request.query, request.file, request.branch, *_period(request), request.kind, request.limit)
