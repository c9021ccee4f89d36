"""Sends each request about a project to the command of the same name."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, assert_never

from recalld.commands import importing, logbook, managing, reporting, searching, showing
from recalld.commands.call import Call
from recalld.errors import DaemonError
from recalld.project.locate import main_checkout
from recalld.search import Query
from recalld.server import protocol
from recalld.server.registry import ProjectRegistry
from recalld.server.sessions import SessionRegistry
from recalld.server.tasks import Tasks


async def _dispatch(call: Call, request: protocol.ProjectRequest) -> Any:
    match request:
        case protocol.Check():
            return await showing.check(call)
        case protocol.Save():
            return await showing.save(call)
        case protocol.Show():
            return await showing.show(call)
        case protocol.Notes():
            return await showing.notes(call)
        case protocol.Share():
            return await showing.share(call, request.author)
        case protocol.Report():
            return await reporting.report(call, request.output)
        case protocol.Log():
            return await logbook.log(call, request.id, request.session, *_period(request), request.last)
        case protocol.Search():
            return await searching.search(call.project, _query(request))
        case protocol.Import():
            return await importing.import_(call, request.transcript_paths(), request.homes())
        case protocol.Note():
            return await managing.note(call, request.text)
        case protocol.Unnote():
            return await managing.unnote(call, request.id)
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
    def __init__(self, projects: ProjectRegistry, sessions: SessionRegistry, tasks: Tasks) -> None:
        self._projects, self._sessions, self._tasks = projects, sessions, tasks

    async def perform(self, request: protocol.ProjectRequest, progress: Callable[[int, int], None]) -> Any:
        """Return a request's result, which reflects every turn that a hook announced before it. Raises DaemonError."""
        await self._sessions.settled()
        if isinstance(request, protocol.Search) and request.all:
            return await self._search_all(request)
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


def _period(request: protocol.Log | protocol.Search) -> tuple[int, int]:
    return int(request.since * 1000), int(request.until * 1000)


def _query(request: protocol.Search) -> Query:
    return Query(request.query, request.file, request.branch, *_period(request), request.kind, request.limit)
