"""A project's history and ledger: reading sessions, and changing both together with their mirror."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from recall_shim.shared import Stamp
from recalld.errors import DaemonError, RetryLater
from recalld.events import NOTES, Event
from recalld.history import legacy, render
from recalld.history.catalog import Catalog
from recalld.history.erase import Erasure
from recalld.history.ledger import Append, Forget, ForgetSession, Ledger, Line, Pause, Take, encode
from recalld.storage import derived_file, erasing, origin, packagers, reconcile
from recalld.storage.checkout import Checkout
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER, Journal
from recalld.storage.output_dirs import OutputDirs
from recalld.storage.state_dir import StateDir

MAX_HISTORY = 4 << 30


class _Files(NamedTuple):
    """All whose change calls for reading the files again."""

    history: Stamp
    ledger: Stamp
    folder: Path
    ready: bool
    has_mirror: bool
    lost_ledger: Stamp


class HistoryStore:
    """Reads and changes one project's history and ledger, and keeps their mirror up to date.

    Call `attach` before each use, and `detach` after an error. Nothing is created before there is something to keep.
    `local_sessions` gives the ids of the sessions that this machine's agents hold for the project.
    """

    def __init__(
        self, main: Checkout, state: StateDir, dirs: OutputDirs, local_sessions: Callable[[], set[str]] = set
    ) -> None:
        self._main, self.state, self.dirs, self._local_sessions = main, state, dirs, local_sessions
        self.root, self.name = str(main.root), main.root.name
        self.ledger, self.catalog = Ledger(), Catalog()
        self.exists = False
        self.differed = False  # When last read, the history had been changed from outside.
        self.moved_from = ""
        self._changed: set[str] = set()
        self._vanished = reconcile.VanishedFiles()
        self._mirrored = False  # The mirror is up to date, so it can be appended to.
        self._seen: _Files | None = None
        self._ignore_lines = packagers.IgnoreLines(main)

    @property
    def file(self) -> HistoryFile:
        return HistoryFile(self.dirs.own, catalog=self.catalog)

    def attach(self, dirs: OutputDirs) -> bool:
        """Catch up with changes made from outside, and say whether the files had to be read again.

        Raises RetryLater while another program seems to be writing them.
        """
        self.dirs = dirs
        if reread := self._look() != self._seen:
            self._vanished.wait(self.state, dirs)
            reconcile.await_git(self._main, self.state, dirs)
            self._read_again()
        if self.ledger.forgotten or self.ledger.forgotten_sessions:
            erasing.erase_from_new_files(dirs, self.state, Erasure(self.ledger.forgets()))
        self._ignore_in_packagers()
        return reread

    def detach(self) -> None:
        self._seen = None

    def expect_unchanged(self) -> None:
        """Raise RetryLater if another program has changed or deleted the files since `attach`."""
        self._expect(self._look() == self._seen)

    def take_changed(self) -> set[str]:
        """Return the sessions that may have changed since the last call."""
        changed, self._changed = self._changed, set()
        return changed

    def events(self, session: str, revision: str = "") -> list[Event]:
        """Return the session's events; with a `revision`, those that it had then."""
        return self.file.events(session, self.root, revision)

    def text(self, session: str) -> bytes:
        return self.file.text(session)

    def added(self, session: str, revision: str) -> list[Event] | None:
        """Return the events that the session has gained since `revision`; None if it changed in another way."""
        return self.file.added(session, revision)

    def edited(self, session: str) -> bool:
        """Tell whether the session is no longer as Recall left it."""
        seals, extents = self.ledger.seals, self.catalog.entries
        return any(
            seals[name] != (name in extents and extents[name].crc) for name in seals.keys() & legacy.names_of(session)
        )

    def record(self, line: Line, events: Sequence[Event] = ()) -> None:
        """Add a line to the ledger and, with a Take, its events to the history. A crash leaves both or neither."""
        events = self._wanted(line, events) if isinstance(line, Take) else ()
        self.create(history=bool(events))
        journal, before = Journal(self.dirs.own, sync=True), self._look()
        self._expect(before == self._seen)
        text = self._announce(line, events) if events and isinstance(line, Take) else b""
        journal.record(line, text)
        after = self.dirs.own.stamp(HISTORY)
        if text:
            self._expect(after[:2] == (before.history[0], self.catalog.size))
            self._append_to_mirror(lambda: self.state.mirror_text(text, after))
            journal.confirm()
        self.ledger.apply(line)
        self._append_to_mirror(lambda: self.state.mirror_line(line, bool(text), self.dirs.own.stamp(LEDGER)))
        if not self._mirrored:
            self._mirror(self.file)
        now = self._look()._replace(history=after if text else before.history)
        self._seen = now if now.ledger[:1] == before.ledger[:1] else None  # Else someone has replaced the ledger.

    def create(self, *, history: bool = False) -> None:
        """Make the ledger, and with `history` that file too, unless they exist."""
        if self.exists and (self.catalog.size or not history):
            return
        if not self.exists:
            origin.set_context_aside(self.dirs.own)
            reconcile.start_ledger(self.state, self.dirs, self.ledger, self.catalog)
            self.exists = True
        if history:
            title = render.title(self.name).encode()
            self.dirs.own.replace(HISTORY, [title], unless_changed=self._seen and self._seen.history)
            self.catalog.feed(title)
        self._mirror(self.file)
        self._seen = self._look()
        self._ignore_in_packagers()

    def restore(self) -> None:
        """Merge the lost turns back into the history. Raises DaemonError if there are none."""
        if not self.state.restorable:
            raise DaemonError("there is nothing to restore: this project's history has lost no turns", "not_found")
        self.create()
        lost = HistoryFile(self.state.lost.folder)
        self.state.record.restored = lost.last_entry()
        self.state.save()
        self.file.merge(lost)
        self._read_again()

    def merge(self, sessions: HistoryFile, takes: Sequence[Take], last: tuple[str, bytes] | None) -> None:
        """Put these sessions into the history in place of its versions, then record what was taken with them.

        `last` is the entry that was added last. If anything interrupts it, no turn is lost or taken twice.
        """
        history, names, record = self.file, sessions.catalog.entries, self.state.record
        self._expect(self._seen is not None and history.stamp == self._seen.history)
        if names:
            # With a seal, a new session is the user's own after a crash. While the seal is wrong, `_wanted`
            # compares new events with the history, which stands in for the keys.
            unsealed = dict.fromkeys(names.keys() - self.ledger.seals.keys(), 0)
            self.record(Take(seals=unsealed, guarded=sorted(filter(self.edited, names))))
            record.restored = last
            self.state.save()
            history.merge(sessions, replacing=True)
            self.state.prune_lost(history)
        self._use(history)
        for take in takes:
            self.record(take)
        if extents := {name: extent for name, extent in self.catalog.entries.items() if name in names}:
            seals = {name: extent.crc for name, extent in extents.items()}
            self.record(Take(seals=seals, ends={name: extent.end for name, extent in extents.items()}))

    def adopt(self) -> int:
        """Make all that the history and the ledger hold the user's own, and return how many sessions were not."""
        waiting = self.ledger.to_adopt()
        for line in waiting:  # A pause's marker file was removed, which must not end it.
            self.record(Pause(line.start, line.end) if isinstance(line, Pause) else line)
        record = self.state.record
        adopted = record.foreign.keys() & self.catalog.entries.keys()
        record.foreign = {session: own for session, own in record.foreign.items() if session not in adopted}
        record.ids[self.ledger.header.project] = True
        self._flag_foreign()
        self.state.save()
        self._changed |= adopted
        if waiting:
            self.detach()  # The next `attach` erases what is now forgotten.
        return len(adopted - {NOTES})

    def forget(
        self,
        lines: Sequence[Forget | ForgetSession],
        erasure: Erasure,
        sessions: Collection[str],
        purge_caches: Callable[[], None],
    ) -> None:
        """Record `lines`, then erase from these `sessions` of the history, and from all other files.

        If anything interrupts it once the lines are recorded, the next `attach` finishes the work.
        """
        if self.exists or any(isinstance(line, Forget) for line in lines):
            self.create()
            self.dirs.own.append(LEDGER, b"".join(map(encode, lines)), sync=True)
        for line in lines:
            self.ledger.apply(line)
        if not self.exists:
            self.state.keep_ledger(self.ledger)
        history = self.file
        history.edit(erasure.apply, sessions)
        self._erase_copies(history, erasure)
        self._use(history)
        purge_caches()
        self.state.record.erased = self.ledger.forgets_digest()
        self.state.save()

    def _look(self) -> _Files:
        own, has_mirror = self.dirs.own, bool(self.state.folder.stamp("mirror"))
        lost_ledger = self.state.lost.folder.stamp(LEDGER)
        return _Files(own.stamp(HISTORY), own.stamp(LEDGER), own.path, self.dirs.ready, has_mirror, lost_ledger)

    def _expect(self, unchanged: bool) -> None:
        if not unchanged:
            raise RetryLater(f"{self.dirs.own.path / HISTORY} changed while it was written; try again")

    def _wanted(self, take: Take, events: Sequence[Event]) -> Sequence[Event]:
        """Drop the events that are forgotten, and those that the history has although a cut ledger lacks them."""
        ledger, extents = self.ledger, self.catalog.entries
        for session in {event.session for event in events}:
            if forgotten := ledger.forgotten_sessions.get(session):
                events = [event for event in events if event.session != session or not forgotten.covers(event.at)]
            extent = extents.get(session)
            if not extent or (ledger.seals.get(session) == extent.crc and session not in ledger.guarded):
                continue
            if any(event.session == session and event.at <= extent.end for event in events):
                take.guarded += [session] * (session not in ledger.guarded)
                events = _without(events, self.events(session))
        return events

    def _announce(self, take: Take, events: Sequence[Event]) -> bytes:
        """Render the events, describe the append in `take`, and bring the catalog and the record ahead to it."""
        catalog, sessions, record = self.catalog, {event.session for event in events}, self.state.record
        if catalog.size > MAX_HISTORY:
            raise DaemonError(
                f"{self.dirs.own.path / HISTORY} is over {MAX_HISTORY >> 30} GB; move older sessions out of it"
            )
        if record.restored or sessions & record.foreign.keys():
            record.restored = None
            for event in events:
                record.foreign.get(event.session, set()).add(event.at)
            self.state.save()
        take.guarded += filter(self.edited, sessions)
        gap = "" if catalog.ending.endswith(b"\n") else "\n"
        text = (gap + render.render(events, catalog.marker, catalog.ending == b"\n\n")).encode()
        take.append = Append(catalog.size, len(text), crc32(text), text[:4], render.comment(events[-1]))
        # The blank line before a new heading still belongs to the session above it.
        if catalog.session in self.ledger.seals and not self.edited(catalog.session):
            sessions.add(catalog.session)
        self._changed |= sessions | {catalog.session} - {""}
        catalog.feed(text)
        if sessions & record.foreign.keys():
            self._flag_foreign()
        take.seals = {session: catalog.entries[session].crc for session in sessions if session in catalog.entries}
        take.ends = {session: catalog.entries[session].end for session in take.seals}
        return text

    def _read_again(self) -> None:
        """Bring the files, the state and this object into line. Safe to interrupt at any point."""
        state = self.state
        state.remove_half_written()
        state.migrate()
        self.differed = not state.mirrors(HISTORY, self.dirs.own.stamp(HISTORY))
        self.ledger, self.moved_from = reconcile.open_ledger(self._main, state, self.dirs, self._local_sessions)
        self.exists, history = bool(self.ledger.header.project), self._open_history()
        reconcile.await_git(self._main, state, self.dirs)
        suspect: set[str] = set()  # Sessions in which something forgotten may have come back.
        if not state.mirrors(HISTORY, history.stamp) or self.ledger.header.project not in ("", *state.record.ids):
            mirrored = HistoryFile(state.mirror.folder)
            suspect = {"", *history.differing(mirrored)}
            origin.mark_foreign(state, history, mirrored, self.ledger, self._local_sessions)
            erasing.delete_caches(state)
            erasing.erase_deleted(self.dirs, state, history, mirrored)
            reconcile.keep_lost_turns(state, history, mirrored, self.ledger)
        if not self.exists:
            self.ledger = state.lost.load()
            if history.stamp:
                self._expect(history.stamp == self.file.stamp)
                reconcile.start_ledger(state, self.dirs, self.ledger, history.catalog)
                self.exists = True
        forgets = self.ledger.forgets()
        unfinished, erasure = state.record.erased != self.ledger.forgets_digest(), Erasure(forgets)
        if forgets and (history.edit(erasure.apply, None if unfinished else suspect) or unfinished):
            self._erase_copies(history, erasure)
            self.differed = True
        state.record.erased = self.ledger.forgets_digest()
        self._use(history)

    def _open_history(self) -> HistoryFile:
        own = self.dirs.own
        stamp = own.stamp(HISTORY)
        if catalog := derived_file.saved_catalog(self.state, stamp):
            history = HistoryFile(own, catalog=catalog)
            if history.stamp == stamp:
                return history
        if own.read(HISTORY, 2) in (b"\xff\xfe", b"\xfe\xff"):
            raise DaemonError(f"{own.path / HISTORY} was saved as UTF-16; save it as UTF-8")
        return HistoryFile(own)

    def _use(self, history: HistoryFile) -> None:
        """Take `history` as the current one, and mirror it."""
        self._changed.update(self.catalog.entries, history.catalog.entries)
        self.catalog = history.catalog
        self._flag_foreign()
        self.state.record.gone = False
        self.state.record.lost_at *= self.state.restorable
        if self.exists:
            if not self.dirs.ready:  # The folder may be being deleted, which a new file would stop.
                self._expect(history.stamp == self.file.stamp and bool(self.dirs.own.stamp(LEDGER)))
                self.dirs.prepare()
            self._mirror(history)
        elif self.state.folder.names():
            self.state.save()
        self._seen = self._look()._replace(history=history.stamp)

    def _erase_copies(self, history: HistoryFile, erasure: Erasure) -> None:
        """Erase from every other file, once `history` is clean."""
        if self.exists:
            self._mirror(history)
            if not self._mirrored:  # There is no room for a clean copy.
                self.state.mirror.folder.remove(HISTORY)
        erasing.erase_forgotten(self.dirs, self.state, erasure)

    def _flag_foreign(self) -> None:
        record = self.state.record
        for session, extent in self.catalog.entries.items():
            extent.own = record.foreign.get(session)
        record.unadopted = bool(self.ledger.to_adopt()) or any(
            entry.at not in own for session, own in record.foreign.items() for entry in self.file.entries(session)
        )

    def _ignore_in_packagers(self) -> None:
        if self.exists and self._ignore_lines.update(self.dirs, self.state.record):
            self.state.save()

    def _mirror(self, history: HistoryFile) -> None:
        """Copy what the mirror lacks. If the state's disk is full, that waits for the next append."""
        state, record = self.state, self.state.record
        record.project, record.directory = self.ledger.header.project, str(self.dirs.own.path)
        record.repository, record.sessions = reconcile.clone_stamps(self._main), history.catalog.sessions
        record.ids.setdefault(record.project, False)
        state.save()
        if not state.full:
            with state.unless_full():
                state.copy_from(history)
        self._mirrored = not state.full
        if self._mirrored:
            state.lost.folder.remove(LEDGER)  # The project's own ledger now holds all that it did.
            state.save()

    def _append_to_mirror(self, append: Callable[[], None]) -> None:
        if self._mirrored:
            self._mirrored = False
            with suppress(FileNotFoundError), self.state.unless_full():  # The state may have been deleted.
                append()
                self._mirrored = True


def _without(events: Sequence[Event], stored: list[Event]) -> list[Event]:
    """Return the events less one for each stored event of the same session, comment and text."""
    left = Counter((event.session, render.comment(event), event.text) for event in stored)
    wanted = []
    for event in events:
        left[key := (event.session, render.comment(event), event.text)] -= 1
        if left[key] < 0:
            wanted.append(event)
    return wanted
