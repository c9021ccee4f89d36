"""The running daemon: accepts connections, dispatches requests, and stops cleanly."""

import logging
import os
import sys
import time
from functools import partial
from typing import Any, NoReturn

import anyio
from anyio.abc import SocketListener, SocketStream, TaskGroup

from recall_client import results
from recall_shim import VERSION, parse_version
from recalld.commands.request import PROTOCOL, Command, Progress, Request
from recalld.errors import DaemonError
from recalld.project.registry import ProjectRegistry
from recalld.server import host, protocol
from recalld.server.connection import Connection
from recalld.server.hooks import Hooks
from recalld.server.instance import InstanceLock, Listener
from recalld.server.sessions import SessionRegistry
from recalld.server.watcher import Watcher
from recalld.tasks import Tasks, in_thread

CLOSING_SECONDS = 3

_REMOVED = "this installation, or the Python that it runs on, was removed"
_ROUND_SECONDS = 30
_ROUNDS_A_DAY = 24 * 3600 // _ROUND_SECONDS

log = logging.getLogger(__name__)


class Daemon:
    """Builds the registries and the watcher, serves the socket, and owns every task.

    A stop lets each project's current job end, and cancels the requests that wait. Every hook that has been answered
    is noted on disk, so the next daemon goes on with it.
    """

    def __init__(self, lock: InstanceLock, listener: Listener, group: TaskGroup, started: float) -> None:
        """`group` holds the daemon's tasks, and is cancelled when `run` returns."""
        self._lock, self._listener, self._group, self._started = lock, listener, group, started
        tasks = Tasks(group)
        self.projects = ProjectRegistry(
            lock.home,
            tasks,
            finished=lambda ref: self.sessions.retire(ref),
            moved=lambda old, new: self.sessions.moved(old, new),
        )
        self.sessions: SessionRegistry = SessionRegistry(self.projects, tasks)
        self._watcher = Watcher(self.projects, self.sessions, self._check_installation)
        self._hooks = Hooks(self.projects, self.sessions)
        self.stopping = anyio.Event()
        self._installation = host.Installation()
        self._last_request = 0.0  # When a hook or a command about a project last came.
        self.renewing = False

    async def run(self) -> None:
        """Serve until `stop`, then close the projects and end every task."""
        log.info("version %s serves %s", VERSION, self._listener.path)
        await self.projects.load()
        await self.sessions.load()
        async with anyio.create_task_group() as serving:
            for task in (partial(self._accept, serving), self._watcher.serve, self._housekeeping):
                serving.start_soon(task)
            await self.stopping.wait()
            if not self.renewing:
                await in_thread(self._listener.withdraw)
            serving.cancel_scope.cancel()
        # If the lock file is gone, another daemon may be using the files by now.
        may_write = await in_thread(self._is_sole_daemon)
        with anyio.move_on_after(CLOSING_SECONDS if may_write else 0):
            self.sessions.save_unsaved()
            await self.sessions.settled(1)
            await self.projects.aclose()
        self._group.cancel_scope.cancel()

    def stop(self, reason: str, *, renew: bool = False) -> None:
        log.info("%s: %s", "starting afresh" if renew else "stopping", reason)
        self.renewing = renew
        self.stopping.set()

    def _is_sole_daemon(self) -> bool:
        return self._lock.held() and self._listener.in_place()

    async def _check_installation(self) -> None:
        if not await in_thread(self._is_sole_daemon):
            self.stop("the socket or the lock file was removed")
        elif not await in_thread(self._installation.is_intact):
            self.stop(_REMOVED)

    async def _accept(self, connections: TaskGroup) -> None:
        """Serve connections, but leave enough descriptors for the files. Further callers wait in the socket's queue."""
        slots = anyio.Semaphore(host.descriptor_limit() // 2, fast_acquire=True)

        async def serve(stream: SocketStream) -> None:
            try:
                await Connection(stream, self._answer).serve()
            finally:
                slots.release()

        async with await SocketListener.from_socket(self._listener.socket.dup()) as listener:
            while True:
                await slots.acquire()
                try:
                    connections.start_soon(serve, await listener.accept())
                except (OSError, anyio.BrokenResourceError) as error:  # The latter is how anyio reports EMFILE.
                    slots.release()
                    log.warning("cannot accept a connection: %s", error.__cause__ or error)
                    await anyio.sleep(0.1)

    async def _housekeeping(self) -> None:
        """Periodically expire old state, close idle projects, and restart if idle with too much memory."""
        fresh_size, rounds = await in_thread(host.resident), 0
        while True:
            await anyio.sleep(_ROUND_SECONDS if rounds else 1)
            if rounds % _ROUNDS_A_DAY == 0:
                await in_thread(self.sessions.files.expire)
                await self.projects.expire()
            rounds += 1
            await self._check_installation()
            self.sessions.save_unsaved()
            size = await in_thread(host.resident)
            self.projects.close_idle()
            idle = self.projects.idle and 0 < self._last_request < time.monotonic() - _ROUND_SECONDS
            if idle and host.needs_restart(size, fresh_size) and not self.stopping.is_set():
                self.stop(f"idle with {size >> 20} MB", renew=True)

    async def _answer(self, line: bytes, connection: Connection) -> Any:
        head = protocol.envelope(line)
        if parse_version(head.version) > parse_version(VERSION):
            await self._give_way(connection, f"version {head.version} has come")
        request = protocol.request(line, head)
        if isinstance(request, protocol.Stop):
            connection.after_reply = partial(self.stop, "asked to")
            return None
        if not await in_thread(self._installation.is_intact):
            await self._give_way(connection, _REMOVED)
        if host.is_launchd_job() and await in_thread(host.is_denied, _folder_of(request)):
            await self._give_way(connection, "macOS denies launchd's job a project that a terminal can open")
        if not isinstance(request, protocol.Status):
            self._last_request = time.monotonic()
        if isinstance(request, protocol.Hook):
            return await self._hooks.answer(request)
        work = partial(self._perform, request, connection.progress) if isinstance(request, Command) else self._status
        return await (connection.with_progress(work) if request.progress else work())

    async def _give_way(self, connection: Connection, reason: str) -> NoReturn:
        """Refuse a request and stop. The caller then starts a daemon of its own, and repeats or spools the request."""
        await in_thread(self._listener.withdraw)
        connection.after_reply = partial(self.stop, reason)
        raise DaemonError(f"this daemon, of version {VERSION}, stops to make way for another: {reason}", "outdated")

    async def _perform(self, command: Command, progress: Progress) -> object:
        await self.sessions.settled()
        return await command.perform(self.projects, progress)

    async def _status(self) -> results.Status:
        await self.sessions.settled()
        handles = [handle for _, handle in sorted(self.projects.handles.items())]
        sessions, statuses = [handle.sessions for handle in handles], [handle.status() for handle in handles]
        status = results.Status(
            pid=os.getpid(),
            version=VERSION,
            protocol=PROTOCOL,
            python=sys.executable,
            home=str(self._lock.home),
            uptime=round(time.time() - self._started, 3),
            memory=0,
            spooled=0,
            config_errors=[],
            projects=statuses,
        )

        def look_at_files() -> None:
            status["memory"], status["spooled"] = host.resident(), len(self.sessions.files.spooled())
            status["config_errors"] = list(self.projects.settings.load().errors)
            for handle, followed, shown in zip(handles, sessions, statuses, strict=True):
                shown["config_errors"] = list(handle.settings.load().errors)
                shown["pending"] = handle.snapshot.progress.pending(followed)

        with anyio.move_on_after(1):  # A project may be on a dead mount.
            await in_thread(look_at_files)
        return status


def _folder_of(request: Request) -> str:
    """Return the folder that a request is about, or "" if there is none."""
    if isinstance(request, protocol.Hook):
        return request.event().directory
    return getattr(request, "project", "")
