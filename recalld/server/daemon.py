"""The running daemon: accepts connections, dispatches requests, and stops cleanly."""

import logging
import os
import sys
import time
from functools import partial
from typing import Any

import anyio
from anyio.abc import SocketListener, TaskGroup

from recall_client import results
from recall_shim.shared import VERSION, parse_version
from recalld.commands.request import PROTOCOL, Command, Progress
from recalld.errors import DaemonError
from recalld.server import footprint, protocol
from recalld.server.connection import Connection
from recalld.server.hooks import Hooks
from recalld.server.instance import InstanceLock, Listener
from recalld.server.registry import ProjectRegistry
from recalld.server.sessions import SessionRegistry
from recalld.server.tasks import Tasks
from recalld.server.watcher import Watcher
from recalld.storage import state_dir

CLOSING_SECONDS = 3

_ROUND_SECONDS = 30
_ROUNDS_A_DAY = 24 * 3600 // _ROUND_SECONDS

log = logging.getLogger(__name__)


class Daemon:
    """Builds the registries and the watcher, serves the socket, and owns every task.

    A stop cancels requests between jobs; what was acknowledged is on disk for the next daemon.
    """

    def __init__(self, lock: InstanceLock, listener: Listener, group: TaskGroup, started: float) -> None:
        """`group` holds the daemon's tasks, and is cancelled when `run` returns."""
        self._lock, self._listener, self._group, self._started = lock, listener, group, started
        self._tasks = tasks = Tasks(group)
        self.projects = ProjectRegistry(
            lock.home,
            tasks,
            finished=lambda ref: self.sessions.retire(ref),
            moved=lambda old, new: self.sessions.moved(old, new),
            changed=lambda: self._watcher.update(),
        )
        self.sessions: SessionRegistry = SessionRegistry(self.projects, tasks, lambda: self._watcher.update())
        self._watcher: Watcher = Watcher(self.projects, self.sessions, tasks, self._check_installation)
        self._hooks = Hooks(self.projects, self.sessions, tasks)
        self.stopping = anyio.Event()
        self._last_request = 0.0  # About a project.
        self.renewing = False

    async def run(self) -> None:
        """Serve until `stop`, then close the projects and end every task."""
        log.info("version %s serves %s", VERSION, self._listener.path)
        self.projects.load(await self._tasks.in_thread(lambda: list(state_dir.known(self._lock.home))))
        await self.sessions.load()
        async with anyio.create_task_group() as serving:
            for task in (partial(self._accept, serving), self._watcher.serve, self._housekeeping):
                serving.start_soon(task)
            await self.stopping.wait()
            if not self.renewing:
                await self._tasks.in_thread(self._listener.withdraw)
            serving.cancel_scope.cancel()
        # Without the lock, the files may be a successor's by now.
        with anyio.move_on_after(CLOSING_SECONDS if await self._tasks.in_thread(self._is_sole_daemon) else 0):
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
        if not await self._tasks.in_thread(self._is_sole_daemon):
            self.stop("the socket or the lock file was removed")
        elif not await self._tasks.in_thread(lambda: os.path.exists(sys.executable) and os.path.exists(__file__)):
            self.stop("this installation was removed")

    async def _accept(self, connections: TaskGroup) -> None:
        async with await SocketListener.from_socket(self._listener.socket.dup()) as listener:
            while True:
                try:
                    stream = await listener.accept()
                except OSError as error:  # Out of descriptors, most likely.
                    log.warning("cannot accept a connection: %s", error)
                    await anyio.sleep(0.1)
                else:
                    connections.start_soon(Connection(stream, self._answer).serve)

    async def _housekeeping(self) -> None:
        """Periodically expire old state, close idle projects, and restart if idle with too much memory."""
        fresh_size, rounds = await self._tasks.in_thread(footprint.resident), 0
        while True:
            await anyio.sleep(_ROUND_SECONDS if rounds else 1)
            if rounds % _ROUNDS_A_DAY == 0:
                await self._tasks.in_thread(self.sessions.files.expire)
                await self.projects.expire()
            rounds += 1
            await self._check_installation()
            self.sessions.save_unsaved()
            size = await self._tasks.in_thread(footprint.resident)
            self.projects.close_idle()
            idle = self.projects.idle and 0 < self._last_request < time.monotonic() - _ROUND_SECONDS
            if idle and footprint.needs_restart(size, fresh_size) and not self.stopping.is_set():
                self.stop(f"idle with {size >> 20} MB", renew=True)

    async def _answer(self, line: bytes, connection: Connection) -> Any:
        head = protocol.envelope(line)
        if parse_version(version := head.version) > parse_version(VERSION):
            await self._tasks.in_thread(self._listener.withdraw)
            connection.after_reply = partial(self.stop, f"version {version} has come")
            raise DaemonError(f"this daemon is version {VERSION}, and stops to make way for {version}", "outdated")
        request = protocol.request(line, head)
        if isinstance(request, protocol.Stop):
            connection.after_reply = partial(self.stop, "asked to")
            return None
        if not isinstance(request, protocol.Status):
            self._last_request = time.monotonic()
        if isinstance(request, protocol.Hook):
            return await self._hooks.answer(request)
        work = partial(self._perform, request, connection.progress) if isinstance(request, Command) else self._status
        return await (connection.with_progress(work) if request.progress else work())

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
            status["memory"], status["spooled"] = footprint.resident(), len(self.sessions.files.spooled())
            status["config_errors"] = list(self.projects.settings.load().errors)
            for handle, followed, shown in zip(handles, sessions, statuses, strict=True):
                shown["config_errors"] = list(handle.settings.load().errors)
                shown["pending"] = handle.snapshot.progress.pending(followed)

        with anyio.move_on_after(1):  # A project may be on a dead mount.
            await self._tasks.in_thread(look_at_files)
        return status
