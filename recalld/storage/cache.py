"""The base class of the caches. Each fills one part of the derived file, a session at a time and newest first."""

import time
from abc import ABC, abstractmethod

from recalld.events import NOTES
from recalld.history.catalog import Revision
from recalld.storage.derived_file import DerivedFile
from recalld.storage.history_store import HistoryStore

_STEP_SECONDS = 0.02


class Cache(ABC):
    """Keeps one part of the derived file up to date with a history that only grows. Call `step` before each use."""

    name: str  # The part's name in the derived file.

    def __init__(self, file: DerivedFile, store: HistoryStore, revisions: dict[str, Revision]) -> None:
        """`revisions` says how much of each session the part has taken in so far."""
        self._file, self._store, self._revisions = file, store, revisions
        self._queue: list[str] = []
        self._queued_at_size = 0  # The size of the history when `_queue` was made.

    @property
    def behind(self) -> list[str]:
        """The sessions that are still to be taken in, the most urgent last."""
        catalog = self._store.catalog
        if catalog.size != self._queued_at_size:
            lengths = {session: revision.length for session, revision in self._revisions.items()}
            grown = [session for session, extent in catalog.extents.items() if extent.length != lengths.get(session)]
            self._queue, self._queued_at_size = sorted(grown, key=self._urgency), catalog.size
        return self._queue

    @property
    def bytes_taken(self) -> int:
        return sum(revision.length for revision in self._revisions.values())

    @property
    def bytes_behind(self) -> int:
        """About how much of the history the part has still to take in."""
        return self._store.catalog.size - self.bytes_taken if self.behind else 0

    def step(self) -> bool:
        """Take in sessions for a moment, so that no hook has to wait long. Returns whether more is left."""
        deadline, behind = time.monotonic() + _STEP_SECONDS, self.behind
        while behind:
            session = behind[-1]
            self._take_in(session, self._revisions.get(session))
            self._revisions[session] = self._store.catalog.extents[session].revision
            behind.pop()
            if time.monotonic() > deadline:
                break
        return bool(behind)

    def save(self, source: str) -> None:
        """Save what is only in memory, before the file is closed."""
        if not self._file.is_current(self.name, source):
            self._file.save(self.name, self._saved_value(), "" if self.behind else source)

    def _saved_value(self) -> object:
        return self._revisions

    @abstractmethod
    def _take_in(self, session: str, revision: Revision | None) -> None:
        """Take in what the session has gained since `revision`; with None, the whole session."""

    def _urgency(self, session: str) -> tuple[bool, int, str]:
        """Rank a session: the notes and the sessions that have grown come first, then the newest."""
        return session in self._revisions or session == NOTES, self._store.catalog.extents[session].end, session
