"""Keeps the hand-off's memory up to date with the history, and saves each session's digest in the state folder."""

import heapq
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from recall_shim.shared import VERSION
from recalld import clock
from recalld.events import NOTES, Event
from recalld.handoff.digest import Digest
from recalld.handoff.memory import DIGEST_VERSION, SESSIONS_READ, Memory
from recalld.storage.cache import Cache
from recalld.storage.folder import CHUNK
from recalld.storage.history_store import HistoryStore

_FILE = "digests"
_VERSION = f"{VERSION} {DIGEST_VERSION}"
_Saved = dict[str, tuple[str, Digest | None]]  # By session: its revision and digest.


class MemoryCache(Cache):
    """Owns a project's `Memory` and the file of its digests.

    The file holds words of the history, so it is deleted whenever a session is edited or removed.
    """

    def __init__(self, store: HistoryStore) -> None:
        saved: _Saved = {}
        with suppress(ValueError):
            data = store.state.caches.read(_FILE, 1024 * CHUNK)
            version, found = msgspec.msgpack.decode(data, type=tuple[str, msgspec.Raw])
            saved = msgspec.msgpack.decode(found, type=_Saved) if version == _VERSION else {}
        revisions = {session: entry.revision for session, entry in store.catalog.entries.items()}
        current = {session: pair for session, pair in saved.items() if pair[0] == revisions.get(session)}
        self._unsaved = not saved or len(current) < len(saved)
        if self._unsaved and store.state.caches.stamp(_FILE):
            store.state.caches.remove(_FILE)
        self.memory = Memory(self._load, self._arrival, (digest for _, digest in current.values() if digest))
        super().__init__(store, {session: revision for session, (revision, _) in current.items()})

    @property
    def ready(self) -> bool:
        """After a step: whether the notes, the newest sessions and all changed ones are digested."""
        entries = self._store.catalog.entries
        newest = heapq.nlargest(SESSIONS_READ, entries, lambda name: entries[name].end)
        return self.behind.isdisjoint([NOTES, *newest, *self._revisions])

    def save(self) -> None:
        if self._unsaved and self._store.exists:
            saved = {name: (revision, self.memory.digest(name)) for name, revision in self._revisions.items()}
            state = self._store.state
            state.make(state.caches).replace(_FILE, [msgspec.msgpack.encode((_VERSION, saved))], sync=False)
            self._unsaved = False

    def close(self) -> None:
        super().close()
        del self.memory  # It refers back to this object, so it would wait for a full collection.

    def _load(self, session: str) -> Sequence[Event]:
        return (
            self._dated(session, self._store.events(session, self._revisions[session]))
            if session in self._revisions
            else []
        )

    def _arrival(self, session: str) -> int:
        entry = self._store.catalog.entries.get(session)
        return entry.spans[-1][0] if entry and entry.spans else 0

    def _dated(self, session: str, events: Sequence[Event]) -> Sequence[Event]:
        """Format 1 stored dates in the future. They count as the end of the sessions that were taken in before."""
        entries, future = self._store.catalog.entries, clock.now() + clock.HOUR
        if session not in entries or entries[session].end <= future:
            return events
        past = {name: entry.end for name, entry in entries.items() if entry.end <= future}
        before = [end for name, end in past.items() if self._arrival(name) < self._arrival(session)]
        taken = max(before) + 1 if before else min(past.values(), default=clock.now())
        return [replace(event, at=taken, redated=True) if event.at > future else event for event in events]

    def _add(self, session: str, events: Sequence[Event], revision: str) -> None:
        self.memory.extend(session, self._dated(session, events))
        self._unsaved = True

    def _drop(self, session: str) -> None:
        self.memory.drop(session)
        self._unsaved = True
        self._store.state.caches.remove(_FILE)
