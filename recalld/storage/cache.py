"""The base class of the caches. Each fills one part of the derived file, a session at a time and newest first."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable

from recalld.events import NOTES
from recalld.history.catalog import Extent
from recalld.storage.derived_file import DerivedFile
from recalld.storage.history_store import HistoryStore

_STEP_SECONDS = 0.01


class Cache(ABC):
    """Keeps one part of the derived file up to date with the history.

    Its owner names the sessions that may have grown with `note_changes`, and calls `step` until nothing is left.
    """

    name: str  # The part's name in the derived file.

    def __init__(self, file: DerivedFile, store: HistoryStore, revisions: dict[str, str]) -> None:
        """`revisions` says how much of each session the part has taken in so far."""
        self._file, self._store, self._revisions = file, store, revisions
        self._behind: dict[str, None] = {}  # The sessions that are still to be taken in, the most urgent last.
        self.bytes_taken = sum(Extent.at_revision(revision).length for revision in revisions.values())
        self.note_changes(store.catalog.extents)

    @property
    def bytes_behind(self) -> int:
        """About how much of the history the part has still to take in."""
        return self._store.catalog.size - self.bytes_taken if self._behind else 0

    def note_changes(self, sessions: Iterable[str]) -> None:
        if changed := set(filter(self._has_changed, sessions)):
            self._behind = dict.fromkeys(sorted(changed.union(self._behind), key=self._urgency))

    def step(self) -> bool:
        """Take in sessions for a moment, so that no hook has to wait long. Returns whether more is left."""
        deadline = time.monotonic() + _STEP_SECONDS
        while self._behind:
            session = next(reversed(self._behind))
            before, extent = self._revisions.get(session), self._store.catalog.extents[session]
            self._take_in(session, before)
            self._revisions[session] = extent.revision
            self.bytes_taken += extent.length - (Extent.at_revision(before).length if before else 0)
            del self._behind[session]
            if time.monotonic() > deadline:
                break
        return bool(self._behind)

    def save(self, source: str) -> None:
        """Save what is only in memory, before the file is closed."""
        if not self._file.is_current(self.name, source):
            is_behind = any(map(self._has_changed, self._store.catalog.extents))
            self._file.save(self.name, self._saved_value(), "" if is_behind else source)

    def _saved_value(self) -> object:
        return self._revisions

    @abstractmethod
    def _take_in(self, session: str, revision: str | None) -> None:
        """Take in what the session has gained since `revision`; with None, the whole session."""

    def _has_changed(self, session: str) -> bool:
        extent = self._store.catalog.extents.get(session)
        return extent is not None and extent.revision != self._revisions.get(session)

    def _urgency(self, session: str) -> tuple[bool, int, str]:
        """Rank a session: the notes and the sessions that have grown come first, then the newest."""
        return session in self._revisions or session == NOTES, self._store.catalog.extents[session].end, session
