"""What is derived from the history, kept level with it: the hand-off's memory and the search index.

Either can be deleted at any time. Each remembers every session's mark, so it redoes only what has changed.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence

from recalld.events import Event
from recalld.storage.history_store import HistoryStore

_STEP_SECONDS = 0.02


class Cache(ABC):
    def __init__(self, store: HistoryStore, marks: dict[str, str]) -> None:
        self._store, self._marks = store, marks
        self.behind = {*marks, *store.catalog.entries}
        store.listeners.append(self.behind)

    def step(self) -> bool:
        """Catch up for a moment, and say whether more is left."""
        entries, deadline = self._store.catalog.entries, time.monotonic() + _STEP_SECONDS
        while self.behind and time.monotonic() < deadline:
            session = self.behind.pop()
            entry, mark = entries.get(session), self._marks.get(session)
            if mark == (entry and entry.mark):
                continue
            added = self._store.added(session, mark) if entry and mark else None
            if mark and added is None:
                self._drop(session)
                del self._marks[session]
            if entry:
                self._marks[session] = entry.mark
                self._add(session, self._store.events(session) if added is None else added, entry.mark)
        return bool(self.behind)

    def close(self) -> None:
        self._store.listeners = [listener for listener in self._store.listeners if listener is not self.behind]

    @abstractmethod
    def _add(self, session: str, events: Sequence[Event], mark: str) -> None: ...

    @abstractmethod
    def _drop(self, session: str) -> None: ...
