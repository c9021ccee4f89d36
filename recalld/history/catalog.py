"""Where each session's bytes lie in `history.md`, so that no reader needs the whole file."""

import re
from zlib import crc32

import msgspec

from recalld.clients.claude.transcript import milliseconds
from recalld.events import NOTES
from recalld.history import legacy
from recalld.history.parse import values

_MARKER = re.compile(rb"<!-- recall/1((?: [^\s>]{1,4096}){0,8}) -->")
_ORIGINAL = re.compile(legacy.HEADING.encode())
_TIME = re.compile(rb"<!-- [a-z]{2,9} (\d{4}-[\d:.T-]{18}Z)")


class Entry(msgspec.Struct, array_like=True):
    """One session. `length` and `crc` are of its spans joined."""

    spans: list[tuple[int, int]] = []
    length: int = 0
    crc: int = 0
    marker: str = ""  # Of its last block.
    start: int = 0
    end: int = 0

    @property
    def mark(self) -> str:
        """Tells a cache's owner later whether the session is the same, has grown, or was edited."""
        return f"{self.length} {self.crc} {self.marker}"

    @property
    def revision(self) -> str:
        return self.mark


class Catalog(msgspec.Struct):
    entries: dict[str, Entry] = {}
    size: int = 0
    session: str = ""  # Owner of the end of the file; the title has none.
    headed: int = 0  # When the last session of the original plugin began.
    ending: bytes = b"\n\n"

    @property
    def marker(self) -> str:
        return self.entries[self.session].marker if self.session else ""

    @property
    def sessions(self) -> int:
        return len(self.entries) - (NOTES in self.entries)

    def feed(self, lines: bytes) -> None:
        """Take the file's next whole lines."""
        starts = {found.start(): (found[1].decode(), "", found[2]) for found in _ORIGINAL.finditer(b"\n" + lines)}
        for found in _MARKER.finditer(lines):
            session = values(found[1].decode(errors="replace")).get("session") or legacy.UNHEADED
            starts[lines.rfind(b"\n", 0, found.start()) + 1] = (session, found[0].decode(errors="replace"), b"")
        if not self.session and b"\n**You:** " in lines[: min(starts, default=len(lines))]:
            starts[0] = (legacy.UNHEADED, "", b"")
        position = 0
        for start, (session, marker, time) in sorted(starts.items()):
            self._extend(lines[position:start])
            position, self.session = start, session
            entry = self.entries.setdefault(session, Entry())
            entry.marker = marker
            if time and not entry.start:  # The original plugin gave only the minute, so place breaks a tie.
                minute = milliseconds(f"{time.decode()}Z")
                self.headed = self.headed + 1000 if 0 <= self.headed - minute < 59_000 else minute
                entry.start = entry.end = self.headed
        self._extend(lines[position:])
        self.ending = (self.ending + lines[-4:].replace(b"\r", b""))[-2:]

    def _extend(self, piece: bytes) -> None:
        start, self.size = self.size, self.size + len(piece)
        if not (piece and self.session):
            return
        entry = self.entries[self.session]
        if entry.spans and entry.spans[-1][1] == start:
            start = entry.spans.pop()[0]
        entry.spans.append((start, self.size))
        entry.length += len(piece)
        entry.crc = crc32(piece, entry.crc)
        if times := _TIME.findall(piece):
            for at in filter(None, (milliseconds(min(times).decode()), milliseconds(max(times).decode()))):
                entry.start, entry.end = min(entry.start or at, at), max(entry.end, at)
