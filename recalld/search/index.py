"""The search index of one project."""

from collections.abc import Sequence
from pathlib import Path

from recalld.capture.events import Event
from recalld.search.finder import Finder
from recalld.search.query import Hit, Query
from recalld.search.store import Store


class Index:
    """A cache, used by one thread at a time. A missing, corrupt or outdated file is started afresh."""

    def __init__(self, path: Path) -> None:
        self._store = Store(path)

    def close(self) -> None:
        self._store.close()

    def marks(self) -> dict[str, str]:
        return self._store.marks()

    def add(self, session: str, events: Sequence[Event], mark: str) -> None:
        self._store.add(session, events, mark)

    def drop(self, session: str) -> None:
        self._store.drop(session)

    def search(self, query: Query) -> list[Hit]:
        return Finder(self._store, query).hits()

    def related(self, prompt: str, known: str, session: str) -> list[Hit]:
        return []
