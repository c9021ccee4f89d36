"""The search index of one project."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from recalld.events import Event
from recalld.search.finder import Finder
from recalld.search.index_file import DAMAGE, IndexFile
from recalld.search.query import Hit, Query
from recalld.search.related import related


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """SQLite has no checksums, so a damaged blob shows only when its numbers make no sense."""
    try:
        yield
    except DAMAGE as error:
        raise sqlite3.DatabaseError(f"the search index is damaged: {error!r}") from error


class Index:
    """A cache, for one thread at a time. A missing, corrupt or outdated file is started afresh on opening.

    Damage that shows later raises `sqlite3.DatabaseError`: close the index, delete its file and fill a new one.
    """

    def __init__(self, path: Path) -> None:
        self._store = IndexFile(path)

    def close(self) -> None:
        self._store.close()

    def marks(self) -> dict[str, str]:
        """For each session, the mark last given to `add`."""
        return self._store.marks()

    def add(self, session: str, events: Sequence[Event], mark: str) -> None:
        """Takes the events appended to a session since the last call, in one transaction with the mark."""
        with _reporting_damage():
            self._store.add(session, events, mark)

    def drop(self, session: str) -> None:
        """Removes a session from the file's bytes. This copies the file, so it takes time."""
        with _reporting_damage():
            self._store.drop(session)

    def search(self, query: Query) -> list[Hit]:
        """Best first."""
        with _reporting_damage():
            return Finder(self._store, query).hits()

    def related(self, prompt: str, known: str, session: str) -> list[Hit]:
        """What other sessions tell of the prompt's subject and `known` does not, best first. Often nothing."""
        with _reporting_damage():
            return related(self._store, prompt, known, session)
