"""One request to the daemon and its reply, starting or replacing the daemon where that is needed."""

import json
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

from recall_shim import VERSION, launcher, socket_path

Progress = Callable[[int, int], None]

_START_SECONDS = 15.0
_SILENCE_SECONDS = 10.0  # A busy daemon sends a progress line every second.


class RecallError(Exception):
    """The message names the remedy. `code` is one of those in the protocol's manual, or "unreachable"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def request(home: str, fields: dict[str, Any], *, start: bool, progress: Progress | None = None) -> Any:
    line = json.dumps({**fields, "version": VERSION, "progress": True}).encode() + b"\n"
    deadline, started = time.monotonic() + _START_SECONDS, 0.0
    while True:
        try:
            return _exchange(home, line, progress)
        except (FileNotFoundError, ConnectionError):
            if not start:
                raise RecallError("not_running", "the daemon is not running: run `recall start`") from None
        except (TimeoutError, BlockingIOError):
            raise RecallError("unreachable", "the daemon does not answer: run `recall stop`, then retry") from None
        except OSError as error:
            raise RecallError("unreachable", f"cannot reach the daemon in {home}: {error}") from None
        except RecallError as error:
            if error.code != "outdated":
                raise
            start = True  # The old daemon is leaving because of this request.
        if time.monotonic() > deadline:
            raise RecallError("unreachable", f"the daemon did not start: run `recalld` to see why, or read {home}/log")
        if time.monotonic() > started + 2:
            started = time.monotonic()
            try:
                launcher.start(home, sys.executable)
            except OSError as error:
                raise RecallError("unreachable", f"cannot start the daemon in {home}: {error}") from None
        time.sleep(0.01)


def _exchange(home: str, line: bytes, progress: Progress | None) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_SILENCE_SECONDS)
        connection.connect(socket_path(home))
        connection.sendall(line)
        with connection.makefile("rb") as replies:
            for text in replies:
                if not text.endswith(b"\n"):
                    break
                reply = json.loads(text)
                if reply.get("ok"):
                    return reply["result"]
                if "error" in reply:
                    raise RecallError(reply["error"]["code"], reply["error"]["message"])
                if progress and reply["progress"]["total"]:
                    progress(reply["progress"]["done"], reply["progress"]["total"])
    raise ConnectionResetError
