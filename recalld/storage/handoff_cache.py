"""What the hand-off keeps of each session, saved in the state folder."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from recall_shim import VERSION
from recalld.events import Event
from recalld.storage.cache import Cache
from recalld.storage.folder import CHUNK
from recalld.storage.history_store import HistoryStore
from recalld.summary.memory import DIGEST_VERSION, Memory


class MemoryCache(Cache):
    _FILE = "digests"
    _VERSION = f"{VERSION} {DIGEST_VERSION}"

    def __init__(self, store: HistoryStore) -> None:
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

    def _erase(self, store: HistoryStore) -> None:
        """The file holds words that may have been deleted from the history."""
        store.state.caches.remove(self._FILE)
