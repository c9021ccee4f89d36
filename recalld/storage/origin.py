"""Tells the user's own sessions from those of a memory that came from elsewhere.

A stranger could have written any file in the project's folder, so none of them can prove that a session is the user's.
Only the state folder can, and the transcripts that this machine's agents hold for the project.
"""

from collections.abc import Callable
from contextlib import suppress

from recall_shim.shared import PAUSE_MARKER
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.history import legacy
from recalld.history.ledger import Forget, ForgetSession, Ledger, Pause, Restriction, Unadopted, ledger_of
from recalld.storage.context_file import set_context_aside
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import Journal
from recalld.storage.output_dirs import OutputDirs
from recalld.storage.state_dir import StateDir


def mark_foreign(
    state: StateDir, history: HistoryFile, mirrored: HistoryFile, ledger: Ledger, local_sessions: Callable[[], set[str]]
) -> None:
    """Record which of the sessions that have appeared in the history are not known to be the user's."""
    record, project = state.record, ledger.header.project
    copies = mirrored, HistoryFile(state.lost.folder)
    trusted = record.ids.get(project, False)  # Whether this memory as a whole is known to be the user's.
    if project and project not in record.ids:  # It may be a copy of a project that this machine knows.
        relatives = state.relatives(project)
        trusted = any(other.record.ids[project] for other in relatives)
        for other in relatives:
            record.foreign = other.record.foreign | record.foreign
    sessions = history.catalog.extents.keys() - {NOTES}
    unknown = sessions.difference(record.foreign, *(copy.catalog.extents for copy in copies))
    if trusted:
        unknown -= ledger.checksums.keys()
    if unknown:
        unknown -= {name for session in local_sessions() for name in legacy.names_of(session)}
    record.foreign |= {session: set() for session in unknown}
    # Notes have no transcript, so they are the user's only if the sessions around them are.
    doubtful = bool(unknown) or not (trusted or sessions - record.foreign.keys())
    if doubtful and NOTES not in record.foreign:
        own = {entry.at for copy in copies for entry in copy.entries(NOTES)}
        if any(entry.at not in own for entry in history.entries(NOTES)):
            record.foreign[NOTES] = own
    if unknown or (doubtful and not mirrored.stamp):
        set_context_aside(history.folder)
    if project:
        record.ids.setdefault(project, trusted or (bool(sessions) and not sessions & record.foreign.keys()))
    state.save()


def suspend_strangers_lines(
    state: StateDir, dirs: OutputDirs, ledger: Ledger, local_sessions: Callable[[], set[str]]
) -> Ledger:
    """Rewrite a stranger's ledger so that its pauses and forgets wait for `adopt`, and return it.

    A line that is also in one of the state folder's ledgers is the user's own, and stays in effect.
    """
    record, project = state.record, ledger.header.project
    if record.ids.get(project) or (project in record.ids and project not in record.strangers):
        return ledger
    states, own = [state, *state.relatives(project)], Ledger()  # `own` gets all lines that the state folder has.
    for copy in (copy for each in states for copy in (each.mirror, each.lost)):
        with suppress(DaemonError):
            for line in copy.load().lines():
                own.apply(line)
    if seen := [each.record for each in states if project in each.record.ids]:  # It has been judged before.
        is_strangers = all(project in other.strangers and not other.ids[project] for other in seen)
    else:  # A stranger's ledger names none of the user's sessions.
        named = {*ledger.cursors, *ledger.checksums} - {NOTES}
        is_strangers = named.isdisjoint(own.checksums) and named.isdisjoint(local_sessions())
    if not is_strangers:
        return ledger
    record.strangers.add(project)
    state.save()
    # A pause in a ledger without sessions may be the user's own, from before the first turn.
    kinds = Restriction if ledger.checksums else Forget | ForgetSession
    if theirs := [line for line in own.lines_to_add(ledger) if isinstance(line, kinds)]:
        if (pause := ledger.open_pause) and pause.marker and pause in theirs:
            dirs.output.remove(PAUSE_MARKER)
        ledger = ledger_of([ledger.header, *(Unadopted(line) if line in theirs else line for line in ledger.lines())])
        Journal(dirs.own, sync=True).write_ledger(ledger)
    return ledger


def adopt(store: HistoryStore) -> int:
    """Make all that the history and the ledger hold the user's own, and return how many sessions were not."""
    for line in store.ledger.to_adopt():
        # A pause loses its `marker` flag. Its marker file was removed on arrival, and that must not end it.
        store.record(Pause(line.start, line.end) if isinstance(line, Pause) else line)
    record = store.state.record
    adopted = record.foreign.keys() & store.catalog.extents.keys()
    record.foreign = {session: own for session, own in record.foreign.items() if session not in adopted}
    record.ids[store.ledger.header.project] = True
    store.state.save()
    store.mark_stale()  # Reading the files again erases what is now forgotten.
    return len(adopted - {NOTES})
