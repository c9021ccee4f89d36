"""The base of the caches derived from the history: the hand-off's memory and the search index.

Either can be deleted at any time. Each remembers every session's revision, so it redoes only what has changed.
"""

import heapq
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence

from recalld.events import NOTES, Event
from recalld.storage.history_store import HistoryStore

_STEP_SECONDS = 0.01
_STEP_SESSIONS = 200


class Cache(ABC):
    """Keeps something derived from the history up to date, a session at a time.

    The owner adds to `behind` each session that may have changed, and calls `step` until none is left.
    """

    def __init__(self, store: HistoryStore, revisions: dict[str, str]) -> None:
        self._store, self._revisions = store, revisions
        self.behind = {*revisions, *store.catalog.entries}

    def step(self) -> bool:
        """Catch up for a moment, the most urgent session first, and return whether more is left."""
        deadline = time.monotonic() + _STEP_SECONDS
        self._skip_current()
        for session in heapq.nlargest(_STEP_SESSIONS, self.behind, key=self._urgency):
            added = self._added_or_drop(session)
            if entry := self._store.catalog.entries.get(session):
                self._revisions[session] = entry.revision
                self._add(session, self._store.events(session) if added is None else added, entry.revision)
            self.behind.discard(session)
            if time.monotonic() > deadline:
                break
        return bool(self.behind)

    def drop_changed(self) -> None:
        """Drop every session that was edited or removed. Later steps add back what remains of them."""
        self._skip_current()
        for session in self.behind & self._revisions.keys():
            self._added_or_drop(session)

    def close(self) -> None:
        """Free what the cache holds. It must not be used again."""
        self.behind.clear()

    @abstractmethod
    def _add(self, session: str, events: Sequence[Event], revision: str) -> None: ...

    @abstractmethod
    def _drop(self, session: str) -> None: ...

    def _skip_current(self) -> None:
        entries = self._store.catalog.entries
        cached = self.behind & self._revisions.keys() & entries.keys()
        self.behind -= {session for session in cached if self._revisions[session] == entries[session].revision}

    def _urgency(self, session: str) -> tuple[bool, int, str]:
        """Rank a session: outdated ones and the notes come first, then the newest."""
        entry = self._store.catalog.entries.get(session)
        return session in self._revisions or session == NOTES, entry.end if entry else 0, session

    def _added_or_drop(self, session: str) -> list[Event] | None:
        """Return the events appended to a cached session. If it has changed otherwise, drop it and return None."""
        if (revision := self._revisions.get(session)) is None:
            return None
        added = self._store.added(session, revision) if session in self._store.catalog.entries else None
        if added is None:
            self._drop(session)
            del self._revisions[session]
        return added
