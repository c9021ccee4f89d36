"""Works out what has happened to a project's files since they were mirrored, and loses nothing by it.

They may have been edited, cut, deleted, put back from a copy, moved with the project, or replaced by a checkout.
"""

import json
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from recall_shim.shared import Stamp, stamp
from recalld import clock
from recalld.errors import DaemonError, RetryLater
from recalld.history import entries, legacy
from recalld.history.catalog import Catalog
from recalld.history.ledger import FORMAT, Cursor, Header, Ledger, Take, deletion_key, gap_key
from recalld.history.render import BLOCK
from recalld.storage import git, origin
from recalld.storage.checkout import Checkout
from recalld.storage.context_file import CONTEXT, KEPT
from recalld.storage.folder import CHUNK, Folder, size_of
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER, Journal
from recalld.storage.output_dirs import ORIGINAL_OFFSETS, REPORT, OutputDirs, index_stamp
from recalld.storage.state_dir import ProjectRecord, StateDir, known

SAVE_SECONDS = 0.2  # An editor may move a file away before it writes the new one, or `git clean` be half done.


class VanishedFiles:
    """Times how long the project's files have been missing, so that a save in progress is not taken for a loss."""

    def __init__(self) -> None:
        self._missing_since: float | None = None

    def wait(self, state: StateDir, dirs: OutputDirs) -> None:
        """Raise RetryLater while a file has only just vanished."""
        history, now = dirs.own.stamp(HISTORY), time.monotonic()
        if state.mirror.folder.stamp(HISTORY) and not (size_of(history) and dirs.own.stamp(LEDGER) and dirs.ready):
            self._missing_since = self._missing_since or now
            if now - self._missing_since < SAVE_SECONDS:
                raise RetryLater(f"the files in {dirs.own.path} are changing; try again in a moment")
        self._missing_since = None


def await_git(main: Checkout, state: StateDir, dirs: OutputDirs) -> None:
    """Raise RetryLater if git may have just checked out the history: until `dirs` show that, it looks like an edit."""
    busy = git.is_writing(main) or dirs.git_index != index_stamp(main)
    if busy and not state.mirrors(HISTORY, dirs.own.stamp(HISTORY)):
        raise RetryLater("git is changing the project's files; try again in a moment")


def open_ledger(
    main: Checkout, state: StateDir, dirs: OutputDirs, local_sessions: Callable[[], set[str]]
) -> tuple[Ledger, str]:
    """Load the project's ledger and add to it all that the state's copies know. Also return where it moved from.

    The ledger has no project id if the folder has none. Afterwards the mirror is this memory's, or is empty.
    """
    journal, moved_from = Journal(dirs.own, sync=True), ""
    if str(dirs.own.path) != state.record.directory:
        _relocate(main, state, dirs, journal)
    if not journal.has_ledger() and state.mirror.project() and _has_blocks(dirs.own):
        dirs.prepare()
        dirs.own.replace(LEDGER, state.mirror.folder.chunks(LEDGER))
    ledger = journal.load()
    project = ledger.header.project
    if not project or project != state.record.project:
        state.set_aside()
        if project and (old := _former_state(main, state, project)):
            state.take_over(old)
            moved_from = old.record.root
        elif not project and (old := _state_of_clone(main, state)):
            old.set_aside()
            state.take_over(old)
            moved_from = old.record.root
    if project:
        outdated = not state.mirrors(LEDGER, dirs.own.stamp(LEDGER))
        if outdated:
            ledger = origin.suspend_strangers_lines(state, dirs, ledger, local_sessions)
        for copy in (state.mirror, state.lost) if outdated else (state.lost,):
            with suppress(DaemonError):
                for line in list(ledger.lines_to_add(copy.load())):
                    journal.record(line)
                    ledger.apply(line)
    return ledger, moved_from


def start_ledger(state: StateDir, dirs: OutputDirs, ledger: Ledger, catalog: Catalog) -> None:
    """Give `ledger` a new id and write it, for a history that has none or does not exist yet.

    It may hold what a vanished ledger knew, so that nothing is taken twice and no pause is dropped.
    """
    dirs.prepare()
    dirs.own.make_private(HISTORY)
    extents = catalog.entries
    ledger.apply(Header(FORMAT, secrets.token_hex(16)))
    if extents:
        ledger.cursors = _original_cursors(dirs.own) | ledger.cursors
    unsealed = extents.keys() - ledger.seals.keys()
    for session in unsealed.difference(*map(legacy.names_of, ledger.cursors)):
        # The original plugin dated a session by its start, and dropped the offsets of old ones.
        ledger.floors[session] = extents[session].end if extents[session].marker else clock.now()
    for session in unsealed:
        ledger.seals[session] = extents[session].crc
        if extents[session].marker:  # Its pauses went with its ledger.
            ledger.guarded.add(session)
    state.record.ids[ledger.header.project] = not extents.keys() & state.record.foreign.keys()
    state.save()
    Journal(dirs.own, sync=True).write_ledger(ledger)


