"""Keeps the search index level with the history."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from recalld.errors import RetryLater
from recalld.events import Event
from recalld.search import Index
from recalld.storage.cache import Cache
from recalld.storage.history_store import HistoryStore

T = TypeVar("T")

_SLICE = 1000  # Events indexed at once.
_NO_MARK = "0 0 "  # No session ever has it, so one that a crash left half indexed is redone.
_MAX_DROPS = 3


class IndexCache(Cache):
    """A damaged file is deleted, and RetryLater raised: the next IndexCache starts afresh."""

    def __init__(self, store: HistoryStore) -> None:
        self._folder = store.state.make(store.state.caches / "search")
        self._index = self._guarded(partial(Index, self._folder.path / "index.db"))
        self._drops = 0
        super().__init__(store, self._guarded(self._index.marks))

    @property
    def present(self) -> bool:
        return bool(self._folder.stamp("index.db"))

    def ask(self, question: Callable[[Index], T]) -> T:
        return self._guarded(lambda: question(self._index))

    def close(self) -> None:
        super().close()
        self._index.close()

    def _add(self, session: str, events: Sequence[Event], mark: str) -> None:
        for start in range(0, len(events) or 1, _SLICE):
            last = start + _SLICE >= len(events)
            self._guarded(partial(self._index.add, session, events[start : start + _SLICE], mark if last else _NO_MARK))

    def _drop(self, session: str) -> None:
        """Each drop copies the whole file, so past a few it is quicker to start afresh."""
        self._drops += 1
        if self._drops > _MAX_DROPS:
            raise self._discard("too much has changed")
        self._guarded(lambda: self._index.drop(session))

    def _guarded(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except sqlite3.DatabaseError as error:
            raise self._discard(str(error)) from None

    def _discard(self, reason: str) -> RetryLater:
        for name in self._folder.names():
            self._folder.remove(name)
        return RetryLater(f"the search index in {self._folder.path} cannot be built: {reason}")
