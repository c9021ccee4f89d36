"""A project's history and ledger, open for reading and appending.

Everything else that changes them has a module of its own: `reloading` after changes from outside, `lost_turns` for
`restore`, `origin` for `adopt`, `erasing` for `forget`, and `merging` for exports.
"""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from recall_shim.checkouts import Checkout
from recall_shim.shared import Stamp
from recalld import clock
from recalld.errors import DaemonError, RetryLater
from recalld.events import Event
from recalld.history import legacy, render
from recalld.history.catalog import Catalog, Revision
from recalld.history.ledger import FORMAT, Append, Checkpoint, Header, Ledger, Line
from recalld.stamps import inode_of, size_of
from recalld.storage import packagers
from recalld.storage.context_file import set_context_aside
from recalld.storage.folder import CHUNK
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER, Journal
from recalld.storage.mirror import Mirror
from recalld.storage.output_dirs import ORIGINAL_OFFSETS, OutputDirs
from recalld.storage.state_dir import StateDir

MAX_HISTORY = 4 << 30


class _OnDisk(NamedTuple):
    """What we last saw on disk. If a field differs, someone else has changed the files and we must read them again."""

    history: Stamp
    ledger: Stamp
    folder: Path
    has_gitignore: bool
    has_mirror: bool
    lost_ledger: Stamp


