"""Moves what is new in a transcript into the history, once."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from typing import TypeGuard

from recall_shim.shared import stamp
from recalld import clock
from recalld.events import Event
from recalld.history.ledger import Cursor, Pause, Take, digest
from recalld.intake.jsonl_reader import Batch, JsonlReader, SessionRef
from recalld.storage.history_store import HistoryStore

_CLOCK_TICK = 10  # Milliseconds by which a file's time may lag.


class Intake:
    def __init__(self, store: HistoryStore, clean: Callable[[str], str]) -> None:
        self._store, self._clean = store, clean
        self._generation = store.generation
        self.tails: dict[str, JsonlReader] = {}
        self.events = 0  # Stored so far.

    def step(self, source: SessionRef, top: Path, *, capture: bool, past: bool = False) -> bool:
        """Take one batch, and say whether more is waiting. A `past` session is over after an hour's quiet."""
        store = self._store
        if self._generation != store.generation:  # The ledger was read again, and may be behind the readers.
            self._generation, self.tails = store.generation, {}
        if not (capture or store.exists):
            return False
        for start, end in source.pauses:
            if start not in store.ledger.pauses:
                store.record(Pause(start, end, marker=True))
        if source.path not in self.tails:
            self.tails[source.path] = JsonlReader(source, str(top), store.ledger, self._clean)
        tail = self.tails[source.path]
        finish_before = sys.maxsize if source.ended else clock.now() - clock.HOUR if past else 0
        pause, file = store.ledger.open_pause, stamp(source.path)
        grew_in_pause = pause and file and file[2] // 1_000_000 >= pause.start - _CLOCK_TICK
        batch = tail.read(source, 0 if not capture else source.shown_to if grew_in_pause else None, finish_before)
        if batch and tail.fresh:
            self._learn_original_keys(source, top)
        if batch:
            self._commit(source, tail, batch)
        return bool(batch and batch.more)

    def release(self, path: str) -> Counter[str]:
        """Stop following, and tell what was skipped."""
        tail = self.tails.pop(path, None)
        return tail.skipped if tail else Counter()

    def release_all(self) -> Counter[str]:
        return sum(map(self.release, list(self.tails)), Counter())

    def _commit(self, source: SessionRef, tail: JsonlReader, batch: Batch) -> None:
        ledger, name = self._store.ledger, source.session
        digests = [[digest(key) for key in keys] for keys, _ in batch.taken]
        keys = [key for each in digests for key in each]
        old = set(compress(keys, ledger.taken(keys)))
        known = [not old.isdisjoint(each) for each in digests]
        new: dict[bytes, Event | None] = {}
        for each, taken, (_, event) in zip(digests, known, batch.taken, strict=True):
            for key in each:
                if key not in old:
                    new.setdefault(key, event if batch.cursor and not taken and key is each[0] else None)
        # A fork has seen all that its parent saw, including what was later taken out of the parent's history.
        forked = tail.fresh and any(known[:1])
        tail.fresh &= not keys
        guard = name not in ledger.guarded and (forked or tail.screen.withheld)
        tail.tasks |= {event.ref for (_, event), old in zip(batch.taken, known, strict=True) if old and _task(event)}
        events = self._allowed([event for event in new.values() if event], tail, guard or name in ledger.guarded)
        tail.tasks |= {event.ref for event in events if event.kind == "task"}
        moved = batch.cursor and batch.cursor != ledger.cursors.get(name, Cursor(0, 0))
        cursors = {name: batch.cursor} if moved and batch.cursor else {}
        worth_a_store = events or (new and ledger.header.project)
        if worth_a_store or (self._store.exists and (new or cursors)):
            self._store.record(Take(cursors, b"".join(new), guarded=[name] * guard), events)
            self.events += len(events)

    def _allowed(self, events: list[Event], tail: JsonlReader, guarded: bool) -> list[Event]:
        """Less what the history has from elsewhere, and what could bring back something that was taken out of it."""
        store, floors = self._store, self._store.ledger.floors
        if floors:
            events = [
                event for event in events if event.at > floors.get(event.session, floors.get(event.session[:8], 0))
            ]
        for session in {event.session for event in events}:
            if not (guarded or session in store.ledger.guarded or store.edited(session)):
                continue
            # An update repeats its task's subject.
            erased = tail.tasks & {event.ref for event in events if event.kind == "task"}
            if erased:
                erased -= {event.ref for event in store.events(session) if event.kind == "task"}
            events = [
                event
                for event in events
                if event.session != session or not (event.kind == "summary" or (_task(event) and event.ref in erased))
            ]
        return events

    def _learn_original_keys(self, source: SessionRef, top: Path) -> None:
        """This may be a fork of a session that the original plugin logged, whose records the ledger does not know."""
        ledger, folder = self._store.ledger, Path(source.path).parent
        unread = {session for session, cursor in ledger.cursors.items() if cursor.anchor is None} - {source.session}
        for path in folder.glob("*.jsonl") if unread else ():
            if path.stem in unread and os.access(path, os.R_OK):
                parent = SessionRef(str(path), path.stem, source.directory)
                tail = JsonlReader(parent, str(top), ledger, str)
                while (batch := tail.read(parent, None, 0)) and not batch.cursor:
                    self._commit(parent, tail, batch)
                self._store.record(Take({path.stem: tail.known}))


def _task(event: Event | None) -> TypeGuard[Event]:
    return event is not None and event.kind == "task"
