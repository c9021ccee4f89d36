"""Parses request lines and makes reply lines. `docs/protocol.md` is the manual.

The requests that the server answers itself are here. Each of the others is in its module of `recalld.commands`.
"""

import pkgutil
from importlib import import_module
from typing import Any, TypeVar

import msgspec

from recalld import commands
from recalld.clients.adapter import HookEvent
from recalld.clients.registry import adapter_for
from recalld.commands.request import OPERATIONS, Name, Request
from recalld.errors import DaemonError
from recalld.events import DEFAULT_CLIENT
from recalld.text.json import FilePath, decode

T = TypeVar("T")

MAX_REQUEST = 32 << 20


class Status(Request): ...


class Stop(Request): ...


class Hook(Request):
    payload: msgspec.Raw  # What the agent gave its hook, which only that agent's adapter understands.
    agent: Name = DEFAULT_CLIENT
    project: FilePath = ""
    entrypoint: Name = ""
    paused: tuple[int, int] | None = None  # From the spool only.
    missed: bool = False  # Likewise: this start was given no hand-off, because no daemon answered in time.

    def event(self) -> HookEvent:
        """Parse the payload with its agent's adapter. Raises DaemonError for an unknown agent or an invalid payload."""
        return adapter_for(self.agent).parse_hook(bytes(self.payload), self.project, self.entrypoint)


class Envelope(msgspec.Struct):
    """A request's op and version. They are read first, so that a newer caller is recognised whatever else it sends."""

    op: Name
    version: Name = ""


OPERATIONS.update(status=Status, stop=Stop, hook=Hook)
for module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{module.name}")  # Its `@operation` functions add themselves to OPERATIONS.


def envelope(line: bytes) -> Envelope:
    return _decoded(Envelope, line)


def request(line: bytes, head: Envelope | None = None) -> Request:
    """Parse a request line. `head` is its envelope, if the caller has read that already. Raises DaemonError."""
    if (op := (head or envelope(line)).op) not in OPERATIONS:
        raise DaemonError(f"unknown op {op!r}; the ops are {', '.join(sorted(OPERATIONS))}", "unknown_op")
    return _decoded(OPERATIONS[op], line)


def _decoded(shape: type[T], line: bytes) -> T:
    try:
        return decode(line, shape)
    except ValueError as error:
        raise DaemonError(f"bad request: {str(error)[:200]}", "bad_request") from None


def success(result: Any) -> bytes:
    return b'{"ok":true,"result":' + msgspec.json.encode(result) + b"}\n"


def failure(error: DaemonError) -> bytes:
    message = str(error).encode(errors="replace").decode()
    return msgspec.json.encode({"ok": False, "error": {"code": error.code, "message": message}}) + b"\n"


def progress(done: int, total: int) -> bytes:
    return msgspec.json.encode({"progress": {"done": done, "total": total}}) + b"\n"