class HistoryStore:
    """Reads one project's sessions, and appends to its history and ledger together.

    It starts empty, so call `Reloader.catch_up` before each use. No file is created before there is something to keep.
    """

    def __init__(
        self, main: Checkout, state: StateDir, dirs: OutputDirs, on_rewrite: Callable[[], None] = lambda: None
    ) -> None:
        """`on_rewrite` is called whenever the history changes in any other way than by an append."""
        self.main, self.state, self.dirs, self._on_rewrite = main, state, dirs, on_rewrite
        self.root, self.name = str(main.root), main.root.name
        self.ledger, self.catalog = Ledger(), Catalog()
        self.exists = False  # Whether the project has a ledger file. If not, `ledger` is the one in `state.lost`.
        self.mirror = Mirror(main, state)
        self._seen: _OnDisk | None = None
        self._ignore_lines = packagers.IgnoreLines(main)

    # Reading.

    @property
    def file(self) -> HistoryFile:
        return HistoryFile(self.dirs.own, catalog=self.catalog, foreign=self.state.record.foreign)

    def events(self, session: str, revision: Revision | None = None) -> list[Event]:
        """Return the session's events; with a `revision`, those that it had then."""
        return self.file.events(session, self.root, revision)

    def text(self, session: str) -> bytes:
        return self.file.text(session)

    def edited(self, session: str) -> bool:
        """Tell whether the session has been changed or deleted since Recall last appended to it."""
        checksums, extents = self.ledger.checksums, self.catalog.extents
        names = checksums.keys() & legacy.names_of(session)
        return any(checksums[name] != (extents[name].crc if name in extents else 0) for name in names)

    # Noticing other programs' changes.

    @property
    def is_current(self) -> bool:
        """Whether the files are as this object last read or wrote them."""
        return self._on_disk() == self._seen

    def mark_stale(self) -> None:
        """Have the files read again before the next use. Call it after an error."""
        self._seen = None

    def expect_unchanged(self) -> None:
        """Raise RetryLater if another program has changed or deleted the files."""
        self.expect(self.is_current)

    def expect(self, unchanged: bool) -> None:
        """Raise RetryLater unless the caller's own test has found the files `unchanged`."""
        if not unchanged:
            raise RetryLater(f"{self.dirs.own.path / HISTORY} changed while it was written; try again")

    def switch_to(self, history: HistoryFile, *, rewritten: bool = True) -> None:
        """Take a history that was just read or rewritten as the current one, and mirror it."""
        if rewritten:
            self._on_rewrite()
        self.catalog = history.catalog
        self.state.record.unadopted, self.state.record.gone = self._has_unadopted(), False
        if not self.state.restorable:
            self.state.record.lost_at = 0
        if self.exists:
            if not self.dirs.has_gitignore:
                # Someone may be deleting the folder, and a new file in it would make that fail.
                self.expect(history.stamp == self.file.stamp and bool(self.dirs.own.stamp(LEDGER)))
                self.dirs.prepare()
            self.mirror.update(history, self.ledger)
        elif self.state.folder.names():
            self.state.save()
        self._seen = self._on_disk()._replace(history=history.stamp)

    # Writing.

    def create(self, *, history: bool = False) -> None:
        """Make the ledger, and with `history` that file too, unless they exist."""
        if self.exists and (self.catalog.size or not history):
            return
        if not self.exists:
            set_context_aside(self.dirs.own)
            self.start_ledger(self.catalog)
        if history:
            title = render.title(self.name).encode()
            self.dirs.own.replace(HISTORY, [title], unless_changed=self._seen and self._seen.history)
            self.catalog.feed(title)
        self.mirror.update(self.file, self.ledger)
        self._seen = self._on_disk()
        self.update_ignore_files()

    def start_ledger(self, catalog: Catalog) -> None:
        """Give the ledger a new id and write it, for the history that `catalog` describes, which may be empty.

        If an earlier ledger has vanished, the new one keeps its lines, so that no turn is repeated or pause lost.
        """
        ledger, folder, extents = self.ledger, self.dirs.own, catalog.extents
        self.dirs.prepare()
        folder.make_private(HISTORY)
        ledger.apply(Header(FORMAT, secrets.token_hex(16)))
        if extents:
            ledger.cursors = legacy.cursors_in(folder.read(ORIGINAL_OFFSETS, CHUNK)) | ledger.cursors
        unknown = extents.keys() - ledger.checksums.keys()
        for session in unknown.difference(*map(legacy.names_of, ledger.cursors)):
            # The original plugin wrote no time for an entry, so its sessions may hold anything said up to now.
            ledger.known_until[session] = extents[session].end if extents[session].marker else clock.now()
        for session in unknown:
            ledger.checksums[session] = extents[session].crc
            if extents[session].marker:  # Only its vanished ledger knew whether something was kept out of it.
                ledger.incomplete.add(session)
        self.state.record.ids[ledger.header.project] = not extents.keys() & self.state.record.foreign.keys()
        self.state.save()
        Journal(folder, sync=True).write_ledger(ledger)
        self.exists = True

    def update_ignore_files(self) -> None:
        if self.exists and self._ignore_lines.update(self.dirs, self.state.record):
            self.state.save()

    def record(self, line: Line, events: Sequence[Event] = ()) -> None:
        """Add a line to the ledger and, with a Checkpoint, its events to the history. A crash leaves both or none.

        Raises RetryLater if another program changes the files meanwhile.
        """
        events = self._new_events(line, events) if isinstance(line, Checkpoint) else ()
        self.create(history=bool(events))
        journal, before = Journal(self.dirs.own, sync=True), self._on_disk()
        self.expect(before == self._seen)
        text = self._prepare_append(line, events) if events and isinstance(line, Checkpoint) else b""
        journal.record(line, text)
        after = self.dirs.own.stamp(HISTORY)
        if text:
            self.expect(inode_of(after) == inode_of(before.history) and size_of(after) == self.catalog.size)
            self.mirror.append(HISTORY, text, after)
            journal.confirm()
        self.ledger.apply(line)
        self.mirror.append_line(line, self.dirs.own.stamp(LEDGER), confirmed=bool(text))
        if not self.mirror.is_current:
            self.mirror.update(self.file, self.ledger)
        now = self._on_disk()._replace(history=after if text else before.history)
        ledger_was_replaced = inode_of(now.ledger) != inode_of(before.ledger)
        self._seen = None if ledger_was_replaced else now

    def _new_events(self, checkpoint: Checkpoint, events: Sequence[Event]) -> Sequence[Event]:
        """Drop the events that are forgotten, and those that the history has although the ledger lacks their keys."""
        ledger = self.ledger
        for session in {event.session for event in events}:
            if forgotten := ledger.forgotten_sessions.get(session):
                events = [event for event in events if event.session != session or not forgotten.covers(event.at)]
            extent = self.catalog.extents.get(session)
            # If the session is just as the ledger says, its keys alone keep out what the history has.
            if not extent or (ledger.checksums.get(session) == extent.crc and session not in ledger.incomplete):
                continue
            if any(event.session == session and event.at <= extent.end for event in events):
                if session not in ledger.incomplete:
                    checkpoint.incomplete.append(session)
                events = _without(events, self.events(session))
        return events

    def _prepare_append(self, checkpoint: Checkpoint, events: Sequence[Event]) -> bytes:
        """Return the events' Markdown, and describe it in `checkpoint`. The catalog then counts it as written."""
        catalog, sessions, record = self.catalog, {event.session for event in events}, self.state.record
        if catalog.size > MAX_HISTORY:
            path = self.dirs.own.path / HISTORY
            raise DaemonError(f"{path} is over {MAX_HISTORY >> 30} GB; move older sessions out of it")
        if record.restored or sessions & record.foreign.keys():
            record.restored = None
            for event in events:
                if event.session in record.foreign:
                    record.foreign[event.session].add(event.at)
            self.state.save()
        checkpoint.incomplete += filter(self.edited, sessions)
        gap = "" if catalog.ending.endswith(b"\n") else "\n"
        text = (gap + render.render(events, catalog.marker, catalog.ending == b"\n\n")).encode()
        checkpoint.append = Append(catalog.size, len(text), crc32(text), text[:4], render.comment(events[-1]))
        # The blank line before a new heading belongs to the session above it, whose checksum therefore changes too.
        if catalog.session in self.ledger.checksums and not self.edited(catalog.session):
            sessions.add(catalog.session)
        catalog.feed(text)
        extents = {session: catalog.extents[session] for session in sessions if session in catalog.extents}
        checkpoint.checksums = {session: extent.crc for session, extent in extents.items()}
        checkpoint.ends = {session: extent.end for session, extent in extents.items()}
        return text

    def _has_unadopted(self) -> bool:
        """Tell whether the ledger or the history holds anything from elsewhere that waits for `adopt`."""
        foreign = self.state.record.foreign
        return bool(self.ledger.to_adopt()) or any(
            entry.at not in own for session, own in foreign.items() for entry in self.file.entries(session)
        )

    def _on_disk(self) -> _OnDisk:
        own, has_mirror = self.dirs.own, bool(self.state.folder.stamp("mirror"))
        lost_ledger = self.state.lost.folder.stamp(LEDGER)
        return _OnDisk(
            own.stamp(HISTORY), own.stamp(LEDGER), own.path, self.dirs.has_gitignore, has_mirror, lost_ledger
        )


def _without(events: Sequence[Event], stored: list[Event]) -> list[Event]:
    """Return the events that are not stored yet. If two are alike and only one is stored, the other is returned."""
    unmatched = Counter((event.session, render.comment(event), event.text) for event in stored)
    wanted = []
    for event in events:
        key = event.session, render.comment(event), event.text
        if unmatched[key]:
            unmatched[key] -= 1
        else:
            wanted.append(event)
    return wanted
