"""The ledger: what has been taken, and what never may be. It holds no conversation text."""

from collections.abc import Iterator
from hashlib import blake2b

import msgspec
import numpy as np

from recalld.privacy.forgotten import Fingerprint

FORMAT = 1

_KEYS_PER_LINE = 50_000


class Header(msgspec.Struct, tag="ledger", tag_field="is"):
    format: int
    project: str


class Append(msgspec.Struct):
    """Enough to tell after a crash whether the bytes reached `history.md`: whole, in part or not at all."""

    at: int
    length: int
    crc: int
    head: bytes  # Its first four bytes, which are markup.
    last: str  # Its last entry's comment.


class Cursor(msgspec.Struct, omit_defaults=True, gc=False):
    offset: int = 0
    anchor: int | None = None  # CRC of the bytes before `offset`; None for an offset from the original plugin.
    finished: bool = False


class Take(msgspec.Struct, tag="take", tag_field="is", omit_defaults=True):
    """With an `append`, it counts only once Written follows."""

    cursors: dict[str, Cursor] = {}
    keys: bytes = b""
    seals: dict[str, int] = {}  # Each session's CRC as Recall left it.
    guarded: list[str] = []  # Sessions whose summaries could bring back what was kept out or taken out.
    floors: dict[str, int] = {}  # For sessions that were in the history before this ledger: up to what time.
    append: Append | None = None


class Written(msgspec.Struct, tag="written", tag_field="is"):
    pass


class Pause(msgspec.Struct, tag="pause", tag_field="is", omit_defaults=True):
    start: int
    end: int = 0  # 0 while it lasts. A later line with the same start replaces this one.
    marker: bool = False  # Begun by a `.capture-paused` file, whose removal ends it.


class Forget(msgspec.Struct, tag="forget", tag_field="is"):
    text: Fingerprint


Line = Header | Take | Written | Pause | Forget
DECODER = msgspec.json.Decoder(Line)


def encode(line: Line) -> bytes:
    return msgspec.json.encode(line) + b"\n"


def digest(key: str) -> bytes:
    return blake2b(key.encode(), digest_size=8).digest()


class Ledger:
    """What the lines add up to. Applying a line twice changes nothing."""

    def __init__(self) -> None:
        self.header = Header(FORMAT, "")
        self.cursors: dict[str, Cursor] = {}
        self.seals: dict[str, int] = {}
        self.floors: dict[str, int] = {}
        self.guarded: set[str] = set()
        self.pauses: dict[int, Pause] = {}
        self.forgotten: list[Fingerprint] = []
        self._keys = np.empty(0, "<u8")  # Sorted.
        self._recent = bytearray()

    def apply(self, line: Line) -> None:
        if isinstance(line, Take):
            self.cursors |= line.cursors
            self.seals |= line.seals
            self.floors |= line.floors
            self.guarded.update(line.guarded)
            self._recent += line.keys[: len(line.keys) // 8 * 8]
        elif isinstance(line, Header):
            self.header = line
        elif isinstance(line, Pause):
            self.pauses[line.start] = line
        elif isinstance(line, Forget) and line.text not in self.forgotten:
            self.forgotten.append(line.text)

    def lines(self) -> Iterator[Line]:
        """The fewest lines that say the same, without the header."""
        yield Take(self.cursors, seals=self.seals, guarded=sorted(self.guarded), floors=self.floors)
        self._merge()
        for start in range(0, len(self._keys), _KEYS_PER_LINE):
            yield Take(keys=self._keys[start : start + _KEYS_PER_LINE].tobytes())
        yield from self.pauses.values()
        yield from map(Forget, self.forgotten)

    def secrets_missing(self, other: "Ledger") -> list[Line]:
        """The pauses, ends of pauses and forgotten texts that only `other` knows."""
        pauses = [
            pause for start, pause in other.pauses.items() if pause.end > self.pauses.get(start, Pause(0, -1)).end
        ]
        return [*pauses, *(Forget(text) for text in other.forgotten if text not in self.forgotten)]

    def taken(self, keys: list[bytes]) -> list[bool]:
        if len(self._recent) > 8 * 4096:
            self._merge()
        wanted = np.frombuffer(b"".join(keys), "<u8")
        found = np.zeros(len(keys), bool)
        for known in (self._keys, np.sort(np.frombuffer(self._recent, "<u8"))):
            if len(known):
                found |= known[np.searchsorted(known, wanted) % len(known)] == wanted
        return [bool(flag) for flag in found.tolist()]

    @property
    def open_pause(self) -> Pause | None:
        return next((pause for pause in self.pauses.values() if not pause.end), None)

    def paused_at(self, at: int) -> bool:
        return any(pause.start <= at <= (pause.end or at) for pause in self.pauses.values())

    def _merge(self) -> None:
        self._keys = np.concatenate((self._keys, np.frombuffer(bytes(self._recent), "<u8")))
        self._keys.sort(kind="stable")  # Nearly sorted already, which this kind is quick at.
        self._recent = bytearray()
