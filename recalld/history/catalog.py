"""Where each session's bytes lie in `history.md`, so that no reader needs the whole file."""

import re
from typing import NamedTuple
from zlib import crc32

import msgspec

from recalld.events import NOTES, milliseconds
from recalld.history import legacy
from recalld.history.parse import values

_MARKER = re.compile(rb"<!-- recall/1((?: [^\s>]{1,4096}){0,8}) -->")
_ORIGINAL = re.compile(legacy.HEADING.encode())
_TIME = re.compile(rb"<!-- [a-z]{2,9} (\d{4}-[\d:.T-]{18}Z)")


class Span(NamedTuple):
    """A run of bytes in the file, which all belong to one session."""

    start: int
    end: int
    session: str


class Revision(NamedTuple):
    """A session at some moment, as its `Extent` then was. It is enough to find what has been appended since."""

    length: int
    crc: int
    marker: str


class Extent(msgspec.Struct, array_like=True):
    """Where one session lies in the file, and when it began and ended.

    Sessions that ran side by side take turns in the file, so each has several `spans` of bytes. `length` and `crc` are
    those of its spans joined.
    """

    spans: list[tuple[int, int]] = []
    length: int = 0
    crc: int = 0
    marker: str = ""  # The comment that opens its last block; empty if the original plugin wrote that.
    start: int = 0
    end: int = 0

    @property
    def last_offset(self) -> int:
        """Where the session's last span ends."""
        return self.spans[-1][1]

    @property
    def revision(self) -> Revision:
        return Revision(self.length, self.crc, self.marker)


class Catalog(msgspec.Struct):
    """The extents of all sessions, built by feeding it the file."""

    extents: dict[str, Extent] = {}  # By session.
    size: int = 0
    session: str = ""  # The session that the file ends with; empty while there is only a title.
    last_original_start: int = 0  # When the last session of the original plugin began.
    ending: bytes = b"\n\n"  # The file's last two bytes, carriage returns aside.

    @property
    def marker(self) -> str:
        return self.extents[self.session].marker if self.session else ""

    @property
    def sessions(self) -> int:
        return len(self.extents) - 1 if NOTES in self.extents else len(self.extents)

    def spans(self) -> list[Span]:
        """Return the whole file, in order. The title comes first, under the session ""."""
        spans = sorted(Span(*span, session) for session, extent in self.extents.items() for span in extent.spans)
        return [Span(0, spans[0].start if spans else self.size, ""), *spans]

    def feed(self, lines: bytes) -> None:
        """Take the file's next whole lines."""
        # The lines at which a block begins, by offset: its session, its marker, and the original plugin's time.
        starts = {found.start(): (found[1].decode(), "", found[2]) for found in _ORIGINAL.finditer(b"\n" + lines)}
        line = searched = 0
        parsed: dict[bytes, tuple[str, str, bytes]] = {}  # Most markers repeat the one before.
        for found in _MARKER.finditer(lines):
            line, searched = max(line, lines.rfind(b"\n", searched, found.start()) + 1), found.start()
            if found[0] not in parsed:
                session = values(found[1].decode(errors="replace")).get("session") or legacy.UNHEADED
                parsed[found[0]] = session, found[0].decode(errors="replace"), b""
            starts[line] = parsed[found[0]]
        if not self.session and b"\n**You:** " in lines[: min(starts, default=len(lines))]:
            starts[0] = (legacy.UNHEADED, "", b"")
        position = 0
        for start, (session, marker, time) in sorted(starts.items()):
            if session != self.session:
                self._extend(lines[position:start])
                position, self.session = start, session
            extent = self.extents.setdefault(session, Extent())
            extent.marker = marker
            if time and not extent.start:  # The original plugin gave only the minute.
                minute, previous = milliseconds(f"{time.decode()}Z"), self.last_original_start
                same_minute = 0 <= previous - minute < 59_000  # Such sessions keep their order, a second apart.
                extent.start = extent.end = self.last_original_start = previous + 1000 if same_minute else minute
        self._extend(lines[position:])
        self.ending = (self.ending + lines[-4:].replace(b"\r", b""))[-2:]

    def _extend(self, piece: bytes) -> None:
        start, self.size = self.size, self.size + len(piece)
        if not (piece and self.session):
            return
        extent = self.extents[self.session]
        if extent.spans and extent.spans[-1][1] == start:
            start = extent.spans.pop()[0]
        extent.spans.append((start, self.size))
        extent.length += len(piece)
        extent.crc = crc32(piece, extent.crc)
        if times := _TIME.findall(piece):
            for at in filter(None, (milliseconds(min(times).decode()), milliseconds(max(times).decode()))):
                extent.start, extent.end = min(extent.start or at, at), max(extent.end, at)
