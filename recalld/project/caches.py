"""An open project's derived file, and the caches that keep its parts up to date."""

from typing import TypeVar, cast

from recalld.errors import DaemonError
from recalld.storage.cache import Cache
from recalld.storage.derived_file import DerivedFile, source_of
from recalld.storage.handoff_cache import MemoryCache
from recalld.storage.history_store import HistoryStore
from recalld.storage.index_cache import IndexCache
from recalld.storage.overview_cache import OverviewCache

C = TypeVar("C", MemoryCache, IndexCache, OverviewCache)

_LARGE_HISTORY = 8 << 20  # Bytes. A smaller one is taken in before anyone would look at a progress bar.


class Caches:
    """Loads each cache on first use, and starts afresh once the derived file has been deleted."""

    def __init__(self, store: HistoryStore) -> None:
        self._store = store
        self._file: DerivedFile | None = None
        self._loaded: dict[type[Cache], Cache] = {}
        self._last_used: Cache | None = None
        self._disk_is_full = False

    @property
    def memory(self) -> MemoryCache:
        return self._load(MemoryCache)

    @property
    def index(self) -> IndexCache:
        return self._load(IndexCache)

    @property
    def overview(self) -> OverviewCache:
        return self._load(OverviewCache)

    @property
    def progress(self) -> tuple[int, int] | None:
        """The bytes done and in all, while the cache that was last used is taking in a large history."""
        cache, size = self._last_used, self._store.catalog.size
        if cache and cache.bytes_behind and size >= _LARGE_HISTORY:
            return cache.bytes_taken, size
        return None

    def open(self) -> DerivedFile:
        """Return the derived file. Call it before any append, while the file's mark can still match the history."""
        if self._file and self._file.is_deleted:
            self._disk_is_full |= self._file.found_disk_full
            self._unload()
            self._file = None
        if not self._file:
            self._file = DerivedFile(self._store.state, self._source(), in_memory=self._disk_is_full)
        return self._file

    def keep(self, part: str, value: object) -> None:
        """Save an answer in the derived file, from which it can be read while the project is closed and unchanged."""
        if self._store.exists:
            self.open().save(part, value, self._source())

    def delete(self) -> None:
        """Delete the derived file, and all that was loaded from it."""
        self._unload()
        if self._file:
            self._file.delete()

    def save(self) -> None:
        """Save the caches and close the file. If that fails, or the history has just been edited, delete it."""
        if not self._store.exists:
            return
        try:
            file, source = self.open(), self._source()
            self._store.expect_unchanged()
            for cache in self._loaded.values():
                cache.save(source)
            file.close(self._store.catalog, source)
        except (OSError, DaemonError):
            self.delete()

    def close(self) -> None:
        """Free the caches' memory. What `save` has not saved is lost."""
        self._unload()
        if self._file:
            self._file.abandon()

    def _load(self, kind: type[C]) -> C:
        file = self.open()
        if kind not in self._loaded:
            self._loaded[kind] = kind(file, self._store)
        self._last_used = self._loaded[kind]
        return cast(C, self._last_used)

    def _source(self) -> str:
        return source_of(self._store.state.record, self._store.file.stamp)

    def _unload(self) -> None:
        if isinstance(memory := self._loaded.get(MemoryCache), MemoryCache):
            memory.free()
        self._loaded, self._last_used = {}, None
