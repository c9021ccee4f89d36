"""Changes a history and its ledger together or not at all.

An append is three writes: the ledger says what is about to be added, the history gets it, the ledger confirms.
`load` finishes or undoes an append that a crash cut short, so a turn is either in both files or in neither.
"""

from contextlib import suppress
from zlib import crc32

from recall_shim.shared import Stamp
from recalld.errors import DaemonError
from recalld.history.ledger import DECODER, FORMAT, Append, Checkpoint, Header, Ledger, Line, Written, encode
from recalld.stamps import size_of
from recalld.storage.folder import CHUNK, Folder

HISTORY = "history.md"
LEDGER = "ledger"

_REWRITE_AFTER = 5000  # Lines. A longer ledger is rewritten with the fewest lines that say the same.
_MAX_LINE = 64 * CHUNK
_OPENING = b'{"is":"ledger"'


class Journal:
    """Loads and appends to the two files in one folder. With `sync`, each write is flushed to the disk."""

    def __init__(self, folder: Folder, *, sync: bool) -> None:
        self.folder = folder
        self._sync = sync

    def stamps(self) -> tuple[Stamp, Stamp]:
        return self.folder.stamp(HISTORY), self.folder.stamp(LEDGER)

    def project(self) -> str:
        """Return the id in the ledger; empty if there is none."""
        with suppress(ValueError):
            header = DECODER.decode(self.folder.read(LEDGER, 256).partition(b"\n")[0])
            return header.project if isinstance(header, Header) else ""
        return ""

    def has_ledger(self) -> bool:
        """Tell whether there is a ledger. One that was cut within its first line counts as none."""
        start = self.folder.read(LEDGER, 256)
        return b"\n" in start or not _OPENING.startswith(start[: len(_OPENING)])

    def load(self) -> Ledger:
        """Read the ledger, mend what a crash left, and rewrite it if it is long, repetitive or of an older format.

        Raises DaemonError if it is damaged, or of a newer format.
        """
        ledger, position, lines = Ledger(), 0, 0
        if not self.has_ledger():
            return ledger
        unconfirmed: tuple[Checkpoint, Append, int] | None = None  # The last line, its append and its offset.
        with self.folder.reading(LEDGER) as file:
            while (text := file.readline(_MAX_LINE)).endswith(b"\n"):
                line = self._decode(text)
                if unconfirmed:
                    ledger.apply(unconfirmed[0])
                unconfirmed = (line, line.append, position) if isinstance(line, Checkpoint) and line.append else None
                if not unconfirmed:
                    ledger.apply(line)
                position, lines = position + len(text), lines + 1
        if not ledger.header.project or len(text) == _MAX_LINE:
            raise self._damaged()
        if text:  # A crash has left half a line.
            self.folder.truncate(LEDGER, position)
        if unconfirmed:
            self._finish_or_undo(ledger, *unconfirmed)
        outdated, ledger.header.format = ledger.header.format < FORMAT, FORMAT
        if outdated or lines > _REWRITE_AFTER or len(ledger.keys()) < 2 * ledger.repeated_keys:
            with suppress(OSError):  # On a full or read-only disk the history can still be read.
                self.write_ledger(ledger)
        return ledger

    def write_ledger(self, ledger: Ledger) -> None:
        self.folder.replace(LEDGER, map(encode, (ledger.header, *ledger.lines())), sync=self._sync)

    def record(self, line: Line, text: bytes = b"") -> None:
        """Append a line, then the `text` that it announces, which `confirm` must follow.

        After an error, call `load` before anything else.
        """
        self.folder.append(LEDGER, encode(line), sync=self._sync)
        if text:
            self.folder.append(HISTORY, text, sync=self._sync)

    def confirm(self) -> None:
        self.folder.append(LEDGER, encode(Written()), sync=False)

    def _decode(self, text: bytes) -> Line:
        try:
            line = DECODER.decode(text)
        except (ValueError, RecursionError):
            raise self._damaged() from None  # It may have been a pause, so it cannot be skipped.
        if isinstance(line, Header) and line.format > FORMAT:
            raise DaemonError(f"{self.folder.path} was written by a newer Recall; upgrade Recall")
        return line

    def _damaged(self) -> DaemonError:
        return DaemonError(f"{self.folder.path / LEDGER} is damaged; delete it, and Recall puts its own copy back")

    def _finish_or_undo(self, ledger: Ledger, checkpoint: Checkpoint, append: Append, position: int) -> None:
        """Confirm an append that reached the history, or else take it back from both files."""
        size = size_of(self.folder.stamp(HISTORY))
        found = self.folder.read(HISTORY, min(append.length, size), append.at) if append.at < size else b""
        written = crc32(found) == append.crc
        if 0 < len(found) < append.length and found[:4] == append.head[: len(found)]:
            self.folder.truncate(HISTORY, append.at)
        elif not written and size != append.at:  # The history has been edited since the crash.
            written = any(append.last.encode() in chunk for chunk in self.folder.chunks(HISTORY))
        if written:
            self.confirm()
            ledger.apply(checkpoint)
        else:
            self.folder.truncate(LEDGER, position)
