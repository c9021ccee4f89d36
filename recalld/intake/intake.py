"""Moves what is new in a session into the history, once."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import compress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from recalld.clients.adapter import SessionRef, Unreadable
from recalld.events import Event
from recalld.history import legacy
from recalld.history.ledger import Pause, Take
from recalld.intake.feed import Filtered, SessionFeed
from recalld.intake.off import OffRecords
from recalld.storage.history_store import HistoryStore


class Intake:
    """One project's session feeds. After any error but Unreadable they may be ahead of the ledger: drop this object."""

    def __init__(self, store: HistoryStore, clean: Callable[[str], str]) -> None:
        self._store, self._clean, self._ledger = store, clean, store.ledger
        self._off = OffRecords(store.state.home)
        self._feeds: dict[str, SessionFeed] = {}
        self.events = 0  # Stored so far.

    @property
    def reading(self) -> bool:
        """Whether it holds the state of an open session."""
        return any(feed.started for feed in self._feeds.values())

    @property
    def skipped(self) -> Counter[str]:
        """The records that could not be used, by reason, in sessions that are not yet released."""
        return sum((feed.reader.skipped for feed in self._feeds.values()), Counter())

    @property
    def tails(self) -> Any:
        class Tails(dict[str, Any]):
            def __missing__(tails, path: str) -> Any:
                return feed.reader if (feed := self._feeds.get(Path(path).stem)) else SimpleNamespace(position=0)

        return Tails({name: feed for name, feed in self._feeds.items() if feed.started})

    def position(self, ref: SessionRef) -> int:
        """Return how far a session has been read, on the scale of `PastSession.size`."""
        return feed.reader.position if (feed := self._feeds.get(ref.session)) else 0

    def step(self, ref: SessionRef, top: Path, *, capture: bool, past: bool = False) -> bool:
        """Take one batch, and return whether more is waiting. Raises Unreadable.

        Paths are stored relative to `top`. A `past` session is over after an hour's quiet.
        """
        store = self._store
        if self._ledger is not store.ledger:  # It was read again, and may be behind the feeds.
            self._ledger, self._feeds = store.ledger, {}
        if not (capture or store.exists):
            return False
        for start, end in ref.pauses:
            if start not in store.ledger.pauses:
                store.record(Pause(start, end, marker=True))
        feed = self._feeds.get(ref.session)
        if not (feed and feed.started) and self._off.settle_another():
            return True
        if not feed:
            feed = self._feeds[ref.session] = SessionFeed(ref, str(top), store.ledger, self._off, self._clean)
        if not (batch := feed.read(ref, capture=capture, past=past)):
            return False
        if feed.fresh:
            self._learn_original_keys(ref, top)
        self._commit(ref, feed, batch)
        return batch.more

    def release(self, ref: SessionRef | str) -> Counter[str]:
        """Stop following a session, and return what was skipped in it."""
        feed = self._feeds.pop(Path(ref).stem if isinstance(ref, str) else ref.session, None)
        return feed.reader.skipped if feed else Counter()

    def release_all(self) -> Counter[str]:
        skipped, self._feeds = self.skipped, {}
        return skipped

    def _commit(self, ref: SessionRef, feed: SessionFeed, batch: Filtered) -> None:
        """Record the batch's new keys and cursor in the ledger, and its new events in the history."""
        ledger, name = self._store.ledger, ref.session
        every = batch.keys + batch.originals
        known = set(compress(every, ledger.taken(every)))
        forked = feed.fresh and not known.isdisjoint(batch.keys[:1] + batch.originals[:1])
        feed.fresh &= not batch.keys
        new: dict[bytes, Event | None] = {}
        for key, original, event in zip(batch.keys, batch.originals, batch.events, strict=True):
            taken = key in known or original in known
            if taken and event and event.kind == "task":
                feed.tasks.add(event.ref)
            if key not in known:
                new.setdefault(key, None if taken or batch.cursor is None else event)
            if original not in known:
                new.setdefault(original, None)
        # A fork has seen all that its parent saw, including what was later taken out of the parent's history.
        guard = name not in ledger.guarded and (forked or feed.privacy.withheld)
        events = self._allowed([event for event in new.values() if event], feed, guard or name in ledger.guarded)
        feed.tasks |= {event.ref for event in events if event.kind == "task"}
        moved = feed.reader.position and batch.cursor != ledger.cursors.get(name)
        cursors = {name: batch.cursor} if moved and batch.cursor is not None else {}
        worth_a_store = events or (new and ledger.header.project)
        if worth_a_store or (self._store.exists and (new or cursors)):
            self._store.record(Take(cursors, b"".join(new), guarded=[name] * guard), events)
            self.events += len(events)

    def _allowed(self, events: list[Event], feed: SessionFeed, guarded: bool) -> list[Event]:
        """Drop what the history has from elsewhere, and what could bring back something that was taken out of it."""
        store, floors = self._store, self._store.ledger.floors
        for session in {event.session for event in events}:
            if floor := max(floors.get(name, 0) for name in legacy.names_of(session)):
                events = [event for event in events if event.session != session or event.at > floor]
            if not (guarded or session in store.ledger.guarded or store.edited(session)):
                continue
            erased = feed.tasks & _task_ids(events)  # An update repeats its task's subject.
            if erased:
                erased -= _task_ids(store.events(session))
            events = [
                event
                for event in events
                if event.session != session
                or not (event.kind == "summary" or (event.kind == "task" and event.ref in erased))
            ]
        return events

    def _learn_original_keys(self, ref: SessionRef, top: Path) -> None:
        """Record the keys of what the original plugin logged from the transcripts that a session may be a fork of."""
        ledger = self._store.ledger
        for session, cursor in legacy.without_keys(ledger.cursors).items():
            path = Path(ref.path).with_name(f"{session.rpartition('/')[2]}.jsonl")
            if session == ref.session or not path.is_file():
                continue
            parent = SessionRef(str(path), session, ref.directory)
            feed = SessionFeed(parent, str(top), ledger, self._off, str)
            with suppress(Unreadable):
                while (batch := feed.read(parent)) and batch.cursor is None:
                    self._commit(parent, feed, batch)
                self._store.record(Take({session: legacy.with_keys(cursor)}))


def _task_ids(events: list[Event]) -> set[str]:
    return {event.ref for event in events if event.kind == "task"}
