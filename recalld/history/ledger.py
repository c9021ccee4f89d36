"""The ledger, which says what has been read from the agents' sessions and what must stay out of the history.

It is a file of JSON lines, each one of the classes below. It holds no conversation text: a record is known by its key,
which is a hash of the id that its agent gave it.
"""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Annotated, TypeVar
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from recalld.clients.adapter import Cursor
from recalld.events import Event
from recalld.history.render import comment
from recalld.privacy.forgotten import Fingerprint

FORMAT = 2

K = TypeVar("K")
T = TypeVar("T")

_KEYS_PER_LINE = 50_000
_UNSORTED_KEYS = 4096


class Header(msgspec.Struct, tag="ledger", tag_field="is"):
    format: int
    project: str  # A random id. It makes a moved project the same one, and a new clone another.


class Append(msgspec.Struct):
    """Describes bytes about to be added to `history.md`, to tell after a crash how many of them arrived."""

    at: Annotated[int, msgspec.Meta(ge=0)]
    length: Annotated[int, msgspec.Meta(ge=0)]
    crc: int
    head: bytes  # The first four of the bytes, which are markup and not the user's words.
    last: str  # The comment of the last entry, which can still be found if the file has been edited since.


class Checkpoint(msgspec.Struct, tag="take", tag_field="is", omit_defaults=True):
    """Says which records have been read, and what the history gained from them. Each dict is by session.

    A line with an `append` counts only once a Written line follows it.
    """

    cursors: dict[str, Cursor] = {}
    keys: bytes = b""  # Of every record that was read, whether it was stored or kept out.
    # The CRC of the session's Markdown as Recall left it. If it is different now, someone has edited the session.
    checksums: dict[str, int] = msgspec.field(default_factory=dict, name="seals")
    ends: dict[str, int] = {}  # The time of the session's latest entry, even if that has since been deleted.
    # Sessions of which the model has seen more than the history holds. Their summaries are not stored, since those
    # could repeat what was kept out or deleted.
    incomplete: list[str] = msgspec.field(default_factory=list, name="guarded")
    # For a session that is older than this ledger, and so has no keys: the time up to which the history has it.
    known_until: dict[str, int] = msgspec.field(default_factory=dict, name="floors")
    append: Append | None = None


class Written(msgspec.Struct, tag="written", tag_field="is"):
    """Confirms the append on the line before."""


class Pause(msgspec.Struct, tag="pause", tag_field="is", omit_defaults=True):
    start: int
    end: int = 0  # 0 while it lasts. A later line with the same start replaces this one.
    marker: bool = False  # Begun by a `.capture-paused` file, whose removal ends it.

    def covers(self, at: int) -> bool:
        return self.start <= at <= (self.end or at)


class Forget(msgspec.Struct, tag="forget", tag_field="is"):
    text: Fingerprint


class ForgetSession(msgspec.Struct, tag="forget-session", tag_field="is", omit_defaults=True):
    """Forgets the entries of a session that are dated up to `until`, or at one of `times`."""

    session: str
    until: int = 0
    times: frozenset[int] = frozenset()
    single: bool = False  # The user named this session. Otherwise the line may come from `forget --all`.

    def covers(self, at: int) -> bool:
        return at <= self.until or at in self.times

    def joined(self, other: "ForgetSession | None") -> "ForgetSession":
        """Return one line that covers what both do."""
        if not other:
            return self
        until = max(self.until, other.until)
        single = all(line.single for line in (self, other) if line.until == until)
        return ForgetSession(self.session, until, self.times | other.times, single)


Restriction = Pause | Forget | ForgetSession


class Unadopted(msgspec.Struct, tag="unadopted", tag_field="is"):
    """Wraps a line that came with a stranger's ledger, so that it has no effect until `recall adopt`."""

    line: Restriction


Line = Header | Checkpoint | Written | Restriction | Unadopted
DECODER = msgspec.json.Decoder(Line)


def encode(line: Line) -> bytes:
    return msgspec.json.encode(line) + b"\n"


def key_of(record_id: str) -> bytes:
    """Return the 8 bytes under which the ledger remembers a record. They are stored, so this must never change."""
    return blake2b(record_id.encode(), digest_size=8).digest()


def deletion_key(project: str, session: str, entry_comment: bytes) -> bytes:
    """Return the key which says that the user deleted or shortened an entry in the memory with the id `project`."""
    return key_of(f"deleted {project} {session} {entry_comment.hex()}")


def loss_key(event: Event) -> bytes:
    """Return the key which says that an entry was lost by accident, so that `recall import` may take it again.

    It depends on the text too. So an entry that the user had edited does not come back in its original form.
    """
    checksum = crc32(f"{event.text}\0{event.detail}".encode(errors="replace"))
    return key_of(f"lost {event.session} {comment(event)} {checksum}")


def gap_key(session: str) -> bytes:
    """Return the key which says that some entry of a session has a deletion key or a loss key."""
    return key_of(f"gap {session}")


