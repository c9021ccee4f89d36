"""Follows a session that has a file to itself, while the file grows, shrinks or is replaced."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO
from zlib import crc32

import msgspec

from recall_shim.shared import Stamp, stamp
from recalld.clients.adapter import Batch, Cursor, Entry, SessionReader, SessionRef, Unreadable
from recalld.clients.parser import LineParser
from recalld.stamps import size_of
from recalld.text.json import decode
from recalld.text.lines import Line

MAX_LINE = 128 << 20
BATCH_BYTES = 3 << 20  # Read at once. Other work on the project can go between two batches.

_BUFFER = 256 << 10

NewParser = Callable[[SessionRef], LineParser]
Unpack = Callable[[str], Iterator[bytes] | None]


class _Cursor(msgspec.Struct, omit_defaults=True):
    offset: int = 0
    anchor: int | None = None  # See `_anchor`. None in an offset that the original plugin left.
    finished: bool = False


class JsonlReader(SessionReader):
    """Reads a file of JSON lines that the client appends to. It holds no file open between reads."""

    def __init__(self, new_parser: NewParser, after: Cursor | None) -> None:
        super().__init__()  # Its position is just past the last whole line.
        self._new_parser = new_parser
        self._parser: LineParser | None = None
        self._known = _Cursor()  # What the caller has already.
        with suppress(msgspec.ValidationError):
            self._known = msgspec.convert(after or {}, _Cursor)
        self._anchor = 0
        self._finished = self._unfinished_line = False

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        try:
            with open(ref.path, "rb", buffering=_BUFFER, opener=_without_waiting) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):
                    raise Unreadable(f"{ref.path} is not a transcript file")
                return self._read(ref, file, status.st_size, finish_before)
        except FileNotFoundError:  # The client makes it with the first prompt, or never.
            return None
        except OSError as error:
            self._parser, error.filename = None, ref.path
            raise Unreadable.because(error) from None

    def _read(self, ref: SessionRef, file: BinaryIO, size: int, finish_before: int) -> Batch | None:
        parser, first = self._parser, False
        if not parser or size < self.position or _anchor(file, self.position) != self._anchor:
            known = self._known
            if not 0 <= known.offset <= size or known.anchor not in (None, _anchor(file, known.offset)):
                self._known = _Cursor()
            elif known.offset == size and known.anchor is not None and (known.finished or not finish_before):
                self._parser, self.position = None, size
                return None
            parser = self._parser = self._new_parser(ref)
            self.position, self._finished, first = 0, False, True
        start, replaying = self.position, self.position < self._known.offset
        end = min(start + BATCH_BYTES, self._known.offset if replaying else size)
        entries = self._feed(parser, file, end)
        self._anchor = _anchor(file, self.position)
        self.skipped = parser.skipped + Counter(["unfinished"] if self._unfinished_line else [])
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


class EitherFormReader(SessionReader):
    """Reads a session that is either plain lines or in a form that is only written whole, such as a compressed file.

    The form is looked at on every read, since the client turns such a file into plain lines to go on with its session.
    `unpack` returns an iterator over the records of a file in the other form, and None for plain lines.
    """

    def __init__(self, new_parser: NewParser, after: Cursor | None, unpack: Unpack) -> None:
        super().__init__()
        self._new_parser, self._known, self._unpack = new_parser, after or {}, unpack
        self._plain = JsonlReader(new_parser, after)
        self._begun: tuple[Stamp, LineParser, Iterator[bytes]] | None = None  # Set between two batches of a whole file.

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        if records := self._unpack(ref.path):
            return self._read_whole(ref, records, finish_before)
        batch = self._plain.read(ref, finish_before)
        self.position, self.skipped = self._plain.position, self._plain.skipped
        return batch

    def _read_whole(self, ref: SessionRef, records: Iterator[bytes], finish_before: int) -> Batch | None:
        """Read the file from its start whenever it has changed."""
        file, first = stamp(ref.path), not self._begun
        self.position = size_of(file)
        is_known = self._known.get("file") == list(file) and (self._known.get("finished") or not finish_before)
        if is_known or not self.position:
            return None
        file, parser, records = self._begun or (file, self._new_parser(ref), records)
        self._begun = None  # After an error, the next read starts over.
        entries, length = [], 0
        while length < BATCH_BYTES and (record := next(records, b"")):
            entries += parser.feed(record)
            length += len(record)
        self.skipped = parser.skipped.copy()
        if parser.skipped and not parser.at:  # The client may be writing it now.
            if finish_before:
                raise Unreadable(f"{ref.path} is cut short, or is not valid JSON")
            return None
        if length >= BATCH_BYTES:
            self._begun = file, parser, records
            return Batch(entries, {"file": []}, True, first, parser.at)
        finished = parser.at < finish_before
        self._known = {"file": list(file), "finished": finished}
        return Batch(entries + parser.finish() if finished else entries, self._known, False, first, parser.at)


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
        return line.endswith(b"}") and bool(decode(line, parser.record))
    except ValueError:
        return False
