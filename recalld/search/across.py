"""Searches the index files of many projects without writing to them, reading passages only from the best few."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from recall_shim.shared import stamp
from recalld.search.index_file import DAMAGE, IndexFile
from recalld.search.query import Hit, Query
from recalld.search.ranking import Search

T = TypeVar("T")

_SPARE_PROJECTS = 5  # Reading the passages changes the order a little.


class ClosedIndex(NamedTuple):
    """An index file to search. It counts only if `Index.set_stamp` last gave it `history_stamp`."""

    project: str
    path: Path
    history_stamp: str
    query: Query


def search_closed(indexes: Iterable[ClosedIndex]) -> dict[str, list[Hit]]:
    """Return each project's hits, if it can have one among the best. Open, stale or damaged files are left out."""
    scores = [(index, score) for index in indexes if (score := _ask(index, Search.best_score)) is not None]
    found: dict[str, list[Hit]] = {}
    for rank, (index, score) in enumerate(sorted(scores, key=lambda pair: -pair[1])):
        hits = _ask(index, Search.hits) if score and rank < index.query.limit + _SPARE_PROJECTS else []
        if hits is not None:
            found[index.project] = hits
    return found


def _ask(index: ClosedIndex, question: Callable[[Search], T]) -> T | None:
    """Answer the question from the file; None if that is open, stale or damaged, or changes meanwhile."""
    before = _stamp_if_closed(index.path)
    with suppress(sqlite3.DatabaseError, *DAMAGE):
        if before:
            with closing(IndexFile(index.path, "read")) as file:
                answer = question(Search(file, index.query)) if file.stamp == index.history_stamp else None
            return answer if _stamp_if_closed(index.path) == before else None
    return None


def _stamp_if_closed(path: Path) -> tuple[int, ...]:
    """Return the file's stamp, or () while it is open for writing, which SQLite's log beside it shows."""
    return () if stamp(f"{path}-wal") else stamp(path)
