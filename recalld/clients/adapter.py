"""What Recall needs from a coding agent, and the values that pass between the two. See `docs/clients.md`."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

import msgspec

from recall_shim.shared import stamp
from recalld.errors import DaemonError, explain
from recalld.events import DEFAULT_CLIENT, Event
from recalld.stamps import modified_at, size_of

MAX_ID = 256  # Characters in a session's id.

Cursor = dict[str, Any]  # How far a session has been read: JSON that only its adapter interprets.
HookKind = Literal["start", "prompt", "stop", "end", "command", "subagent", "probe", "other"]


class Unreadable(DaemonError):
    """One session's store cannot be read. The project's other sessions go on."""

    @classmethod
    def because(cls, error: OSError) -> Self:
        return cls(str(explain(error)))


class NotASession(Unreadable):
    """A file can be read, but holds no session of this client's."""


class SessionRef(msgspec.Struct, frozen=True):
    """Where a session is stored, and what its hooks have said about it."""

    path: str  # The file that holds it, perhaps among others. It can change.
    session: str  # Its name in the history; see `session_name`.
    directory: str  # Where it started.
    entrypoint: str = ""  # How the client was started, in the client's own terms.
    since: int = 0  # When it was first heard of.
    answered: bool = False  # A turn has ended, so the file should exist.
    ended: int = 0
    root: str = ""  # Its project and checkout, once found.
    top: str = ""
    shown_to: int = 0  # Its position when it was resumed. What lies before is judged by its times alone.
    hidden_to: int = 0  # Its position when a hook last found a pause marker.
    pauses: tuple[tuple[int, int], ...] = ()  # Seen by the shim while no daemon ran.
    client: str = DEFAULT_CLIENT
    started: bool = False  # Its start was heard, so its hooks are known to work.
    working: bool = False  # A turn has begun, and its Stop has not been heard.


class PastSession(NamedTuple):
    """A stored session. Sorts oldest first, and a fork, which begins with its parent's records, after the parent."""

    began: int
    forked: bool
    created: float
    path: str
    session: str
    client: str
    size: int  # Its last position, for showing progress.
    directory: str  # The folder that the client files it under; "" if unknown.
    began_in: str = ""  # Differs from `directory` if the session or the project has moved.
    branch: str = ""
    remote: str = ""  # The address of its repository, and the commit that it began at, if the client records them.
    commit: str = ""

    @property
    def ref(self) -> SessionRef:
        return SessionRef(self.path, self.session, self.began_in or self.directory, client=self.client)


class Entry(msgspec.Struct, gc=False):
    """An event as the store has it, with nothing private removed. `event.at` is 0 if the store has no time for it."""

    key: str  # The same whenever and wherever its record is read, and unique among all clients.
    event: Event
    position: int = 0  # Where its record stands, on the scale of `Adapter.position`.
    original: str = ""  # Another key that the same event may have been taken under, as before a fork copied it.
    copied: bool = False  # The client copied it from another agent's session. It is treated as if capture had been off.


class Batch(NamedTuple):
    entries: list[Entry]
    cursor: Cursor | None  # None while replaying what precedes the first cursor, which must not be stored again.
    more: bool  # Whether another `read` would return more at once.
    first: bool  # The reader has begun at the session's start, perhaps again.
    at: int  # The time of the latest record read.


class SessionReader(Protocol):
    """Follows one session. Before anything new it replays what came earlier, so that intake relearns private words."""

    @property
    def position(self) -> int:
        """How far it has read."""

    @property
    def skipped(self) -> Counter[str]:
        """The number of records that it could not use, by reason."""

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        """Return the next few megabytes' finished events; None if there is no store, or the first cursor covers it.

        A session with no record since `finish_before` is over, so its open tool calls are reported as unfinished.
        Raises Unreadable, and nothing else.
        """


class SwitchingReader:
    """A `SessionReader` for a session whose file can change its format. `choose` names the reader for each read."""

    def __init__(self, usual: SessionReader, choose: Callable[[SessionRef], SessionReader]) -> None:
        self._current, self._choose = usual, choose

    @property
    def position(self) -> int:
        return self._current.position

    @property
    def skipped(self) -> Counter[str]:
        return self._current.skipped

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        self._current = self._choose(ref)
        return self._current.read(ref, finish_before)


class HookEvent(NamedTuple):
    """One call of a hook."""

    kind: HookKind
    session: str = ""
    path: str = ""  # Absolute, or "" if the hook names no store.
    directory: str = ""
    source: str = "startup"  # Of a start: "startup", "clear", "resume", "fork" or "compact".
    attended: bool = True  # A person is there to be asked.
    command: str = ""  # The name of one of Recall's slash commands.
    text: str = ""  # The prompt as the client gave it, or the command's arguments.
    # The client has dropped what it was given, or will drop this hook's reply: "clear" or "compact". The hand-off for a
    # start with that source then goes with the next prompt, or with this hook if it is one.
    dropped: str = ""


