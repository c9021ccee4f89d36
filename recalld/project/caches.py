"""What is derived from the history, kept level with it: the hand-off's memory and the search index.

Either can be deleted at any time. Each remembers every session's mark, so it redoes only what has changed.
"""

import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec

from recall_shim import VERSION
from recalld.capture.events import Event
from recalld.project.faults import Unsettled
from recalld.project.files.folder import CHUNK
from recalld.project.files.store import Store
from recalld.search import Index
from recalld.summary.memory import DIGEST_VERSION, Memory

T = TypeVar("T")

_STEP_SECONDS = 0.02
_SLICE = 1000  # Events indexed at once.
_NO_MARK = "0 0 "  # No session ever has it, so one that a crash left half indexed is redone.
_MAX_DROPS = 3


class Cache(ABC):
    def __init__(self, store: Store, marks: dict[str, str]) -> None:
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


class MemoryCache(Cache):
    _FILE = "digests"
    _VERSION = f"{VERSION} {DIGEST_VERSION}"

    def __init__(self, store: Store) -> None:
        self._digests: dict[str, tuple[str, bytes]] = {}
        with suppress(ValueError):
            data = store.state.caches.read(self._FILE, 1024 * CHUNK)
            version, saved = msgspec.msgpack.decode(data, type=tuple[str, dict[str, tuple[str, bytes]]])
            marks = {session: entry.mark for session, entry in store.catalog.entries.items()}
            current = {session: pair for session, pair in saved.items() if pair[0] == marks.get(session)}
            self._digests = current if version == self._VERSION else {}
            if len(self._digests) < len(saved):
                self._erase(store)
        self.memory = Memory(self._load, (digest for _, digest in self._digests.values()))
        super().__init__(store, {session: mark for session, (mark, _) in self._digests.items()})
        self.unsaved: set[str] = set()

    def save(self) -> None:
        if self.unsaved and self._store.exists:
            for session in self.unsaved & self._marks.keys() - self.behind:
                self._digests[session] = self._marks[session], self.memory.digest(session)
            data = msgspec.msgpack.encode((self._VERSION, self._digests))
            state = self._store.state
            state.make(state.caches).replace(self._FILE, [data], sync=False)
            self.unsaved &= self.behind

    def close(self) -> None:
        super().close()
        del self.memory  # It refers back to this object, so it would wait for a full collection.

    def _load(self, session: str) -> list[Event]:
        return self._store.events(session, self._marks[session]) if session in self._marks else []

    def _add(self, session: str, events: Sequence[Event], mark: str) -> None:
        if events:
            self.memory.extend(session, events)
        self.unsaved.add(session)

    def _drop(self, session: str) -> None:
        self.memory.drop(session)
        self._digests.pop(session, None)
        self.unsaved.add(session)
        self._erase(self._store)

    def _erase(self, store: Store) -> None:
        """The file holds words that may have been deleted from the history."""
        store.state.caches.remove(self._FILE)


class IndexCache(Cache):
    """A damaged file is deleted, and Unsettled raised: the next IndexCache starts afresh."""

    def __init__(self, store: Store) -> None:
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

    def _discard(self, reason: str) -> Unsettled:
        for name in self._folder.names():
            self._folder.remove(name)
        return Unsettled(f"the search index in {self._folder.path} cannot be built: {reason}")
