"""Follows one transcript file as it grows, shrinks or is replaced."""

import os
import re
import stat
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple
from zlib import crc32

import msgspec
from msgspec.structs import replace

from recalld import clock
from recalld.clients.claude.records import RECORD, decode
from recalld.clients.claude.transcript import Keyed, Keys, Reader
from recalld.errors import DaemonError, explain
from recalld.events import Event, milliseconds
from recalld.history.ledger import Cursor, Ledger
from recalld.privacy.filter import PrivacyFilter
from recalld.text.lines import Lines

Taken = tuple[Keys, Event | None]

MAX_LINE = 128 << 20

_TIME = re.compile(rb'"timestamp": ?"([\w:.+-]{19,35})"')
_READ = 256 << 10
_STEP = 3 << 20  # Bytes between two commits, at which other work on the project can go first.


class Unreadable(DaemonError):
    """The fault is one transcript's. The project's other sessions go on."""


class SessionRef(msgspec.Struct, frozen=True):
    """A transcript, and what the hooks have said about it."""

    path: str
    session: str
    directory: str  # Where the session started.
    entrypoint: str = ""
    since: int = 0  # When it was first heard of.
    answered: bool = False  # A turn has ended, so the file should exist.
    ended: int = 0
    root: str = ""  # Its project and checkout, once found.
    top: str = ""
    shown_to: int = 0  # Its size when the session was resumed. What was there is judged by its times alone.
    hidden_to: int = 0  # Its size when a hook last fired during a pause.
    pauses: tuple[tuple[int, int], ...] = ()  # Seen by the shim while no daemon ran.


class Batch(NamedTuple):
    taken: list[Taken]
    cursor: Cursor | None  # None while going over what the ledger has already, whose events must not be stored.
    more: bool


