"""The requests of the socket protocol, and its lines. `docs/protocol.md` is the manual."""

from pathlib import Path
from typing import Annotated, Any, Final, Literal, TypeVar, get_args

import msgspec

from recalld.clients.adapter import HookEvent
from recalld.clients.registry import adapter_for
from recalld.errors import DaemonError
from recalld.events import DEFAULT_CLIENT
from recalld.text.json import decode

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


class Hook(Base):
    payload: msgspec.Raw  # What the agent gave its hook, which only that agent's adapter understands.
    agent: _Name = DEFAULT_CLIENT
    project: _Path = ""
    entrypoint: _Name = ""
    paused: tuple[int, int] | None = None  # From the spool only.

    def event(self) -> HookEvent:
        """Parse the payload with its agent's adapter. Raises DaemonError for an unknown agent or an invalid payload."""
        return adapter_for(self.agent).parse_hook(bytes(self.payload), self.project, self.entrypoint)


class ForProject(Base):
    project: _Path


class Check(ForProject): ...


class Save(ForProject): ...


class Show(ForProject):
    branch: _Path = ""
    session: _Name = ""


class Log(ForProject):
    id: _Name = ""
    session: _Name = ""
    since: _Seconds = 0
    until: _Seconds = 0
    last: Annotated[int, msgspec.Meta(ge=0)] = 0


class FromStores(ForProject):
    homes: dict[_Name, _Path] = {}  # By agent.
    claude_dir: _Path = ""

    def stores(self) -> dict[str, Path]:
        """Where the caller's agents keep their sessions, which the daemon's environment may not say."""
        return {agent: Path(home) for agent, home in {DEFAULT_CLIENT: self.claude_dir, **self.homes}.items() if home}


class Import(FromStores):
    transcripts: list[_Path] = []  # Or exports.
    force: bool = False
    all: bool = False

    def transcript_paths(self) -> list[Path]:
        return [Path(self.project, path) for path in self.transcripts]


class Export(ForProject):
    output: Annotated[_Path, msgspec.Meta(min_length=1)]


class Resume(FromStores):
    query: str = ""


class Sessions(ForProject):
    all: bool = False
    since: _Seconds = 0
    until: _Seconds = 0
    limit: Annotated[int, msgspec.Meta(ge=0)] = 0


class Standup(Base):
    since: _Seconds
    limit: Annotated[int, msgspec.Meta(ge=0)] = 0


class Why(ForProject):
    path: Annotated[_Path, msgspec.Meta(min_length=1)]
    line: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0
    limit: Annotated[int, msgspec.Meta(ge=1)] = 10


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
    by_model: bool = False


class Notes(ForProject): ...


class Unnote(ForProject):
    id: _Name


class Reword(ForProject):
    id: _Name
    text: str


class Renote(ForProject):
    id: _Name


class Dismiss(ForProject):
    text: str


class Dismissed(ForProject): ...


class Undismiss(ForProject):
    text: str


class Goal(ForProject):
    text: str = ""
    undo: bool = False


class Fresh(ForProject):
    undo: bool = False


class Pause(ForProject): ...


class Unpause(ForProject): ...


class Forget(ForProject):
    text: str = ""
    session: _Name = ""
    all: bool = False
    yes: bool = False


class Restore(ForProject): ...


class Adopt(ForProject): ...


class Share(ForProject):
    author: _Name = ""


class Report(ForProject):
    output: _Path = ""


ProjectRequest = (
    Check | Save | Show | Log | Import | Export | Search | Sessions | Why | Resume
    | Note | Notes | Unnote | Reword | Renote | Dismiss | Dismissed | Undismiss | Goal | Fresh
    | Pause | Unpause | Forget | Restore | Adopt | Share | Report
)  # fmt: skip
Request = Status | Stop | Hook | Standup | ProjectRequest


class Envelope(msgspec.Struct):
    """A request's op and version. They are read first, so that a newer client is recognised whatever else it sends."""

    op: _Name
    version: _Name = ""


_OPS = [kind.__name__.lower() for kind in get_args(Request)]
_ENVELOPE = msgspec.json.Decoder(Envelope)
_REQUEST = msgspec.json.Decoder(Request)


def envelope(line: bytes) -> Envelope:
    return _decoded(_ENVELOPE, line)


def request(line: bytes, head: Envelope | None = None) -> Request:
    """Parse a request line. `head` is its envelope, if the caller has read that already. Raises DaemonError."""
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


def failure(error: DaemonError) -> bytes:
    message = str(error).encode(errors="replace").decode()
    return msgspec.json.encode({"ok": False, "error": {"code": error.code, "message": message}}) + b"\n"


def progress(done: int, total: int) -> bytes:
    return msgspec.json.encode({"progress": {"done": done, "total": total}}) + b"\n"
