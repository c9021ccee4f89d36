"""The requests of the socket protocol, and its lines. `docs/protocol.md` is the manual."""

from typing import Annotated, Any, Final, Literal, TypeVar, get_args

import msgspec

from recalld.clients.claude.records import decode
from recalld.errors import DaemonError

T = TypeVar("T")

PROTOCOL: Final = 1
MAX_REQUEST = 32 << 20

_Path = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^[^\x00]*$")]
_Name = Annotated[str, msgspec.Meta(max_length=256)]
_Seconds = Annotated[float, msgspec.Meta(ge=-1e11, le=1e12)]


class Base(msgspec.Struct, tag_field="op", tag=str.lower, kw_only=True, forbid_unknown_fields=True):
    version: _Name = ""
    protocol: Literal[1] = PROTOCOL
    progress: bool = False


class Status(Base): ...


class Stop(Base): ...


class Payload(msgspec.Struct):
    """What Claude Code gives a hook."""

    hook_event_name: str
    session_id: _Name = ""
    transcript_path: _Path | None = None
    cwd: _Path = ""
    source: str = "startup"
    prompt: str = ""
    command_name: str = ""
    command_args: str | None = None


class Hook(Base):
    payload: Payload
    project: _Path = ""
    entrypoint: _Name = ""
    paused: tuple[int, int] | None = None  # From the spool only.


class ForProject(Base):
    project: _Path


class Check(ForProject): ...


class Save(ForProject): ...


class Show(ForProject): ...


class Log(ForProject):
    id: _Name = ""
    session: _Name = ""
    since: _Seconds = 0
    until: _Seconds = 0
    last: Annotated[int, msgspec.Meta(ge=0)] = 0


class Import(ForProject):
    transcripts: list[_Path] = []
    claude_dir: _Path = ""


class Search(ForProject):
    query: str = ""
    all: bool = False
    file: _Path = ""
    branch: _Path = ""
    since: _Seconds = 0
    until: _Seconds = 0
    kind: Literal["", "prompt", "reply", "command", "error"] = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10


class Note(ForProject):
    text: str


class Notes(ForProject): ...


class Unnote(ForProject):
    id: _Name


class Pause(ForProject): ...


class Unpause(ForProject): ...


class Forget(ForProject):
    text: str = ""
    session: _Name = ""
    all: bool = False
    yes: bool = False


class Restore(ForProject): ...


class Share(ForProject):
    author: _Name = ""


class Report(ForProject):
    output: _Path = ""


Request = (
    Status | Stop | Hook | Check | Save | Show | Log | Import | Search
    | Note | Notes | Unnote | Pause | Unpause | Forget | Restore | Share | Report
)  # fmt: skip


class Envelope(msgspec.Struct):
    """Read first, so that a newer client is recognised whatever else it sends."""

    op: _Name
    version: _Name = ""


_OPS = [kind.__name__.lower() for kind in get_args(Request)]
_ENVELOPE = msgspec.json.Decoder(Envelope)
_REQUEST = msgspec.json.Decoder(Request)


def envelope(line: bytes) -> Envelope:
    return _decoded(_ENVELOPE, line)


def request(line: bytes, head: Envelope | None = None) -> Request:
    """`head` is the line's envelope, if the caller has read it already."""
    if (op := (head or envelope(line)).op) not in _OPS:
        raise DaemonError(f"unknown op {op!r}; the ops are {', '.join(_OPS)}", "unknown_op")
    parsed: Request = _decoded(_REQUEST, line)
    return parsed


def _decoded(decoder: msgspec.json.Decoder[T], line: bytes) -> T:
    try:
        return decode(decoder, line)
    except ValueError as error:
        raise DaemonError(f"bad request: {str(error)[:200]}", "bad_request") from None


def success(result: Any) -> bytes:
    return b'{"ok":true,"result":' + msgspec.json.encode(result) + b"}\n"


def failure(fault: DaemonError) -> bytes:
    message = str(fault).encode(errors="replace").decode()
    return msgspec.json.encode({"ok": False, "error": {"code": fault.code, "message": message}}) + b"\n"


def progress(done: int, total: int) -> bytes:
    return msgspec.json.encode({"progress": {"done": done, "total": total}}) + b"\n"
