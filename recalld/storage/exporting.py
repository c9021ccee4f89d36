"""Decides what of a memory goes into an export."""

from collections.abc import Iterator
from typing import IO

from recalld import clock
from recalld.history import entries, legacy
from recalld.history.ledger import FORMAT, Line, Pause, Take, Unadopted
from recalld.storage import export_file
from recalld.storage.export_file import Manifest
from recalld.storage.history_store import HistoryStore


def export(store: HistoryStore, file: IO[bytes], repository: list[str], off: bytes, *, redacted: bool) -> list[str]:
    """Write the user's own entries and the ledger, and return the sessions written.

    What came from elsewhere and was not adopted stays out, since an import takes all of an export for the user's.
    """
    extents = store.catalog.entries
    sessions = [name for name in extents if not extents[name].foreign or _own_text(store, name)]
    sessions.sort(key=lambda name: extents[name].start)
    manifest = Manifest(FORMAT, store.name, sorted(store.state.record.ids), repository, redacted, sessions)
    export_file.write(file, manifest, _lines(store), off, (_own_text(store, name) for name in sessions))
    return sessions


def _own_text(store: HistoryStore, session: str) -> bytes:
    text, own = store.text(session), store.catalog.entries[session].own
    if own is not None:
        text = entries.join(entry for entry in entries.split(text) if entry.at in own)
    return entries.without_original_secrets(text)


def _lines(store: HistoryStore) -> Iterator[Line]:
    """Yield the ledger, less what holds only for this copy of the history."""
    ledger, foreign = store.ledger, store.state.record.foreign.keys()
    for line in ledger.lines():
        if isinstance(line, Pause):  # One that lasts must not pause the other machine.
            yield Pause(line.start, line.end or max(clock.now(), line.start))
        elif isinstance(line, Take) and not line.keys:
            yield Take(
                {name: cursor for name, cursor in line.cursors.items() if not foreign & legacy.names_of(name)},
                ends=line.ends,
                guarded=sorted({*line.guarded, *filter(store.edited, ledger.seals)}),
                floors={name: floor for name, floor in line.floors.items() if name not in foreign},
            )
        elif not isinstance(line, Unadopted):
            yield line
