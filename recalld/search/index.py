"""The search index of one project."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from recalld.events import Event
from recalld.search.additions import additions
from recalld.search.everyday import PROMPT_READ
from recalld.search.index_file import DAMAGE, IndexFile, SessionAdditions
from recalld.search.messages import request_of
from recalld.search.query import Hit, Query
from recalld.search.quotes import quoted
from recalld.search.ranking import Search
from recalld.search.related import related_messages


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """Raise the errors that damage causes as `sqlite3.DatabaseError`. The file has no checksums to show it sooner."""
    try:
        yield
    except DAMAGE as error:
        raise sqlite3.DatabaseError(f"the search index is damaged: {error!r}") from error


class Index:
    """Adds sessions to a project's index file, and searches it. For one thread at a time.

    It is a cache: a missing, corrupt or outdated file is started afresh on opening.

    Damage that shows later raises `sqlite3.DatabaseError`: close the index, delete its file and fill a new one.
    """

    def __init__(self, path: Path) -> None:
        self._file = IndexFile(path)

    def close(self) -> None:
        self._file.close()

    def revisions(self) -> dict[str, str]:
        """For each session, the revision last given to `add`."""
        return self._file.revisions()

    def add(self, session: str, events: Sequence[Event], revision: str) -> None:
        """Take the events appended to a session since the last call, in one transaction with the revision."""
        with _reporting_damage():
            self._file.add([SessionAdditions(session, additions(events, self._file.edited(session)), revision)])

    def drop(self, session: str) -> None:
        """Take a session out of all answers. Its bytes stay until `purge`, or the next question or opening."""
        self._file.drop(session)

    def purge(self) -> None:
        """Remove the bytes of dropped sessions. If there are any, this copies the file, so it takes time."""
        with _reporting_damage():
            self._file.purge()

    def set_stamp(self, stamp: str) -> None:
        """Record which state of the history the index matches, for `across.search_closed`."""
        self._file.stamp = stamp

    def search(self, query: Query) -> list[Hit]:
        """Return the best hits first."""
        with _reporting_damage():
            self._file.purge()
            return Search(self._file, query).hits()

    def recall(self, prompt: str, known: str, session: str, budget: int) -> str:
        """Quote what other sessions tell of the prompt's subject and `known` does not, in at most `budget` bytes.

        Often that is nothing.
        """
        with _reporting_damage():
            self._file.purge()
            prompt = prompt[:PROMPT_READ]
            messages = related_messages(self._file, prompt, session)
            return quoted(messages, partial(request_of, self._file), f"{prompt}\n{known}", budget) if messages else ""
