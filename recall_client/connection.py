"""Sends a request to the daemon, which it starts or replaces where that is needed, and stops the daemon."""

from __future__ import annotations

import _socket
import json
import os
import sys
import time
from collections.abc import Callable, Iterator

from recall_shim import VERSION, launcher, read, socket_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Progress = Callable[[int, int], None]

_START_SECONDS = 15.0
_SILENCE_SECONDS = 10.0  # A busy daemon sends a progress line every second.
_REFUSED_SECONDS = 5.0
_STOP_SECONDS = 10.0
_NO_ANSWER = "the daemon does not answer: run `recall stop`, then retry"


class RecallError(Exception):
    """A request failed. The message names the remedy; `code` is one of the protocol's, or "unreachable"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def request(home: str, fields: dict[str, Any], *, start: bool, progress: Progress | None = None) -> Any:
    """Return a request's result. With `start`, a daemon is started if none runs. Raises RecallError."""
    line = json.dumps({**fields, "version": VERSION, "progress": True}).encode() + b"\n"
    began, started = time.monotonic(), 0.0
    while True:
        try:
            return _exchange(home, line, progress)
        except (FileNotFoundError, ConnectionError) as error:
            if isinstance(error, ConnectionRefusedError) and launcher.is_listened_to(home):
                # macOS refuses connections while a daemon's queue is full. So does any system as a daemon starts.
                if time.monotonic() > began + _REFUSED_SECONDS:
                    raise RecallError("unreachable", _NO_ANSWER) from None
            elif not start:
                raise RecallError("not_running", "the daemon is not running: run `recall start`") from None
        except (TimeoutError, BlockingIOError):
            raise RecallError("unreachable", _NO_ANSWER) from None
        except OSError as error:
            raise RecallError("unreachable", f"cannot reach the daemon in {home}: {error}") from None
        except RecallError as error:
            if error.code != "outdated":
                raise
            start = True  # The old daemon is leaving because of this request.
        if time.monotonic() > began + _START_SECONDS:
            raise RecallError("unreachable", f"the daemon did not start: run `recalld` to see why, or read {home}/log")
        if start and time.monotonic() > started + 2:
            started = time.monotonic()
            try:
                launcher.start(home, sys.executable)
            except OSError as error:
                raise RecallError("unreachable", f"cannot start the daemon in {home}: {error}") from None
        time.sleep(0.01)


def stop(home: str) -> bool:
    """Stop the daemon that holds the lock, even if it does not answer, and return whether there was one.

    The pid is read from the lock file only while that is held, so a stale pid is never signalled.
    """
    import signal
    from contextlib import suppress

    deadline, signalled = time.monotonic() + _STOP_SECONDS, b""
    while launcher.is_locked(home):
        if time.monotonic() > deadline:
            remedy = f"run `kill -9 {signalled.decode()}`; no turn is lost"
            raise RecallError("unreachable", f"the daemon did not stop: {remedy}")
        if (pid := read(f"{home}/daemon.lock").strip()).isdigit() and pid != signalled:
            signalled = pid
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGTERM)
                os.kill(int(pid), signal.SIGCONT)
        time.sleep(0.005)
    return bool(signalled)


def _exchange(home: str, line: bytes, progress: Progress | None) -> Any:
    connection = _socket.socket(_socket.AF_UNIX)  # The socket module takes longer to import than this takes to run.
    try:
        connection.settimeout(_SILENCE_SECONDS)
        connection.connect(socket_path(home))
        connection.sendall(line)
        for text in _lines(connection):
            reply = json.loads(text)
            if reply.get("ok"):
                return reply["result"]
            if "error" in reply:
                raise RecallError(reply["error"]["code"], reply["error"]["message"])
            if progress and reply["progress"]["total"]:
                progress(reply["progress"]["done"], reply["progress"]["total"])
    finally:
        connection.close()
    raise ConnectionResetError


def _lines(connection: _socket.socket) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    while chunk := connection.recv(1 << 20):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*unfinished, end])
            unfinished.clear()
        unfinished.append(rest)