class JsonlReader:
    """A reader needs all that came before (open calls, tasks, private words), and the ledger may hold none of it.

    So a new JsonlReader whose file has grown goes over it from the start, and passes on only what lies past the cursor.
    """

    def __init__(self, source: SessionRef, top: str, ledger: Ledger, clean: Callable[[str], str]) -> None:
        self._source, self._top, self._ledger, self._clean = source, top, ledger, clean
        self.position = 0
        self.reader: Reader | None = None
        self.fresh = False  # The ledger knew nothing of this file.
        self.known = Cursor()  # How far the ledger had got when the reader started.
        self.tasks: set[str] = set()  # Ids of those that have been in the history.
        self._lines = Lines(MAX_LINE)
        self._anchor = self._spared = self._redated = 0
        self._read_at = source.since
        self.screen = PrivacyFilter(clean)
        self._hiding = self._finished = False

    @property
    def skipped(self) -> Counter[str]:
        stump = Counter({"unfinished": 1} if self._lines.unfinished else {})
        return self.reader.skipped + stump if self.reader else Counter()

    def read(self, source: SessionRef, hide_from: int | None, finish_before: int) -> Batch | None:
        """The next step; None if there is nothing new. A session with no record since `finish_before` is over.

        Bytes from `hide_from` on may be from a pause, and are hidden unless their times show otherwise.
        """
        self._source = source
        try:
            with open(source.path, "rb", buffering=0, opener=_without_waiting) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):
                    raise Unreadable(f"{source.path} is not a transcript file")
                return self._read(file.fileno(), status.st_size, hide_from, finish_before)
        except FileNotFoundError:  # The client makes it with the first prompt, or never.
            return None
        except OSError as error:
            self.reader, error.filename = None, source.path
            raise Unreadable(str(explain(error))) from None

    def _read(self, descriptor: int, size: int, hide_from: int | None, finish_before: int) -> Batch | None:
        if not self.reader or size < self.position or _anchor(descriptor, self.position) != self._anchor:
            cursor = self._ledger.cursors.get(self._source.session, Cursor())
            valid = cursor.offset <= size and cursor.anchor in (None, _anchor(descriptor, cursor.offset))
            if valid and cursor.offset == size and cursor.anchor is not None and (cursor.finished or not finish_before):
                self.reader, self.position = None, size
                return None
            self.known = Cursor(cursor.offset, _anchor(descriptor, cursor.offset)) if valid else Cursor(0, 0)
            self.reader = self._start()
        reader, old = self.reader, self.position < self.known.offset
        source = self._source
        paused = hide_from is not None and self.position >= hide_from
        self._hiding = not old and (paused or source.shown_to <= self.position < source.hidden_to)
        self._spared = self._began(descriptor, size if paused else source.hidden_to) if self._hiding else 0
        bounds = (self.known.offset, source.shown_to, source.hidden_to, size, self.position + _STEP)
        start, end = self.position, min(bound for bound in bounds if bound > self.position)
        taken = self._feed(reader, descriptor, min(end, size))
        self._anchor = _anchor(descriptor, self.position)
        if old or start < self.position < size:
            return Batch(self._admit(taken), None if old else self._cursor(descriptor), self.position > start)
        self._finished &= self.position == start
        if self._lines.rest.endswith(b"}") and _whole(self._lines.rest):  # Only its newline is missing.
            taken += [item for line in self._lines.feed(b"\n") if line for item in reader.feed(line)]
        if reader.at < finish_before and not self._finished:
            taken += reader.finish()
            self._finished = True
        batch, self._read_at = Batch(self._admit(taken), self._cursor(descriptor), False), clock.now()
        return batch

    def _start(self) -> Reader:
        self.position, self.fresh = 0, not self.known.offset
        self._lines, self._finished = Lines(MAX_LINE), False
        session, entrypoint = self._source.session, self._source.entrypoint
        self.screen = PrivacyFilter(self._clean)
        return Reader(session, self._top, entrypoint)

    def _admit(self, keyed: list[Keyed]) -> list[Taken]:
        now, taken = clock.now(), []
        for keys, event in keyed:
            paused = False
            if not 0 < event.at <= now + 300_000:
                self._redated = max(self._redated + 1, now)
                event = replace(event, at=self._redated, redated=bool(event.at))
                paused = event.redated and any(start > self._read_at for start in self._ledger.pauses)
            taken.append((keys, self.screen.admit(event, paused=paused or self._paused(event.at))))
        return taken

    def _began(self, descriptor: int, end: int) -> int:
        """If the last record before `end` is dated within a pause, the times can be trusted: when that pause began."""
        times = _TIME.findall(os.pread(descriptor, min(end, _READ), max(end - _READ, 0)))
        last = milliseconds(times[-1].decode()) if times else 0
        starts = [pause.start for pause in self._ledger.pauses.values() if pause.start <= last <= (pause.end or last)]
        return min(starts) - 1000 if starts else 0  # A time may be rounded down to the second.

    def _paused(self, at: int) -> bool:
        return (self._hiding and at >= self._spared) or self._ledger.paused_at(at)

    def _feed(self, reader: Reader, descriptor: int, end: int) -> list[Keyed]:
        taken = []
        while self.position < end and (chunk := os.pread(descriptor, min(_READ, end - self.position), self.position)):
            self.position += len(chunk)
            for line in self._lines.feed(chunk):
                if line is None:
                    reader.skipped["oversized"] += 1
                else:
                    taken += reader.feed(line)
        return taken

    def _cursor(self, descriptor: int) -> Cursor:
        offset = self.position - self._lines.unfinished
        return Cursor(offset, _anchor(descriptor, offset), self._finished)


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _anchor(descriptor: int, offset: int) -> int:
    """Recognises the file up to `offset` by how that part begins and ends."""
    size = min(offset, 4096)
    return crc32(os.pread(descriptor, size, offset - size), crc32(os.pread(descriptor, size, 0)))


def _whole(line: bytearray) -> bool:
    try:
        decode(RECORD, line)
    except ValueError:
        return False
    return True
