"""What Recall needs from a coding agent, and the values that pass between the two. See `docs/clients.md`."""

import os
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, cast

import msgspec

from recall_shim.agents import AGENTS, HOOK_KINDS
from recall_shim.shared import PROBE, stamp
from recalld import clock
from recalld.clients import speakers
from recalld.errors import DaemonError, explain
from recalld.events import DEFAULT_CLIENT, Event
from recalld.stamps import modified_at, size_of
from recalld.text.json import FilePath, decode

MAX_ID = 256  # Characters in a session's id.

Cursor = dict[str, Any]  # How far a session has been read: JSON that only its adapter interprets.
HookKind = Literal["start", "prompt", "stop", "end", "command", "subagent", "probe", "other"]

_HOOK_KINDS = HOOK_KINDS | {"SubagentStart": "subagent", PROBE: "probe"}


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
    # What it had said before Recall began to follow it lies before this position. A fork has no file at that moment,
    # so its copies are known by lying before this time.
    joined_at: int = 0
    forked_at: int = 0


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


class SessionReader(ABC):
    """Follows one session. Before anything new it replays what came earlier, so that intake relearns private words."""

    def __init__(self) -> None:
        self.position = 0  # How far it has read.
        self.skipped: Counter[str] = Counter()  # The number of records that it could not use, by reason.

    @abstractmethod
    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        """Return the next few megabytes' finished events; None if there is no store, or the first cursor covers it.

        A session with no record since `finish_before` is over, so its open tool calls are reported as unfinished.
        Raises Unreadable, and nothing else.
        """


class HookInput(msgspec.Struct):
    """The JSON that a hook is given. All agents use this shape, with their own names for the hooks."""

    hook_event_name: str
    session_id: Annotated[str, msgspec.Meta(max_length=MAX_ID)] = ""
    transcript_path: FilePath | None = None
    cwd: FilePath = ""
    source: str = "startup"
    prompt: str = ""
    trigger: str = ""  # Of a compaction: "manual" or "auto".
    agent_id: str = ""  # Set in a subagent.
    headless: bool = False  # Only from a plugin of Recall's own.
    command_name: str = ""
    command_args: str | None = None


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

    The defaults suit an agent that gives each session a file of its own. `recall_shim.agents` has its folders and the
    names of its hooks, since the shim needs those too.
    """

    name: ClassVar[str]  # In commands and stored files.
    title: ClassVar[str]  # Of the program.
    speaker: ClassVar[str]  # The name that the model's replies stand under.
    resume: ClassVar[str]  # The command that continues a session, without the session's id.
    records_branch: ClassVar[bool] = False  # Its events name their git branch throughout a session.
    shares_server: ClassVar[bool] = False  # Its hooks may run in a background server, and miss a terminal's RECALL=off.
    records_origin: ClassVar[bool] = False  # Its store always tells a prompt that was typed from one that was piped in.

    def default_home(self) -> Path:
        """Return where the client keeps its sessions, according to the daemon's environment."""
        return Path(AGENTS[self.name].sessions_home())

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
        return clock.now() if AGENTS[self.name].position_is_time else size_of(stamp(ref.path))

    def size(self, ref: SessionRef) -> int:
        """Return about how many bytes reading the whole session takes; 0 if that is not known."""
        return size_of(stamp(ref.path))

    @abstractmethod
    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> SessionReader:
        """Return a reader that gives paths relative to `root`. It starts over if `after` no longer fits the store."""

    def parse_hook(self, payload: bytes, project: str = "", entrypoint: str = "") -> HookEvent:
        """Parse a hook's input, given what the shim found in its environment. Raises DaemonError if it is invalid."""
        try:
            given = decode(payload, HookInput)
        except ValueError as error:
            raise DaemonError(f"not a {self.title} hook payload: {error}", "bad_request") from None
        path = given.transcript_path if given.transcript_path and os.path.isabs(given.transcript_path) else ""
        session = session_name(self.name, given.session_id or Path(path).stem)
        kind = cast(HookKind, _HOOK_KINDS.get(given.hook_event_name, "other"))
        if kind == "subagent":
            path = ""  # The hook tells nothing about its session, and may name the subagent's own file.
        event = HookEvent(kind, session, path, given.cwd, given.source, not given.headless, text=given.prompt)
        return self._adjust_hook(event, given, project, entrypoint)

    def _adjust_hook(self, event: HookEvent, given: HookInput, project: str, entrypoint: str) -> HookEvent:
        """Add what is particular to this client's hooks."""
        return event

    def format_reply(self, kind: HookKind, reply: Reply) -> dict[str, Any]:
        """Return the JSON that the hook prints; empty if it prints nothing."""
        output: dict[str, Any] = {}
        if reply.context:
            names = {"start": "SessionStart", "prompt": AGENTS[self.name].prompt_hook, "subagent": "SubagentStart"}
            output = {"hookSpecificOutput": {"hookEventName": names[kind], "additionalContext": reply.context}}
        return output | {"systemMessage": reply.notice} if reply.notice else output

    def typed(self, prompt: str) -> str:
        """Return the part of a hook's prompt that a person typed."""
        return speakers.typed(speakers.attribute(prompt))

    @abstractmethod
    def copies(self, ids: Sequence[str]) -> list[str]:
        """Return a line "PATH: what it is" for each of the client's files that hold the sessions with these own ids."""

    def resume_command(self, session: str) -> list[str]:
        """Return the command that continues a session, to be run in its folder. `session` is the client's own id."""
        return [*self.resume.split(), session]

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
