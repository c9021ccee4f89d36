"""Tells an accident to the history from a deletion that the user meant, and brings back what an accident took."""

from collections.abc import Iterator

from recalld.errors import DaemonError
from recalld.history import entries
from recalld.history.ledger import Checkpoint, Ledger, deletion_key, gap_key
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import Journal
from recalld.storage.state_dir import StateDir


def keep_or_record_deleted(state: StateDir, history: HistoryFile, mirrored: HistoryFile, ledger: Ledger) -> None:
    """Deal with the entries that the mirror has and the history lacks.

    After an accident they are kept as lost turns. Otherwise each gets a key in the ledger, so that no import brings it
    back unasked. Lost turns that have returned to the history are no longer kept.
    """
    if history.has_lost_from(mirrored, state.record.restored):
        state.move_to_lost(mirrored.folder)
    elif (project := ledger.header.project) and (keys := b"".join(_deletion_keys(project, history, mirrored))):
        Journal(history.folder, sync=True).record(Checkpoint(keys=keys))
        ledger.apply(Checkpoint(keys=keys))
    state.prune_lost(history)


def restore(store: HistoryStore) -> None:
    """Merge the lost turns back into the history. Raises DaemonError if there are none."""
    state = store.state
    if not state.restorable:
        raise DaemonError("there is nothing to restore: this project's history has lost no turns", "not_found")
    store.create()
    lost = HistoryFile(state.lost.folder)
    state.record.restored = lost.last_entry()
    state.save()
    store.file.merge(lost)
    store.mark_stale()  # Reading the files again mirrors them, and drops the lost turns.


def _deletion_keys(project: str, history: HistoryFile, mirrored: HistoryFile) -> Iterator[bytes]:
    for session in mirrored.differing(history):
        if deleted := entries.missing(mirrored.entries(session), history.entries(session)):
            yield gap_key(session)
            yield from (deletion_key(project, session, entry.comment) for entry in deleted)
