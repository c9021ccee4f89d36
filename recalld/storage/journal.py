"""A history and its ledger, changed together or not at all.

An append is three writes: the ledger says what is about to be added, the history gets it, the ledger confirms.
`load` settles an append that a crash cut short, so a turn is either in both files or in neither.
"""

from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

from recalld.errors import DaemonError
from recalld.history.ledger import DECODER, FORMAT, Append, Header, Ledger, Line, Take, Written, encode
from recalld.storage.folder import CHUNK, Folder, Stamp

HISTORY = "history.md"
LEDGER = "ledger"

_COMPACT_AFTER = 5000  # Lines.


class Journal:
    def __init__(self, folder: Folder, *, sync: bool) -> None:
        self.folder = folder
        self._sync = sync

    def stamps(self) -> tuple[Stamp | None, Stamp | None]:
        return self.folder.stamp(HISTORY), self.folder.stamp(LEDGER)

    def project(self) -> str:
        """The id in the ledger; empty if there is none."""
        with suppress(ValueError):
            header = DECODER.decode(self.folder.read(LEDGER, 256).partition(b"\n")[0])
            return header.project if isinstance(header, Header) else ""
        return ""

    def load(self) -> Ledger:
        ledger, position, lines = Ledger(), 0, 0
        if not self.folder.stamp(LEDGER):
            return ledger
        unconfirmed: tuple[Take, Append, int] | None = None
        with self.folder.reading(LEDGER) as file:
            while text := file.readline(64 * CHUNK):
                if not text.endswith(b"\n"):
                    break
                line = self._decode(text)
                if unconfirmed:
                    ledger.apply(unconfirmed[0])
                unconfirmed = (line, line.append, position) if isinstance(line, Take) and line.append else None
                if not unconfirmed:
                    ledger.apply(line)
                position, lines = position + len(text), lines + 1
        if not ledger.header.project:
            raise self._damaged()
        if text:
            self.folder.truncate(LEDGER, position)
        if unconfirmed:
            self._settle(ledger, *unconfirmed)
        if lines > _COMPACT_AFTER:
            with suppress(OSError):  # A long ledger is as good as a short one.
                self.write_ledger(ledger)
        return ledger

    def write_ledger(self, ledger: Ledger) -> None:
        self.folder.replace(LEDGER, map(encode, (ledger.header, *ledger.lines())), sync=self._sync)

    def record(self, line: Line, text: bytes = b"") -> None:
        """`text` is what `line.append` announces. After an error, call `load` before anything else."""
        self.folder.append(LEDGER, encode(line), sync=self._sync)
        if text:
            self.folder.append(HISTORY, text, sync=self._sync)
            self.folder.append(LEDGER, encode(Written()), sync=False)

    def write_history(self, chunks: Iterable[bytes]) -> None:
        self.folder.replace(HISTORY, chunks, sync=self._sync)

    def _decode(self, text: bytes) -> Line:
        try:
            line = DECODER.decode(text)
        except (ValueError, RecursionError):
            raise self._damaged() from None  # Reading on could miss a pause.
        if isinstance(line, Header) and line.format > FORMAT:
            raise DaemonError(f"{self.folder.path} was written by a newer Recall; upgrade Recall")
        return line

    def _damaged(self) -> DaemonError:
        return DaemonError(f"{self.folder.path / LEDGER} is damaged; delete it, and Recall puts its own copy back")

    def _settle(self, ledger: Ledger, take: Take, append: Append, position: int) -> None:
        found = self.folder.read(HISTORY, append.length, append.at)
        written = crc32(found) == append.crc
        if 0 < len(found) < append.length and found[:4] == append.head[: len(found)]:
            self.folder.truncate(HISTORY, append.at)
        elif not written and (self.folder.stamp(HISTORY) or (0, 0))[1] != append.at:  # Edited since the crash.
            written = any(append.last.encode() in chunk for chunk in self.folder.chunks(HISTORY))
        if written:
            self.folder.append(LEDGER, encode(Written()), sync=False)
            ledger.apply(take)
        else:
            self.folder.truncate(LEDGER, position)
