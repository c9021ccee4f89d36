"""The search index of one project."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recalld.capture.events import Event
from recalld.search.passages import Kind
from recalld.search.query import Hit, Query
from recalld.search.store import Store
from recalld.search.terms import terms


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
        table = self._store.table
        scores = np.zeros(len(table))
        for term in set(terms(query.text[:2000])):
            found = np.unique(self._store.occurrences(term))
            scores[found] += np.log(1 + len(table) / (len(found) + 1))
        best = [number for number in np.argsort(-scores)[: query.limit].tolist() if scores[number]]
        read = self._store.read(best)
        hits = []
        for number in best:
            _, session, branch, text = read[number]
            at, kind = int(table.at[number]), Kind(int(table.kind[number])).name.lower()
            hits.append(
                Hit(Event("reply", at, session=session).id, session, at, kind, branch, text, scores.item(number))
            )
        return hits

    def related(self, prompt: str, known: str, session: str) -> list[Hit]:
        return []
