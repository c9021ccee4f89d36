"""Keeps a digest of each session in the derived file. The hand-off's `Memory` is made of those digests."""

import heapq
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from recalld import clock
from recalld.errors import RetryLater
from recalld.events import NOTES, Event
from recalld.handoff.digest import Digest
from recalld.handoff.memory import SESSIONS_READ, Memory
from recalld.history.catalog import Revision
from recalld.storage.cache import Cache
from recalld.storage.derived_file import DerivedFile
from recalld.storage.history_store import HistoryStore

_Saved = dict[str, tuple[Revision, Digest | None]]  # By session: its revision and digest.


class MemoryCache(Cache):
    """Keeps a project's `Memory` up to date.

    The digests stay in memory until the file is closed, so neither damage nor a full disk can stop a hand-off.
    """

    name = "digests"

    def __init__(self, file: DerivedFile, store: HistoryStore) -> None:
        saved: _Saved = {}
        with suppress(RetryLater):
            saved = file.load(self.name, _Saved) or {}
        self.memory = Memory(self._load, self._arrival, (digest for _, digest in saved.values() if digest))
        super().__init__(file, store, {session: revision for session, (revision, _) in saved.items()})

    @property
    def ready(self) -> bool:
        """Whether the notes, the newest sessions and all that have grown are digested."""
        extents = self._store.catalog.extents
        newest = heapq.nlargest(SESSIONS_READ, extents, lambda name: extents[name].end)
        return {NOTES, *newest, *self._revisions}.isdisjoint(self.behind)

    def free(self) -> None:
        """Let go of the memory. It refers back to this object, so it would otherwise wait for a full collection."""
        del self.memory

    def _saved_value(self) -> _Saved:
        return {session: (revision, self.memory.digest(session)) for session, revision in self._revisions.items()}

    def _take_in(self, session: str, revision: Revision | None) -> None:
        events = self._store.file.added(session, revision) if revision else None
        if events is None:
            events = self._store.events(session)
            if revision:
                self.memory.drop(session)
        self._revisions[session] = self._store.catalog.extents[session].revision  # `extend` may call `_load`.
        self.memory.extend(session, self._dated(session, events))

    def _load(self, session: str) -> Sequence[Event]:
        """Return the session's events as far as they have been taken in."""
        if session not in self._revisions:
            return []
        return self._dated(session, self._store.events(session, self._revisions[session]))

    def _arrival(self, session: str) -> int:
        """Return a number that is higher for a session which was appended to later."""
        extent = self._store.catalog.extents.get(session)
        return extent.spans[-1][0] if extent and extent.spans else 0

    def _dated(self, session: str, events: Sequence[Event]) -> Sequence[Event]:
        """Correct the future dates that format 1 could store: date them just after the sessions that came before."""
        extents, future = self._store.catalog.extents, clock.now() + clock.HOUR
        if session not in extents or extents[session].end <= future:
            return events
        past = {name: extent.end for name, extent in extents.items() if extent.end <= future}
        before = [end for name, end in past.items() if self._arrival(name) < self._arrival(session)]
        taken = max(before) + 1 if before else min(past.values(), default=clock.now())
        return [replace(event, at=taken, redated=True) if event.at > future else event for event in events]
