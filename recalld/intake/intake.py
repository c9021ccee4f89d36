"""Moves what is new in an agent's session into the history, exactly once."""

import os
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import compress
from pathlib import Path

from msgspec.structs import replace

from recalld.clients.adapter import Batch, SessionRef, Unreadable
from recalld.clients.read_ahead import ReadBatch, Reading
from recalld.clients.registry import adapter_for
from recalld.events import Event
from recalld.history import legacy
from recalld.history.ledger import Checkpoint, Ledger, Pause
from recalld.history.memos import with_memos_counted
from recalld.intake import pausing
from recalld.intake.feed import Filtered, SessionFeed, finish_before
from recalld.intake.off import OffRecords
from recalld.privacy.session_filter import SessionFilter
from recalld.storage.history_store import HistoryStore


class Intake:
    """Reads one project's sessions through their feeds, and appends the new events to the history.

    After any error except Unreadable, a feed may have read events that were not stored. Do not use this object again.
    """

    def __init__(
        self,
        store: HistoryStore,
        clean: Callable[[str], str],
        latest: Callable[[SessionRef], SessionRef] = lambda ref: ref,
        branch: Callable[[str], str] = str,
        memos_are_on: Callable[[], bool] = lambda: False,
    ) -> None:
        """`clean` removes secrets from a text, and `branch` returns the name under which a branch is stored.

        `latest` returns the newest version of a session's ref, since a hook may change it while the session is read.
        """
        self._branch, self._memos_are_on = branch, memos_are_on
        self._store, self._clean, self._latest, self._ledger = store, clean, latest, store.ledger
        self._off = OffRecords(store.state.home)
        self._feeds: dict[str, SessionFeed] = {}
        self._ahead: dict[str, SessionFeed] = {}  # The feed for the session that a child is reading.
        self.events = 0  # How many have been stored so far.

    @property
    def reading(self) -> bool:
        """Whether it has begun to read a session that is not yet released."""
        return any(feed.has_read for feed in self._feeds.values())

    @property
    def skipped(self) -> Counter[str]:
        """The records that could not be used, by reason, in sessions that are not yet released."""
        return sum((feed.reader.skipped for feed in self._feeds.values()), Counter())

    @property
    def filters(self) -> dict[str, SessionFilter]:
        """The privacy filter of each open session."""
        return {session: feed.privacy for session, feed in self._feeds.items()}

    def refuses_wraps(self, session: str) -> bool:
        """Whether it is known, from what has been read of a session, that a wrap in it would not be stored."""
        return session in self._feeds and self._feeds[session].refuses_wraps(session)

    def relearn(self, ref: SessionRef, top: Path) -> None:
        """Have an open session's filter learn again what is private in it, if a restart has lost that.

        It would otherwise do so only when the session next grows.
        """
        feed = self._feeds[ref.session] = self._feeds.get(ref.session) or self._new_feed(ref, str(top))
        if feed.has_read:
            return
        feed.privacy = SessionFilter(self._clean)
        with suppress(Unreadable):
            for batch in adapter_for(ref.client).read_whole(ref, str(top), 0):
                for entry in batch.entries:
                    feed.privacy.admit(entry.event, paused=self._ledger.paused_at(entry.event.at))

    def hidden_times(self, folders: Collection[Path]) -> list[tuple[int, int]]:
        """Return the start and end of each of the project's private, paused and capture-off turns."""
        with suppress(OSError):  # On a full disk, those that are on record must do.
            self._off.apply_pending_notes(folders)
        return self._off.times.of_project(folders, self._store.state.record.ids)

    def position(self, ref: SessionRef) -> int:
        """Return how far a session has been read, on the scale of `PastSession.size`."""
        return feed.reader.position if (feed := self._feeds.get(ref.session)) else 0

    def step(self, ref: SessionRef, top: Path, *, capture: bool, past: bool = False) -> bool:
        """Take one batch, and return whether more is waiting. Raises Unreadable.

        Paths are stored relative to `top`. A `past` session is one that is being imported, and sends no hooks.
        """
        self._follow_ledger()
        if not (capture or self._store.exists):
            return False
        feed = self._feeds.get(ref.session)
        if not (feed and feed.has_read):
            self._off.apply_pending_notes()
        self._record_pauses(ref)
        feed = self._feeds[ref.session] = feed or self._new_feed(ref, str(top))
        if not (batch := feed.reader.read(ref, finish_before(ref, past))):
            return False
        self._filter_and_commit(ref, feed, batch, capture=capture, past=past)
        return batch.more

    def read_again(self, ref: SessionRef, top: Path) -> list[Event]:
        """Return all of a past session's events that pass the privacy filter, and store none. Raises Unreadable."""
        feed, events = SessionFeed(ref, str(top), Ledger(), self._off, self._clean), []
        for batch in adapter_for(ref.client).read_whole(ref, str(top), finish_before(ref, past=True)):
            events += [event for event in feed.filter(ref, batch, capture=True, past=True).events if event]
        return self._with_stored_branches(events)

    def size_if_unread(self, ref: SessionRef) -> int:
        """Return a session's size if none of it has been taken, else 0.

        Only such a session is worth reading in a child process. One that is under way has its reader in this process.
        """
        return 0 if ref.session in self._store.ledger.cursors else adapter_for(ref.client).size(ref)

    def plan(self, ref: SessionRef, top: Path, *, past: bool = False) -> Reading:
        """Return what `read_ahead` needs to read a session in place of `step`."""
        return Reading(ref, str(top), self._store.ledger.cursors.get(ref.session), finish_before(ref, past), past)

    def take(self, read: ReadBatch) -> bool:
        """Take a batch from `read_ahead`, with capture on; return whether its session is now read to the end.

        If `step` has read some of the session since `plan`, the child's batches would repeat that, and are ignored. So
        call `step` afterwards for every session that did not reach its end.
        """
        self._follow_ledger()
        reading, ref = read.reading, read.reading.ref
        if read.batch.first:
            self._off.apply_pending_notes()
            unchanged = reading.after == self._ledger.cursors.get(ref.session)
            self._ahead = {ref.session: self._new_feed(ref, reading.top)} if unchanged else {}
        if not (feed := self._ahead.get(ref.session)):
            return False
        self._filter_and_commit(ref, feed, read.batch, capture=True, past=reading.past)
        if not read.batch.more:
            self._ahead = {}
            self._feeds.pop(ref.session, None)  # It is behind the new cursor.
        return not read.batch.more

    def release(self, ref: SessionRef) -> Counter[str]:
        """Stop following a session, and return what was skipped in it."""
        feed = self._feeds.pop(ref.session, None)
        return feed.reader.skipped if feed else Counter()

    def _follow_ledger(self) -> None:
        """Drop the feeds if the ledger was read again from disk, since it may lack what they have read."""
        if self._ledger is not self._store.ledger:
            self._ledger, self._feeds, self._ahead = self._store.ledger, {}, {}

    def _record_pauses(self, ref: SessionRef) -> None:
        for start, end in ref.pauses:
            if start not in self._ledger.pauses:
                self._store.record(Pause(start, end, marker=True))

    def _new_feed(self, ref: SessionRef, top: str) -> SessionFeed:
        feed = SessionFeed(ref, top, self._ledger, self._off, self._clean)
        if not Path(ref.directory).is_relative_to(self._store.root):
            feed.other_pauses = pausing.pauses_in(self._store.state.home, ref.directory, self._ledger.header.project)
        return feed

    def _filter_and_commit(
        self, ref: SessionRef, feed: SessionFeed, batch: Batch, *, capture: bool, past: bool
    ) -> None:
        """Filter a batch and store it. The pauses are looked up only now, since one may have begun during the read."""
        pausing.follow_marker(self._store)
        ref = self._latest(ref)  # A hook may have seen a marker that is gone by now.
        self._record_pauses(ref)
        filtered = feed.filter(ref, batch, capture=capture, past=past)
        if self._memos_are_on() and not past:  # Nobody asked for memos before Recall followed the session.
            for number, (entry, event) in enumerate(zip(batch.entries, filtered.events, strict=True)):
                if event and entry.position >= ref.joined_at and event.at >= ref.forked_at:
                    filtered.events[number] = with_memos_counted(event)
        self._commit(ref, feed, filtered)

    def _commit(self, ref: SessionRef, feed: SessionFeed, batch: Filtered) -> None:
        """Record the batch's new keys and cursor in the ledger, and its new events in the history."""
        if feed.is_new_to_ledger:
            self._learn_original_keys(ref)
        ledger, name = self._store.ledger, ref.session
        all_keys = batch.keys + batch.originals
        known = set(compress(all_keys, ledger.has_keys(all_keys)))
        # A new session whose first record has been read before is a fork of another.
        is_fork = feed.is_new_to_ledger and not known.isdisjoint(batch.keys[:1] + batch.originals[:1])
        if batch.keys:
            feed.is_new_to_ledger = False
        new = _new_records(feed, batch, known)
        # A fork has seen all that its parent saw, including what was later taken out of the parent's history.
        incomplete = name in ledger.incomplete or is_fork or feed.privacy.withheld
        events = self._allowed([event for event in new.values() if event], feed, incomplete)
        events = self._with_stored_branches(events)
        feed.tasks |= _task_ids(events)
        checkpoint = Checkpoint(keys=b"".join(new))
        if incomplete and name not in ledger.incomplete:
            checkpoint.incomplete.append(name)
        has_had_records = batch.keys or name in ledger.cursors
        if batch.cursor is not None and batch.cursor != ledger.cursors.get(name) and has_had_records:
            checkpoint.cursors[name] = batch.cursor
        # A project's folder is made only for events, or to continue a ledger that an accident has left in the state.
        worth_a_folder = events or (new and ledger.header.project)
        if worth_a_folder or (self._store.exists and (new or checkpoint.cursors)):
            self._store.record(checkpoint, events)
            self.events += len(events)

    def _with_stored_branches(self, events: list[Event]) -> list[Event]:
        stored = {name: self._branch(name) for name in {event.branch for event in events}}
        return [e if stored[e.branch] == e.branch else replace(e, branch=stored[e.branch]) for e in events]

    def _allowed(self, events: list[Event], feed: SessionFeed, incomplete: bool) -> list[Event]:
        """Drop the events that the history had before its ledger began, and those that could repeat hidden words.

        A summary could repeat anything, and an update of a task repeats the task's subject.
        """
        store, ledger = self._store, self._store.ledger
        for session in {event.session for event in events}:
            if known_until := max(ledger.known_until.get(name, 0) for name in legacy.names_of(session)):
                events = [event for event in events if event.session != session or event.at > known_until]
            if not (incomplete or session in ledger.incomplete or store.edited(session)):
                continue
            erased_tasks = feed.tasks & _task_ids(events)
            if erased_tasks:
                erased_tasks -= _task_ids(store.events(session))
            events = [
                event
                for event in events
                if event.session != session
                or not (event.kind == "summary" or (event.kind == "task" and event.ref in erased_tasks))
            ]
        return events

    def _learn_original_keys(self, ref: SessionRef) -> None:
        """Record the keys of what the original plugin logged, in case this session is a fork that repeats it."""
        ledger = self._store.ledger
        for session, cursor in legacy.without_keys(ledger.cursors).items():
            path = Path(ref.path).with_name(f"{session.rpartition('/')[2]}.jsonl")
            if session == ref.session or not os.path.isfile(path):
                continue
            parent = SessionRef(str(path), session, ref.directory)
            feed = SessionFeed(parent, ref.directory, ledger, self._off, str)
            with suppress(Unreadable):
                while (batch := feed.reader.read(parent, 0)) and batch.cursor is None:
                    self._commit(parent, feed, feed.filter(parent, batch, capture=True, past=False))
                self._store.record(Checkpoint({session: legacy.with_keys(cursor)}))


def _new_records(feed: SessionFeed, batch: Filtered, known: set[bytes]) -> dict[bytes, Event | None]:
    """Return the batch's keys that are not `known`, each with the event to store for it, if there is one."""
    new: dict[bytes, Event | None] = {}
    for key, original, event in zip(batch.keys, batch.originals, batch.events, strict=True):
        read_before = key in known or original in known
        if read_before and event and event.kind == "task":
            feed.tasks.add(event.ref)
        if key not in known:
            new.setdefault(key, None if read_before or batch.cursor is None else event)
        if original not in known:
            new.setdefault(original, None)
    return new


def _task_ids(events: list[Event]) -> set[str]:
    return {event.ref for event in events if event.kind == "task"}
