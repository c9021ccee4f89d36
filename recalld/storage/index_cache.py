"""Keeps a project's search index up to date, builds large ones in a child process, and searches closed ones."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple, TypeVar
from zlib import crc32

from recall_shim.shared import stamp
from recalld.child import blocking_child
from recalld.errors import DaemonError, RetryLater
from recalld.events import Event
from recalld.search import Hit, Index, Query
from recalld.search.across import ClosedIndex, search_closed
from recalld.search.additions import additions
from recalld.search.index_file import IndexFile, SessionAdditions
from recalld.storage.cache import Cache
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import HISTORY
from recalld.storage.state_dir import ProjectRecord, caches_of
from recalld.text.terms import BULK_WORDS, Tokenizer

T = TypeVar("T")

INDEX_FOLDER = "search"  # Among the caches.

_INDEX, _BUILT = "index.db", "built.db"
_LEAST_FOR_CHILD = 3 << 20  # Bytes of history. Less is indexed in the time that a process takes to start.
_READERS, _LEAST_FOR_READERS = 2, 16 << 20  # From this size on, more processes read sessions for the child.


class RebuildPlan(NamedTuple):
    """What a child process needs to index a whole history into the file `target`."""

    history: HistoryFile
    root: str
    target: Path


class IndexCache(Cache):
    """Opens, updates and searches one project's index.

    A damaged file is deleted, and RetryLater raised: the next IndexCache starts afresh.
    """

    def __init__(self, store: HistoryStore) -> None:
        self._folder = store.state.make(store.state.caches / INDEX_FOLDER)
        self._folder.remove(_BUILT)
        self._planned = False
        self._index = self._or_discard(partial(Index, self._folder.path / _INDEX))
        super().__init__(store, self._or_discard(self._index.revisions))

    @property
    def present(self) -> bool:
        return bool(self._folder.stamp(_INDEX))

    def ask(self, question: Callable[[Index], T]) -> T:
        return self._or_discard(lambda: question(self._index))

    def step(self) -> bool:
        if super().step():
            return True
        self._or_discard(self._index.purge)
        history = self._store.file
        if history.stamp and history.stamp[1] == history.catalog.size:
            self._or_discard(partial(self._index.set_stamp, str(history.stamp)))
        return False

    def drop_changed(self) -> None:
        """Remove the edited and removed sessions from the file's bytes, and cancel a build that may hold them."""
        self._folder.remove(_BUILT)
        super().drop_changed()
        self._or_discard(self._index.purge)

    def rebuild_plan(self) -> RebuildPlan | None:
        """Return the argument for `build_index` if so much is missing that a new index is quicker. Only once."""
        extents = self._store.catalog.entries
        missing = sum(extents[session].length for session in self.behind - self._revisions.keys() & extents.keys())
        if self._planned or missing < max(_LEAST_FOR_CHILD, self._store.catalog.size // 2):
            return None
        self._planned = True
        self._folder.replace(_BUILT, [], sync=False)
        return RebuildPlan(self._store.file, self._store.root, self._folder.path / _BUILT)

    def install(self) -> None:
        """Take over the file that `build_index` has finished, unless it was cancelled. `step` adds what is newer."""
        if not (self._planned and self._folder.stamp(_BUILT)):
            return
        self._index.close()
        (self._folder.path / _BUILT).replace(self._folder.path / _INDEX)
        self._index = self._or_discard(partial(Index, self._folder.path / _INDEX))
        self._revisions = self._or_discard(self._index.revisions)
        self.behind |= {*self._revisions, *self._store.catalog.entries}

    def close(self) -> None:
        super().close()
        self._index.close()
        with suppress(OSError, DaemonError):
            self._folder.remove(_BUILT)

    def _add(self, session: str, events: Sequence[Event], revision: str) -> None:
        self._or_discard(partial(self._index.add, session, events, revision))

    def _drop(self, session: str) -> None:
        self._or_discard(partial(self._index.drop, session))

    def _or_discard(self, action: Callable[[], T]) -> T:
        """Run the action. If the index is damaged, delete its files and raise RetryLater."""
        try:
            return action()
        except sqlite3.DatabaseError as error:
            for name in self._folder.names():
                self._folder.remove(name)
            raise RetryLater(f"the search index in {self._folder.path} cannot be built: {error}") from None


def build_index(plan: RebuildPlan) -> Iterator[None]:
    """Index the whole history, for `in_child`. Yields once if that succeeds; else `step` does the work or says why."""
    with suppress(sqlite3.DatabaseError, OSError):
        with ExitStack() as stack:
            sessions = list(plan.history.catalog.entries)
            readers = [_unchanged_sessions(plan, sessions)]
            if plan.history.catalog.size >= _LEAST_FOR_READERS:
                shares = (sessions[first::_READERS] for first in range(_READERS))
                readers = [stack.enter_context(blocking_child(_unchanged_sessions, plan, share)) for share in shares]
            file = stack.enter_context(closing(IndexFile(plan.target, "build")))
            file.add(filter(None, chain.from_iterable(zip_longest(*readers))))
        yield


def _unchanged_sessions(plan: RebuildPlan, sessions: Iterable[str]) -> Iterator[SessionAdditions]:
    """Yield the sessions, checking each after it is read, since the history can be edited meanwhile."""
    tokenizer = Tokenizer(BULK_WORDS)
    for session in sessions:
        events, extent = plan.history.events(session, plan.root), plan.history.catalog.entries[session]
        if crc32(plan.history.text(session)) == extent.crc:
            yield SessionAdditions(session, list(additions(events, None, tokenizer)), extent.revision)


def search_unchanged(
    home: Path, records: Iterable[ProjectRecord], query_for: Callable[[ProjectRecord], Query]
) -> dict[str, list[Hit]]:
    """Search the projects whose index is closed and up to date, writing nothing.

    The result has their roots as keys. The other projects must be opened to be searched.
    """
    return search_closed(
        ClosedIndex(
            record.root,
            caches_of(home, record.root).path / INDEX_FOLDER / _INDEX,
            str(stamp(f"{record.directory}/{HISTORY}")),
            query_for(record),
        )
        for record in records
    )
