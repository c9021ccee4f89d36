"""The running daemon: accepts connections, dispatches requests, and stops cleanly."""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
import msgspec
from anyio.abc import SocketListener, TaskGroup

from recall_client import results
from recall_shim import VERSION, release
from recalld.errors import DaemonError
from recalld.project.worker import ProjectWorker
from recalld.server import footprint, operations, protocol
from recalld.server.connection import Connection
from recalld.server.hooks import Hooks
from recalld.server.registry import ProjectRegistry
from recalld.server.seat import Seat
from recalld.server.watcher import Watcher

_ROUND_SECONDS = 30
_ROUNDS_A_DAY = 24 * 3600 // _ROUND_SECONDS
_IDLE_BYTES = 60_000_000
_SWELLING = 1.15
_CLOSING_SECONDS = 3

log = logging.getLogger(__name__)


class Daemon:
    """A stop cancels requests between steps. Whatever was acknowledged is on disk for the next daemon."""

    def __init__(self, seat: Seat, tasks: TaskGroup) -> None:
        self._seat, self._tasks = seat, tasks
        self.renewing = False
        self._fresh_size = footprint.resident()
        self._asked = 0.0  # When the last request about a project came.
        self._stopping = anyio.Event()
        self._hub = ProjectRegistry(seat.home, tasks)
        self._hooks = Hooks(self._hub, self._call)

    async def run(self) -> None:
        async with anyio.create_task_group() as serving:
            serving.start_soon(self._accept)
            self._tasks.start_soon(self._housekeeping)
            self._tasks.start_soon(Watcher(self._hub, self._check_seat).serve)
            await self._stopping.wait()
            if not self.renewing:
                self._seat.withdraw()
            serving.cancel_scope.cancel()
        with anyio.move_on_after(_CLOSING_SECONDS if self._seat.held() else 0):
            await self._hub.close()

    def stop(self, reason: str, *, renew: bool = False) -> None:
        log.info("%s: %s", "starting afresh" if renew else "stopping", reason)
        self.renewing = renew
        self._stopping.set()

    def _check_seat(self) -> None:
        if not self._seat.held():
            self.stop("the socket or the lock file was removed")
        elif not (os.path.exists(sys.executable) and os.path.exists(__file__)):
            self.stop("this installation was removed")

    async def _accept(self) -> None:
        async with await SocketListener.from_socket(self._seat.listener.dup()) as listener:
            while True:
                try:
                    stream = await listener.accept()
                except OSError as error:  # Out of descriptors, most likely.
                    log.warning("cannot accept a connection: %s", error)
                    await anyio.sleep(0.1)
                else:
                    self._tasks.start_soon(Connection(stream, self._answer).serve)

    async def signals(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            async for received in signals:
                self.stop(received.name)
                signal.alarm(2 * _CLOSING_SECONDS + 2)  # A thread stuck on a dead mount cannot be cancelled.

    async def _housekeeping(self) -> None:
        rounds = 0
        while True:
            await anyio.sleep(_ROUND_SECONDS if rounds else 1)
            if rounds % _ROUNDS_A_DAY == 0:
                await self._hub.expire()
            rounds += 1
            self._check_seat()
            if self._hub.cool_idle():
                await anyio.sleep(1)
                footprint.shrink()
                self._renew_if_swollen()

    def _renew_if_swollen(self) -> None:
        """After heavy work, Python's heap is too scattered to give back. All that matters is on disk."""
        size = footprint.resident()
        idle = self._hub.idle and 0 < self._asked < time.monotonic() - _ROUND_SECONDS and not self._stopping.is_set()
        if idle and size > max(_IDLE_BYTES, _SWELLING * self._fresh_size):
            self.stop(f"idle with {size >> 20} MB", renew=True)

    async def _answer(self, line: bytes, connection: Connection) -> Any:
        head = protocol.envelope(line)
        if release(version := head.version) > release(VERSION):
            self._seat.withdraw()
            connection.after_reply = partial(self.stop, f"version {version} has come")
            raise DaemonError(f"this daemon is version {VERSION}, and stops to make way for {version}", "outdated")
        request = protocol.request(line, head)
        if not isinstance(request, protocol.Status):
            self._asked = time.monotonic()
        if isinstance(request, protocol.Stop):
            connection.after_reply = partial(self.stop, "asked to")
            return None
        if isinstance(request, protocol.Hook):
            if request.payload.hook_event_name == "UserPromptExpansion":
                await connection.send_progress()  # The shim then waits longer.
            return await self._hooks.answer(request)
        work = partial(self._perform, request, connection.progress)
        return await (connection.with_progress(work) if request.progress else work())

    async def _perform(self, request: protocol.Request, progress: Callable[[int, int], None]) -> Any:
        if isinstance(request, protocol.ForProject):
            return await operations.perform(self._hub, request, progress)
        return await self._status()

    async def _call(self, fields: dict[str, Any]) -> Any:
        return await self._perform(protocol.request(msgspec.json.encode(fields)), lambda done, total: None)

    async def _status(self) -> results.Status:
        hub = self._hub
        await hub.settled()
        workers = sorted(hub.workers.values(), key=lambda worker: worker.root)
        pending: dict[ProjectWorker, int] = {}

        def look() -> None:
            hub.settings.current()
            for worker in workers:
                worker.settings.current()
                pending[worker] = worker.backlog.pending()

        with anyio.move_on_after(1):
            await hub.blocking(look)
        projects = [worker.status(pending.get(worker, 0)) for worker in workers]
        return results.Status(
            pid=os.getpid(),
            version=VERSION,
            protocol=protocol.PROTOCOL,
            python=sys.executable,
            home=str(hub.home),
            uptime=round((time.time_ns() - self._seat.since) / 1e9, 3),
            memory=footprint.resident(),
            spooled=hub.following.spooled(),
            config_errors=hub.settings.errors,
            projects=projects,
        )


async def serve(seat: Seat) -> bool:
    """Returns whether the daemon wants to start afresh."""
    log.info("version %s serves %s", VERSION, seat.path)
    async with anyio.create_task_group() as tasks:
        daemon = Daemon(seat, tasks)
        tasks.start_soon(daemon.signals)
        await daemon.run()
        tasks.cancel_scope.cancel()
    return daemon.renewing
