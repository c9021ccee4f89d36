"""A project's history and ledger: reading sessions, and appending to both and to their mirror."""

import json
import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from zlib import crc32

import msgspec

from recalld import clock
from recalld.errors import DaemonError, RetryLater
from recalld.events import Event
from recalld.history import legacy, render
from recalld.history.catalog import Catalog
from recalld.history.ledger import FORMAT, Append, Cursor, Header, Ledger, Line, Take
from recalld.history.parse import parse
from recalld.storage.checkout import Checkout
from recalld.storage.folder import CHUNK, Folder, Stamp
from recalld.storage.journal import HISTORY, LEDGER, Journal
from recalld.storage.output_dirs import OutputDirs
from recalld.storage.reconcile import begins_with, clone_stamps, reconcile
from recalld.storage.state_dir import StateDir, joined, merged

MAX_HISTORY = 4 << 30

_CATALOG = "catalog"
_ORIGINAL_OFFSETS = ".capture.json"


class HistoryStore:
    """Call `attach` before each use, and `detach` after an error. Nothing is created before there is something to keep.

    Each set in `listeners` receives the sessions that may have changed. `generation` grows when the files were changed
    from outside and read again.
    """

    def __init__(
        self, main: Checkout, state: StateDir, place: OutputDirs, local_sessions: Callable[[], set[str]] = set
    ) -> None:
        self._changed: set[str] = set()
        self._main, self.state, self.place = main, state, place
        self.ledger, self.catalog = Ledger(), Catalog()
        self.listeners: list[set[str]] = []
        self.held: set[str] | None = None  # While it is a set, it receives them in the listeners' place.
        self.generation = 0
        self.exists = False
        self.differed = False  # At the last reading, the history was not what the mirror held.
        self.moved_from = ""
        self._seen: object = None

    @property
    def journal(self) -> Journal:
        return Journal(self.place.own, sync=True)

    @property
    def dirs(self) -> OutputDirs:
        return self.place

    def take_changed(self) -> set[str]:
        changed, self._changed = self._changed, set()
        return changed

    def adopt(self) -> int:
        return 0

    def attach(self, place: OutputDirs) -> bool:
        self.place = place
        if reread := self._look() != self._seen:
            before = set(self.catalog.entries)
            self._read_again()
            self.generation += 1
            self.tell(before | set(self.catalog.entries))
            self._seen = self._look()
        return reread

    def detach(self) -> None:
        self._seen = None

    def events(self, session: str, mark: str = "") -> list[Event]:
        """With a `mark`, those that the session had then."""
        events = parse(self.text(session)[: int(mark.split()[0]) if mark else None].decode(errors="replace"))
        if not events or self.catalog.entries[session].marker:
            return events
        title = self.place.own.read(HISTORY, 300).partition(b"\n")[0].decode(errors="replace")
        return legacy.placed(events, self.catalog.entries[session].start, str(self._main.root), title)

    def text(self, session: str, skip: int = 0) -> bytes:
        """The session's Markdown, less its first `skip` bytes."""
        if not (entry := self.catalog.entries.get(session)):
            return b""
        pieces, wanted = [], entry.length - skip
        with self.place.own.reading(HISTORY) as file:
            for start, end in reversed(entry.spans):
                if (size := min(end - start, wanted)) <= 0:
                    break
                pieces.append(os.pread(file.fileno(), size, end - size))
                wanted -= size
        return b"".join(reversed(pieces))

    def added(self, session: str, mark: str) -> list[Event] | None:
        """What the session has gained since it had `mark`; None if it was edited instead."""
        entry, (length, crc, marker) = self.catalog.entries[session], mark.split(" ", 2)
        text = self.text(session, int(length))
        if int(length) + len(text) != entry.length or crc32(text, int(crc)) != entry.crc:
            return None
        if not marker or text.lstrip().startswith(b">"):  # More of an entry that was read before.
            return None
        return parse(f"{marker}\n{text.decode(errors='replace')}")

    def edited(self, session: str) -> bool:
        """The original plugin's part of a session goes by its first eight characters."""
        seals, entries = self.ledger.seals, self.catalog.entries
        return any(
            seals[name] != (name in entries and entries[name].crc) for name in seals.keys() & {session, session[:8]}
        )

    def record(self, line: Line, events: Sequence[Event] = ()) -> None:
        """Add a line to the ledger and, with a Take, its events to the history."""
        self.create(history=bool(events))
        text = self._announce(line, events) if events and isinstance(line, Take) else b""
        before = self.place.own.stamp(HISTORY)
        self.journal.record(line, text)
        self.ledger.apply(line)
        after = self.place.own.stamp(HISTORY)
        if (after and after[:2]) != (before and (before[0], self.catalog.size)):
            raise RetryLater(f"{self.place.own.path / HISTORY} changed while it was written; try again")
        try:
            self.state.mirror.record(line, text)
            self.state.mark_copied(self.place.own, HISTORY, LEDGER)
        except FileNotFoundError:  # The state was deleted.
            self._mirror()
        self._seen = self._look()

    def create(self, *, history: bool = False) -> None:
        if self.exists and (self.catalog.size or not history):
            return
        if not self.exists:
            self._start_ledger()
        if history:
            title = render.title(self._main.root.name).encode()
            self.journal.write_history([title])
            self.catalog.feed(title)
        self._mirror()
        self._seen = self._look()

    def restore(self) -> None:
        """Put the vanished history back, before whatever has been written since."""
        lost = self.state.lost
        if not self.state.restorable:
            raise DaemonError("there is nothing to restore: this project's history has not vanished", "not_found")
        self.create()
        self.journal.write_ledger(merged(self.ledger, lost.load()))
        if not begins_with(self.place.own, lost.folder):  # Else a crash came after this step.
            self.journal.write_history(joined(lost.folder, self.place.own))
        self.state.drop_lost()
        self.attach(self.place)

    def save_catalog(self) -> None:
        if self.exists and self._seen == self._look():
            data = msgspec.msgpack.encode((self.place.own.stamp(HISTORY), self.catalog))
            self.state.make(self.state.caches).replace(_CATALOG, [data], sync=False)
            self.state.facts.sessions = self.catalog.sessions
            self.state.save()

    def tell(self, sessions: set[str]) -> None:
        self._changed |= sessions
        for listener in self.listeners if self.held is None else [self.held]:
            listener |= sessions

    def _look(self) -> object:
        return self.place.own.path, self.journal.stamps(), bool(self.state.folder.stamp("mirror")), self.place.ready

    def _announce(self, take: Take, events: Sequence[Event]) -> bytes:
        catalog, sessions = self.catalog, {event.session for event in events}
        if catalog.size > MAX_HISTORY:
            raise DaemonError(
                f"{self.place.own.path / HISTORY} is over {MAX_HISTORY >> 30} GB; move older sessions out of it"
            )
        take.guarded += filter(self.edited, sessions)
        gap = "" if catalog.ending.endswith(b"\n") else "\n"
        text = (gap + render.render(events, catalog.marker, catalog.ending == b"\n\n")).encode()
        take.append = Append(catalog.size, len(text), crc32(text), text[:4], render.comment(events[-1]))
        # The blank line before a new heading still belongs to the session above it.
        if catalog.session in self.ledger.seals and not self.edited(catalog.session):
            sessions.add(catalog.session)
        self.tell(sessions | {catalog.session} - {""})
        catalog.feed(text)
        take.seals = {session: catalog.entries[session].crc for session in sessions if session in catalog.entries}
        return text

    def _read_again(self) -> None:
        self.ledger, self.differed, self.moved_from = reconcile(self._main, self.state, self.place)
        self.exists, self.catalog = bool(self.ledger.header.project), self._scan()
        if not self.exists:
            self.ledger = self.state.lost.load()
            if self.place.own.stamp(HISTORY):
                self._start_ledger()
        if self.exists:
            self.place.prepare()
            self._mirror()

    def _scan(self) -> Catalog:
        own = self.place.own
        if not (now := own.stamp(HISTORY)):
            return Catalog()
        with suppress(ValueError):
            saved = self.state.caches.read(_CATALOG, 256 * CHUNK)
            then, catalog = msgspec.msgpack.decode(saved, type=tuple[Stamp, Catalog])
            if then == now:
                return catalog
        if own.read(HISTORY, 2) in (b"\xff\xfe", b"\xfe\xff"):
            raise DaemonError(f"{own.path / HISTORY} was saved as UTF-16; save it as UTF-8")
        catalog = Catalog()
        for chunk in own.chunks(HISTORY):
            catalog.feed(chunk)
        return catalog

    def _start_ledger(self) -> None:
        """It inherits from a vanished ledger, so that nothing is taken twice and no pause is forgotten."""
        self.place.prepare()
        self.place.own.make_private(HISTORY)
        ledger, entries = self.ledger, self.catalog.entries
        ledger.apply(Header(FORMAT, secrets.token_hex(16)))
        if entries:
            ledger.cursors = _original_cursors(self.place.own) | ledger.cursors
        for session in entries.keys() - ledger.seals.keys() - {name[:8] for name in ledger.cursors}:
            # The original plugin dated a session by its start, and dropped the offsets of old ones.
            ledger.floors[session] = entries[session].end if entries[session].marker else clock.now()
        for session in entries.keys() - ledger.seals.keys():
            ledger.seals[session] = entries[session].crc
            ledger.guarded |= {session} if entries[session].marker else set()  # Its pauses went with its ledger.
        self.journal.write_ledger(ledger)
        self.exists = True

    def _mirror(self) -> None:
        facts = self.state.facts
        facts.project, facts.directory = self.ledger.header.project, str(self.place.own.path)
        facts.repository, facts.sessions = clone_stamps(self._main), self.catalog.sessions
        self.state.save()
        self.state.copy_from(self.journal)


def _original_cursors(folder: Folder) -> dict[str, Cursor]:
    """How far the original plugin had read each transcript."""
    with suppress(ValueError, RecursionError):
        offsets = msgspec.convert(json.loads(folder.read(_ORIGINAL_OFFSETS, CHUNK)), dict[str, int])
        return {session: Cursor(offset) for session, offset in offsets.items() if offset > 0}
    return {}
