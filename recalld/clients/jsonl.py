"""Follows a session that is stored as a file of JSON lines, while the file grows, shrinks or is replaced."""

import os
import stat
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, Protocol
from zlib import crc32

import msgspec

from recalld.clients.adapter import Batch, Cursor, Entry, SessionRef, Unreadable
from recalld.text.json import decode
from recalld.text.lines import Line

MAX_LINE = 128 << 20
BATCH_BYTES = 3 << 20  # Read at once. Other work on the project can go between two batches.

_BUFFER = 256 << 10


class LineParser(Protocol):
    """Parses one session's lines from the first, without I/O."""

    skipped: Counter[str]

    @property
    def at(self) -> int:
        """The time of the latest record."""

    def feed(self, line: Line, position: int) -> list[Entry]:
        """Return the entries that a line completes. Never raises."""

    def finish(self) -> list[Entry]:
        """Return the entries that were waiting for a later line."""

    @property
    def decoder(self) -> msgspec.json.Decoder[Any]:
        """The decoder of one line's record."""


class _Cursor(msgspec.Struct, omit_defaults=True):
    offset: int = 0
    anchor: int | None = None  # See `_anchor`. None in an offset that the original plugin left.
    finished: bool = False


class JsonlReader:
    """A `SessionReader` that holds no file open between reads."""

    def __init__(self, new_parser: Callable[[], LineParser], after: Cursor | None) -> None:
        self.position = 0  # Just past the last whole line.
        self._new_parser = new_parser
        self._parser: LineParser | None = None
        self._known = _Cursor()  # What the caller has already.
        with suppress(msgspec.ValidationError):
            self._known = msgspec.convert(after or {}, _Cursor)
        self._anchor = 0
        self._finished = self._unfinished_line = False

    @property
    def skipped(self) -> Counter[str]:
        if not self._parser:
            return Counter()
        return self._parser.skipped + Counter(["unfinished"] if self._unfinished_line else [])

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        try:
            with open(ref.path, "rb", buffering=_BUFFER, opener=_without_waiting) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):
                    raise Unreadable(f"{ref.path} is not a transcript file")
                return self._read(file, status.st_size, finish_before)
        except FileNotFoundError:  # The client makes it with the first prompt, or never.
            return None
        except OSError as error:
            self._parser, error.filename = None, ref.path
            raise Unreadable.because(error) from None

    def _read(self, file: BinaryIO, size: int, finish_before: int) -> Batch | None:
        parser, first = self._parser, False
        if not parser or size < self.position or _anchor(file, self.position) != self._anchor:
            known = self._known
            if not 0 <= known.offset <= size or known.anchor not in (None, _anchor(file, known.offset)):
                self._known = _Cursor()
            elif known.offset == size and known.anchor is not None and (known.finished or not finish_before):
                self._parser, self.position = None, size
                return None
            parser = self._parser = self._new_parser()
            self.position, self._finished, first = 0, False, True
        start, replaying = self.position, self.position < self._known.offset
        end = min(start + BATCH_BYTES, self._known.offset if replaying else size)
        entries = self._feed(parser, file, end)
        self._anchor = _anchor(file, self.position)
        if replaying:
            if self._unfinished_line:  # The offset lay in mid-line.
                self._known = _Cursor(self.position, self._anchor)
            return Batch(entries, None, True, first, parser.at)
        more = self.position < size and not self._unfinished_line
        self._finished = self._finished and self.position == start
        if not (more or self._finished) and parser.at < finish_before:
            entries += parser.finish()
            self._finished = True
        self._known = _Cursor(self.position, self._anchor, self._finished)
        return Batch(entries, msgspec.to_builtins(self._known), more, first, parser.at)

    def _feed(self, parser: LineParser, file: BinaryIO, end: int) -> list[Entry]:
        """Parse the whole lines that begin before `end`."""
        entries: list[Entry] = []
        position, self._unfinished_line = file.seek(self.position), False
        while position < end:
            line: Line | None = file.readline(_BUFFER)
            length = len(line or b"")
            if not (line and line.endswith(b"\n")):
                line, length, ended = _rest_of_line(file, line or b"")
                if not (ended or (line and _is_whole(line, parser))):
                    self._unfinished_line = True
                    break
            if line is None:
                parser.skipped["oversized"] += 1
            else:
                entries += parser.feed(line, position)
            position += length
        self.position = position
        return entries


def _rest_of_line(file: BinaryIO, start: Line) -> tuple[bytearray | None, int, bool]:
    """Return a long line (None past MAX_LINE), its length, and whether it has ended. It is in memory only once."""
    line, length, ended = bytearray(start), len(start), False
    while not ended and (piece := file.readline(_BUFFER)):
        length, ended = length + len(piece), piece.endswith(b"\n")
        if length <= MAX_LINE:
            line += piece
    return line if length <= MAX_LINE else None, length, ended


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _anchor(file: BinaryIO, offset: int) -> int:
    """Return a checksum of how the file's first `offset` bytes begin and end."""
    size = min(offset, 4096)
    return crc32(os.pread(file.fileno(), size, offset - size), crc32(os.pread(file.fileno(), size, 0)))


def _is_whole(line: Line, parser: LineParser) -> bool:
    """Tell whether a last line lacks nothing but its newline."""
    try:
        return line.endswith(b"}") and bool(decode(parser.decoder, line))
    except ValueError:
        return False
