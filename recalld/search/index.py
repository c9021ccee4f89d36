"""The search index of one project."""

import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Self

from recalld.events import Event
from recalld.search.index_file import DAMAGE, SCHEMA, IndexFile
from recalld.search.messages import context_of
from recalld.search.query import Hit, Query
from recalld.search.quotes import quoted
from recalld.search.ranking import Search
from recalld.search.related import related_messages, subject_of


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """Raise the errors that damage causes as `sqlite3.DatabaseError`. The file has no checksums to show it sooner."""
    try:
        yield
    except DAMAGE as error:
        raise sqlite3.DatabaseError(f"the search index is damaged: {error!r}") from error


class Index:
    """Adds sessions to a project's index, and searches it. For one thread at a time.

    Damage raises `sqlite3.DatabaseError`, after which the database must be deleted.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        """`db` must have the tables of `index_file.SCHEMA`."""
        with _reporting_damage():
            self._file = IndexFile(db)

    @classmethod
    def in_memory(cls) -> Self:
        """Return an empty index that no file keeps."""
        db = sqlite3.connect(":memory:", check_same_thread=False)
        db.executescript(SCHEMA)
        index = cls(db)
        weakref.finalize(index, db.close)
        return index

    def add(self, session: str, events: Sequence[Event]) -> None:
        """Take the events appended to a session since the last call."""
        with _reporting_damage():
            self._file.add(session, events)

    def search(self, query: Query) -> list[Hit]:
        """Return the best hits first."""
        with _reporting_damage():
            return Search(self._file, query).hits()

    def recall(self, prompt: str, known: str, session: str, budget: int) -> str:
        """Quote what other sessions tell of the prompt's subject and `known` does not, in at most `budget` bytes.

        Often that is nothing.
        """
        with _reporting_damage():
            subject = subject_of(self._file, prompt)
            if not subject or not (messages := related_messages(self._file, subject, session)):
                return ""
            return quoted(messages, subject, partial(context_of, self._file), f"{prompt}\n{known}", budget)
