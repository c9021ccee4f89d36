"""The history that a report is made from, in a form that a child process can read while the project goes on."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from recalld.history.catalog import Revision
from recalld.report import Card, page
from recalld.stamps import inode_of
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore


class ReportSource(NamedTuple):
    history: HistoryFile
    root: str
    revisions: dict[str, Revision]  # Of each session, when the report was asked for.

    @classmethod
    def of(cls, store: HistoryStore) -> Self:
        return cls(store.file, store.root, {name: extent.revision for name, extent in store.catalog.extents.items()})

    def page(self, handoff: list[Card], resume_commands: dict[str, str]) -> Iterator[bytes]:
        sessions = (self.history.events(name, self.root, revision) for name, revision in self.revisions.items())
        chunks = page(Path(self.root).name, handoff, sessions, resume_commands)
        return (chunk.encode(errors="replace") for chunk in chunks)

    def still_in(self, store: HistoryStore) -> bool:
        """Tell whether the history has at most been appended to since. If not, the page may hold forgotten text."""
        now = store.catalog.extents
        same_file = inode_of(store.file.stamp) == inode_of(self.history.stamp)
        return same_file and all(
            name in now and (now[name].revision == revision or store.file.added(name, revision) is not None)
            for name, revision in self.revisions.items()
        )
