"""Serves one socket connection: checks the peer's user, reads request lines and replies to each."""

import os
import socket
import struct
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import SocketAttribute, SocketStream

from recalld.errors import DaemonError, reported
from recalld.server import protocol
from recalld.text.lines import Lines

_IDLE_SECONDS = 600
_PROGRESS_SECONDS = 0.1
_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Connection:
    """Reads requests from one stream, and sends what `answer` returns for each.

    It owns and closes the stream. Only cancellation escapes from `serve`.
    """

    def __init__(self, stream: SocketStream, answer: Callable[[bytes, "Connection"], Awaitable[Any]]) -> None:
        self._stream, self._answer = stream, answer
        self._progress = 0, 0
        self.after_reply: Callable[[], None] | None = None

    async def serve(self) -> None:
        with suppress(*_GONE):
            async with self._stream:
                if peer_uid(self._stream.extra(SocketAttribute.raw_socket)) != os.getuid():
                    await self._refuse(DaemonError("this daemon serves another user", "forbidden"))
                    return
                await self._read()

    def progress(self, done: int, total: int) -> None:
        """Record the progress of the current request. Any thread may call this."""
        self._progress = done, total

    async def with_progress(self, work: Callable[[], Awaitable[Any]]) -> Any:
        """Run `work`, sending a progress line ten times a second. Cancels it if the peer has left."""
        self._progress = 0, 0
        outcome: Any = DaemonError("the caller left")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._tick, tasks.cancel_scope)
            try:
                outcome = await work()
            except Exception as error:
                outcome = reported(error)
            tasks.cancel_scope.cancel()
        if isinstance(outcome, DaemonError):
            raise outcome
        return outcome

    async def _tick(self, scope: anyio.CancelScope) -> None:
        """Send progress lines until the peer has left, then cancel `scope`."""
        with suppress(*_GONE):
            while True:
                await anyio.sleep(_PROGRESS_SECONDS)
                await self._stream.send(protocol.progress(*self._progress))
        scope.cancel()

    async def _read(self) -> None:
        """Answer each line until the peer ends or falls silent. One that is too long is refused once, and early."""
        lines, refused = Lines(protocol.MAX_REQUEST), False
        too_large = DaemonError(f"a request may have at most {protocol.MAX_REQUEST >> 20} MB", "too_large")
        while True:
            chunk = b""
            with anyio.move_on_after(_IDLE_SECONDS), suppress(anyio.EndOfStream):
                chunk = await self._stream.receive(1 << 18)
            for line in lines.feed(chunk or b"\n"):
                if line is None and not refused:
                    await self._refuse(too_large)
                elif line and line.strip():
                    await self._reply(bytes(line))
                refused = False
            if lines.unfinished > protocol.MAX_REQUEST and not refused:
                refused = True
                await self._refuse(too_large)
            if not chunk:
                return

    async def _reply(self, line: bytes) -> None:
        try:
            reply = protocol.success(await self._answer(line, self))
        except Exception as error:
            reply = protocol.failure(reported(error))
        try:
            await self._stream.send(reply)
        finally:
            if self.after_reply:
                self.after_reply()

    async def _refuse(self, error: DaemonError) -> None:
        await self._stream.send(protocol.failure(error))


def peer_uid(connection: socket.socket) -> int:
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)  # pid, uid, gid
    else:
        credentials = connection.getsockopt(0, 1, 76)  # SOL_LOCAL, LOCAL_PEERCRED: version, uid, groups
    return int(struct.unpack_from("II", credentials)[1])
