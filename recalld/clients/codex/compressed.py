"""Reads Codex's session files whether they are plain or compressed. Codex compresses one after a week without use."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from recall_shim.shared import stamp
from recalld.clients.adapter import Batch, Cursor, SessionRef, Unreadable
from recalld.clients.jsonl import BATCH_BYTES, MAX_LINE, LineParser
from recalld.stamps import size_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIX = ".zst"


def lines(path: Path, limit: int = MAX_LINE) -> Iterator[bytes]:
    """Yield the lines of a session's file. A line longer than `limit` comes in pieces. Raises Unreadable."""
    try:
        file: io.BufferedIOBase = zstd.ZstdFile(path) if path.suffix == SUFFIX else path.open("rb")
        with file:
            while line := file.readline(limit):
                yield line
    except OSError as error:
        raise Unreadable.because(error) from None
    except (zstd.ZstdError, EOFError):
        raise Unreadable(f"{path} is a damaged zstd file; restore it from a backup, or move it away") from None


class CompressedReader:
    """A `SessionReader` for a compressed file. Such a file never grows: Codex unpacks it again before it appends."""

    def __init__(self, new_parser: Callable[[], LineParser], after: Cursor | None) -> None:
        self.position = 0
        self._new_parser, self._known = new_parser, after
        self._parser = new_parser()
        self._lines: Iterator[bytes] | None = None

    @property
    def skipped(self) -> Counter[str]:
        return self._parser.skipped.copy()

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        size, first = size_of(stamp(ref.path)), self._lines is None
        if not size or self._known == {"compressed": size}:
            return None
        if self._lines is None:
            self._parser, self._lines = self._new_parser(), lines(Path(ref.path))
        waiting, self._lines = self._lines, None  # After an error, the next read starts over.
        entries, length = [], 0
        for line in waiting:
            entries += self._parser.feed(line, 0)
            if (length := length + len(line)) >= BATCH_BYTES:
                self._lines = waiting
                return Batch(entries, {"compressed": 0}, True, first, self._parser.at)
        self.position, self._known = size, {"compressed": size}
        return Batch(entries + self._parser.finish(), self._known, False, first, self._parser.at)
