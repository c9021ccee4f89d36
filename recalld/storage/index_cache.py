"""The search index's part of the derived file: keeps it up to date, and searches those of closed projects."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from recalld.history.catalog import Revision
from recalld.search import Hit, Index, Query
from recalld.storage.cache import Cache
from recalld.storage.derived_file import DerivedFile, ask_closed
from recalld.storage.history_store import HistoryStore
from recalld.storage.state_dir import ProjectRecord

T = TypeVar("T")


class IndexCache(Cache):
    """Keeps one project's index up to date, and answers questions from it."""

    name = "index"

    def __init__(self, file: DerivedFile, store: HistoryStore) -> None:
        super().__init__(file, store, file.load(self.name, dict[str, Revision]) or {})
        with file.reading() as db:
            self._index = Index(db)

    def ask(self, question: Callable[[Index], T]) -> T:
        with self._file.reading():
            return question(self._index)

    def _take_in(self, session: str, revision: Revision | None) -> None:
        events = self._store.file.added(session, revision) if revision else self._store.events(session)
        with self._file.writing():
            if events is None:
                raise sqlite3.DatabaseError("a session has changed since it was indexed")
            self._index.add(session, events)


def search_closed(home: Path, record: ProjectRecord, query: Query) -> list[Hit] | None:
    """Search a project without opening it. Returns None if its derived file is open or out of date."""
    return ask_closed(home, record, [IndexCache.name], lambda db: Index(db).search(query))
