"""An open project's caches, loaded on first use and told of each change to the history."""

from contextlib import suppress

from recalld.errors import DaemonError
from recalld.storage.handoff_cache import MemoryCache
from recalld.storage.history_store import HistoryStore
from recalld.storage.index_cache import INDEX_FOLDER, IndexCache


class Caches:
    """Holds the hand-off's cache and the search index, and marks in them the sessions that have changed."""

    def __init__(self, store: HistoryStore) -> None:
        self._store = store
        self._memory: MemoryCache | None = None
        self._index: IndexCache | None = None
        self._deferred: set[str] = set()  # Sessions that a running import has changed.
        self.uses = 0
        self.importing = False  # Hooks are answered with what was known before it.

    @property
    def memory(self) -> MemoryCache:
        self._memory = self._memory or MemoryCache(self._store)
        self.take_changes()
        self.uses += 1
        return self._memory

    @property
    def index(self) -> IndexCache:
        if self._index and not self._index.present:
            self._index.close()
            self._index = None
        self._index = self._index or IndexCache(self._store)
        self.take_changes()
        self.uses += 1
        return self._index

    def take_changes(self) -> None:
        self._mark_behind(self._store.take_changed())

    def defer_changes(self) -> None:
        """Keep the changes so far from the caches until `take_deferred` or `end_import`."""
        self._deferred |= self._store.take_changed()
        self.importing = True

    def take_deferred(self) -> None:
        self._mark_behind(self._deferred)
        self._deferred = set()

    def end_import(self) -> None:
        self.take_deferred()
        self.importing = False

    def purge(self) -> None:
        """Drop the sessions that were edited or removed, leaving none of their bytes on disk."""
        self.take_deferred()
        self.memory.drop_changed()
        self.save()
        if (self._store.state.caches / INDEX_FOLDER).names():
            self.index.drop_changed()

    def close(self) -> None:
        for cache in filter(None, (self._memory, self._index)):
            cache.close()
        self._memory = self._index = None

    def save(self) -> None:
        with suppress(OSError, DaemonError):  # A cache that is not saved is rebuilt.
            self.take_changes()
            self._store.save_catalog()
            if self._memory:
                self._memory.save()

    def _mark_behind(self, sessions: set[str]) -> None:
        for cache in filter(None, (self._memory, self._index)):
            cache.behind |= sessions