def keep_lost_turns(state: StateDir, history: HistoryFile, mirrored: HistoryFile, ledger: Ledger) -> None:
    """Keep what the history has lost by accident, and stop keeping what has come back to it.

    What was deleted on purpose gets a key in the ledger, so that no export brings it back.
    """
    if history.has_lost_from(mirrored, state.record.restored):
        state.keep_history(mirrored.folder)
    elif (project := ledger.header.project) and (keys := b"".join(_deletion_keys(project, history, mirrored))):
        Journal(history.folder, sync=True).record(Take(keys=keys))
        ledger.apply(Take(keys=keys))
    state.prune_lost(history)


def _deletion_keys(project: str, history: HistoryFile, mirrored: HistoryFile) -> Iterator[bytes]:
    for session in mirrored.differing(history):
        if deleted := entries.missing(mirrored.entries(session), history.entries(session)):
            yield gap_key(session)
            yield from (deletion_key(project, session, entry.comment) for entry in deleted)


def clone_stamps(main: Checkout) -> list[Stamp]:
    """Return the stamps of files that git makes once, with the clone."""
    return [stamp(f"{main.git_dir}/{name}") for name in ("description", "objects/info")]


def _same_clone(main: Checkout, record: ProjectRecord) -> bool:
    return any(now and now == then for now, then in zip(clone_stamps(main), record.repository, strict=False))


def _former_state(main: Checkout, state: StateDir, project: str) -> StateDir | None:
    """Find the state that this memory had before it was moved. A copy does not take its original's."""
    for other in state.relatives(project):
        record = other.record
        if not record.original_exists() and (not os.path.isdir(record.root) or _same_clone(main, record)):
            return other
    return None


def _state_of_clone(main: Checkout, state: StateDir) -> StateDir | None:
    """Find the state that this git clone had before it was moved, for when no ledger came along to name it."""
    for record in known(state.home) if main.git_dir else ():
        if record.root != state.record.root and _same_clone(main, record):
            old = Path(record.root)
            if not (record.original_exists() or _same_clone(Checkout(old, old, old / ".git"), record)):
                return StateDir(state.home, old)
    return None


def _original_cursors(folder: Folder) -> dict[str, Cursor]:
    """Return how far the original plugin had read each transcript."""
    with suppress(ValueError, RecursionError):
        offsets = msgspec.convert(json.loads(folder.read(ORIGINAL_OFFSETS, CHUNK)), dict[str, int])
        return {session: {"offset": offset} for session, offset in offsets.items() if offset > 0}
    return {}


def _has_blocks(folder: Folder) -> bool:
    return any(BLOCK.encode() in chunk for chunk in folder.chunks(HISTORY))


def _relocate(main: Checkout, state: StateDir, dirs: OutputDirs, journal: Journal) -> None:
    """Write the history to a new folder from the mirror: git now tracks the old one, or `output_dir` has changed."""
    record, mirror = state.record, state.mirror
    if not record.project or not (_same_clone(main, record) or record.original_exists()):
        return
    if journal.project() == record.project or not any(journal.stamps()):
        ledger = mirror.load()
        dirs.prepare()
        if mirror.folder.stamp(HISTORY):
            dirs.own.replace(HISTORY, mirror.folder.chunks(HISTORY))
        journal.write_ledger(ledger)
        if (old := Path(record.directory)).is_relative_to(main.root):
            _vacate(main, state, Folder(main.root, *old.relative_to(main.root).parts), dirs.own)
        left = {*record.copies, str(old / HISTORY), str(old / CONTEXT)}
        record.copies = sorted(path for path in left if os.path.lexists(path) and Path(path).parent != dirs.own.path)


def _vacate(main: Checkout, state: StateDir, old: Folder, new: Folder) -> None:
    """Remove the files from the old folder, unless git tracks them or they differ from those that moved."""
    tracked = git.tracked(main.root, "/".join(old.parts)) if main.git_dir else set()
    if tracked is None or Journal(old, sync=False).project() != state.record.project:
        return
    copied = (HISTORY, LEDGER) if state.mirrors(HISTORY, old.stamp(HISTORY)) else ()
    for name in set(old.names()) - tracked:
        handoff = name == CONTEXT or name.startswith(KEPT)
        if handoff:
            new.replace(name, old.chunks(name))
        if handoff or name in (*copied, REPORT):
            old.remove(name)
