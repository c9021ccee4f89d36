"""Decides what of a memory goes into an export, and into a report."""

from collections.abc import Iterator
from pathlib import Path

from recalld import report
from recalld.history import entries, legacy
from recalld.history.ledger import Checkpoint, Line, Pause, Unadopted
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore


class Contents:
    """The user's own entries, whether they are in the history or among the lost turns, and the ledger.

    What came from elsewhere and was not adopted stays out, since an import takes all of an export for the user's.
    """

    def __init__(self, store: HistoryStore) -> None:
        self._store, self._foreign = store, store.state.record.foreign
        self._lost = HistoryFile(store.state.lost.folder)
        extents = self._lost.catalog.extents | store.catalog.extents
        own = [session for session in extents if session not in self._foreign or self.text(session)]
        self.sessions = sorted(own, key=lambda session: extents[session].start)

    def text(self, session: str) -> bytes:
        text = self._store.text(session)
        if lost := self._lost.entries(session):
            text = entries.join(entries.merge(entries.split(text), lost))
        if (own := self._foreign.get(session)) is not None:
            text = entries.join(entry for entry in entries.split(text) if entry.at in own)
        return entries.without_original_secrets(text)

    def lines(self) -> Iterator[Line]:
        """Yield the ledger, less what holds only on this machine.

        A pause is such a line: on another machine it would hide what was done there during the same hours.
        """
        ledger, foreign = self._store.ledger, self._foreign.keys()
        for line in ledger.lines():
            if isinstance(line, Checkpoint) and not line.keys:
                yield Checkpoint(
                    {name: cursor for name, cursor in line.cursors.items() if not foreign & legacy.names_of(name)},
                    ends=line.ends,
                    incomplete=sorted({*line.incomplete, *filter(self._store.edited, ledger.checksums)}),
                    known_until={name: floor for name, floor in line.known_until.items() if name not in foreign},
                )
            elif not isinstance(line, Pause | Unadopted):
                yield line


def report_page(
    history: HistoryFile, root: str, cards: list[report.Card], resume_commands: dict[str, str]
) -> Iterator[bytes]:
    """Yield the report on a history. It runs in a child process, which has to import only this module for it."""
    sessions = (history.events(session, root) for session in history.catalog.extents)
    return (chunk.encode(errors="replace") for chunk in report.page(Path(root).name, cards, sessions, resume_commands))