class Reply(NamedTuple):
    """What Recall answers to a hook."""

    context: str = ""  # For the model.
    notice: str = ""  # For the user alone.


class Adapter(ABC):
    """One coding agent. Methods may block on files; they never write, and they leave privacy to intake.

    The defaults suit an agent that gives each session one file, and only appends to it.
    """

    name: ClassVar[str]  # In commands and stored files.
    title: ClassVar[str]  # Of the program.
    speaker: ClassVar[str]  # The name that the model's replies stand under.
    records_branch: ClassVar[bool] = False  # Its events name their git branch throughout a session.
    shares_server: ClassVar[bool] = False  # Its hooks may run in a background server, and miss a terminal's RECALL=off.
    records_origin: ClassVar[bool] = False  # Its store always tells a prompt that was typed from one that was piped in.

    @abstractmethod
    def default_home(self) -> Path:
        """Return where the client keeps its sessions, according to the daemon's environment."""

    @abstractmethod
    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterable[PastSession]:
        """Return the sessions of every project in the client's `home`, and add to `errors` what could not be read.

        `roots` are folders known to the caller, for a store that names a session's folder only in a lossy way.
        """

    @abstractmethod
    def describe(self, path: Path) -> list[PastSession]:
        """Return the sessions in a file that the user names. Raises Unreadable if the file is not this client's."""

    def watch_paths(self, ref: SessionRef) -> list[str]:
        """Return the files of which one changes whenever the session does."""
        return [ref.path]

    def last_change(self, ref: SessionRef) -> int:
        """Return when one of those files last changed, in milliseconds; 0 if none exists."""
        return max((modified_at(stamp(path)) for path in self.watch_paths(ref)), default=0)

    def read_whole(self, ref: SessionRef, root: str, finish_before: int) -> Iterator[Batch]:
        """Yield a session's batches from its start to its end. The arguments are those of `open` and `read`."""
        reader = self.open(ref, root, None)
        while batch := reader.read(ref, finish_before):
            yield batch
            if not batch.more:
                return

    def position(self, ref: SessionRef) -> int:
        """Return a number above the position of every record so far, and not above that of any later one.

        It is the file's size for a session that has one file to itself, and otherwise the time in milliseconds.
        """
        return size_of(stamp(ref.path))

    def size(self, ref: SessionRef) -> int:
        """Return about how many bytes reading the whole session takes; 0 if that is not known."""
        return size_of(stamp(ref.path))

    @abstractmethod
    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> SessionReader:
        """Return a reader that gives paths relative to `root`. It starts over if `after` no longer fits the store."""

    @abstractmethod
    def parse_hook(self, payload: bytes, project: str = "", entrypoint: str = "") -> HookEvent:
        """Parse a hook's input, given what the shim found in its environment. Raises DaemonError if it is invalid."""

    @abstractmethod
    def format_reply(self, kind: HookKind, reply: Reply) -> dict[str, Any]:
        """Return the JSON that the hook prints; empty if it prints nothing."""

    def typed(self, prompt: str) -> str:
        """Return the part of a hook's prompt that a person typed."""
        return prompt

    @abstractmethod
    def copies(self, sessions: Sequence[str]) -> list[str]:
        """Return a line "PATH: what it is" for each of the client's own files that hold these sessions."""

    @abstractmethod
    def resume_command(self, session: str) -> list[str]:
        """Return the command that continues a session, to be run in its folder. `session` is the client's own id."""

    @abstractmethod
    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        """Return the text of each instruction file that the client loads for a session in `directory`; "" if absent."""


def each_described(
    describe: Callable[[Path], list[PastSession]], paths: Iterable[Path], errors: list[str]
) -> Iterator[PastSession]:
    """Yield the sessions in the files. One that holds none is passed over, and one that cannot be read is an error."""
    for path in paths:
        try:
            yield from describe(path)
        except NotASession:
            pass
        except Unreadable as error:
            errors.append(str(error))


def hash_of(data: str | bytes | bytearray, size: int) -> str:
    """Return a hash of `size` bytes, in hexadecimal. Stored keys and names are made of it, so it must never change."""
    return blake2b(data.encode(errors="replace") if isinstance(data, str) else data, digest_size=size).hexdigest()


def session_name(client: str, native_id: str) -> str:
    """Return the name of a session in the history. Its first eight characters serve as a short id.

    The default client's ids are random and stay as they are. Others' may begin with the time, so a hash goes first.
    """
    if client == DEFAULT_CLIENT:
        return native_id
    return f"{hash_of(f'{client} {native_id}', 4)}.{client}.{native_id}"


def client_of(session: str) -> str:
    """Return the client that ran a session, from its name in the history."""
    return found[1] if (found := re.match(r"[0-9a-f]{8}\.([a-z]+)\.", session)) else DEFAULT_CLIENT


def native_id(client: str, session: str) -> str:
    """Return the id by which a client knows a session: the inverse of `session_name`."""
    return session if client == DEFAULT_CLIENT else session.split(".", 2)[-1]
