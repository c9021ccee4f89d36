"""The search index's part of the derived file: keeps it up to date, and searches those of closed projects."""

import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from recalld.search import Hit, Index, Query
from recalld.search.index_file import IndexFile
from recalld.search.ranking import Search
from recalld.storage.cache import Cache
from recalld.storage.derived_file import DerivedFile, ask_closed
from recalld.storage.history_store import HistoryStore
from recalld.storage.state_dir import ProjectRecord

T = TypeVar("T")

_SPARE_PROJECTS = 5  # Reading the passages changes the order of the projects a little.


class IndexCache(Cache):
    """Keeps one project's index up to date, and answers questions from it."""

    name = "index"

    def __init__(self, file: DerivedFile, store: HistoryStore) -> None:
        super().__init__(file, store, file.load(self.name, dict[str, str]) or {})
        with file.reading() as db:
            self._index = Index(db)

    def ask(self, question: Callable[[Index], T]) -> T:
        with self._file.reading():
            return question(self._index)

    def _take_in(self, session: str, revision: str | None) -> None:
        events = self._store.added(session, revision) if revision else self._store.events(session)
        with self._file.writing():
            if events is None:
                raise sqlite3.DatabaseError("a session has changed since it was indexed")
            self._index.add(session, events)


def search_closed(
    home: Path, records: Iterable[ProjectRecord], query_for: Callable[[ProjectRecord], Query]
) -> dict[str, list[Hit]]:
    """Search the projects whose derived file is closed and up to date, and return the hits by root.

    Only the projects that score best are read for their passages; the others get no hits. A project that is missing
    from the result must be opened to be searched.
    """

    def ask(record: ProjectRecord, question: Callable[[Search], T]) -> T | None:
        return ask_closed(
            home, record, [IndexCache.name], lambda db: question(Search(IndexFile(db), query_for(record)))
        )

    scores = [(record, score) for record in records if (score := ask(record, Search.best_score)) is not None]
    found: dict[str, list[Hit]] = {}
    for rank, (record, score) in enumerate(sorted(scores, key=lambda pair: -pair[1])):
        hits = ask(record, Search.hits) if score and rank < query_for(record).limit + _SPARE_PROJECTS else []
        if hits is not None:
            found[record.root] = hits
    return found