class Ledger:
    """Holds the state that a ledger's lines add up to.

    Applying a line twice changes nothing, and takes no more memory.
    """

    def __init__(self) -> None:
        self.header = Header(FORMAT, "")
        self.cursors: dict[str, Cursor] = {}
        self.checksums: dict[str, int] = {}
        self.ends: dict[str, int] = {}
        self.known_until: dict[str, int] = {}
        self.incomplete: set[str] = set()
        self.pauses: dict[int, Pause] = {}
        self.forgotten: list[Fingerprint] = []
        self.forgotten_sessions: dict[str, ForgetSession] = {}
        self.unadopted: dict[bytes, Unadopted] = {}  # By their encoding.
        self.repeated_keys = 0  # Duplicates that `keys` has dropped. If there are many, the file is rewritten.
        self._keys: NDArray[np.uint64] = np.empty(0, "<u8")  # Sorted, each once.
        self._unsorted = bytearray()  # The keys applied since the last sorting.

    def apply(self, line: Line) -> None:
        """Add a line's effect to the state in memory."""
        if isinstance(line, Checkpoint):
            self.cursors |= line.cursors
            self.checksums |= line.checksums
            self.ends |= {session: max(at, self.ends.get(session, 0)) for session, at in line.ends.items()}
            self.known_until |= line.known_until
            self.incomplete.update(line.incomplete)
            self._unsorted += line.keys[: len(line.keys) // 8 * 8]
            if len(self._unsorted) // 8 > max(len(self._keys), _UNSORTED_KEYS):
                self.keys()
        elif isinstance(line, Header):
            self.header = line
        elif isinstance(line, Pause):
            self.pauses[line.start] = line
        elif isinstance(line, ForgetSession):
            self.forgotten_sessions[line.session] = line.joined(self.forgotten_sessions.get(line.session))
        elif isinstance(line, Unadopted):
            self.unadopted[msgspec.json.encode(line, order="deterministic")] = line
        elif isinstance(line, Forget) and line.text not in self.forgotten:
            self.forgotten.append(line.text)

    def lines(self) -> Iterator[Line]:
        """Yield the fewest lines that say the same, without the header."""
        return Ledger().lines_to_add(self)

    def lines_to_add(self, other: "Ledger") -> Iterator[Line]:
        """Yield the lines that add what only `other` knows. Where both have a value, this ledger's is kept."""
        checkpoint = Checkpoint(
            _only_in(other.cursors, self.cursors),
            checksums=_only_in(other.checksums, self.checksums),
            ends={session: at for session, at in other.ends.items() if at > self.ends.get(session, 0)},
            incomplete=sorted(other.incomplete - self.incomplete),
            known_until=_only_in(other.known_until, self.known_until),
        )
        if checkpoint != Checkpoint():
            yield checkpoint
        keys = other.keys()[~_among(other.keys(), self.keys())]
        for start in range(0, len(keys), _KEYS_PER_LINE):
            yield Checkpoint(keys=keys[start : start + _KEYS_PER_LINE].tobytes())
        for start, pause in other.pauses.items():
            if start not in self.pauses or pause.end > self.pauses[start].end:
                yield pause
        yield from (Forget(text) for text in other.forgotten if text not in self.forgotten)
        for session, line in other.forgotten_sessions.items():
            if line.joined(known := self.forgotten_sessions.get(session)) != known:
                yield line
        yield from _only_in(other.unadopted, self.unadopted).values()

    def to_adopt(self) -> list[Restriction]:
        """Return the unadopted lines that are not yet in effect."""
        waiting = ledger_of(wrapped.line for wrapped in self.unadopted.values())
        return [line for line in self.lines_to_add(waiting) if isinstance(line, Restriction)]

    def forgets(self) -> list[Forget | ForgetSession]:
        return [*map(Forget, self.forgotten), *self.forgotten_sessions.values()]

    def forgets_checksum(self) -> str:
        """Return a value that changes whenever more is forgotten; empty while nothing is."""
        lines = sorted(msgspec.json.encode(line, order="deterministic") for line in self.forgets())
        return blake2b(b"".join(lines), digest_size=8).hexdigest() if lines else ""

    def has_keys(self, keys: list[bytes]) -> list[bool]:
        """Tell for each key whether the ledger has it."""
        if len(self._unsorted) // 8 > _UNSORTED_KEYS:
            self.keys()
        wanted = np.frombuffer(b"".join(keys), "<u8")
        found = _among(wanted, self._keys) | _among(wanted, np.sort(np.frombuffer(self._unsorted, "<u8")))
        return [bool(flag) for flag in found.tolist()]

    def keys(self) -> NDArray[np.uint64]:
        """Return all keys, sorted."""
        if self._unsorted:
            keys = np.concatenate((self._keys, np.frombuffer(bytes(self._unsorted), "<u8")))
            keys.sort(kind="stable")  # Nearly sorted already, which this kind is quick at.
            self._keys, self._unsorted = keys[np.append(True, keys[1:] != keys[:-1])], bytearray()
            self.repeated_keys += len(keys) - len(self._keys)
        return self._keys

    @property
    def open_pause(self) -> Pause | None:
        return next((pause for pause in self.pauses.values() if not pause.end), None)

    def paused_at(self, at: int) -> bool:
        return any(pause.covers(at) for pause in self.pauses.values())


def ledger_of(lines: Iterable[Line]) -> Ledger:
    ledger = Ledger()
    for line in lines:
        ledger.apply(line)
    return ledger


def _only_in(theirs: dict[K, T], ours: dict[K, T]) -> dict[K, T]:
    return {name: value for name, value in theirs.items() if name not in ours}


def _among(wanted: NDArray[np.uint64], known: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Tell for each wanted key whether it is in the sorted `known`."""
    if not len(known):
        return np.zeros(len(wanted), bool)
    return np.equal(known[np.searchsorted(known, wanted) % len(known)], wanted)
