"""Finds a project's ledger and its folder in the state, even if the project or its files have moved."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from recall_shim.checkouts import Checkout
from recalld.errors import DaemonError
from recalld.history.ledger import Ledger
from recalld.history.render import BLOCK
from recalld.storage import git, origin
from recalld.storage.context_file import CONTEXT, EDITED_PREFIX
from recalld.storage.folder import Folder
from recalld.storage.journal import HISTORY, LEDGER, Journal
from recalld.storage.mirror import clone_stamps
from recalld.storage.output_dirs import REPORT, OutputDirs
from recalld.storage.state_dir import ProjectRecord, StateDir, known


def open_ledger(main: Checkout, state: StateDir, dirs: OutputDirs, local_sessions: Callable[[], set[str]]) -> Ledger:
    """Return the project's ledger. If the project has moved, its state is brought along.

    Lines that only the ledger's copies in the state folder have are added to it. If the project has no ledger, the one
    returned is empty. If it has another ledger than the one that was mirrored, the mirror's turns become lost turns.
    """
    journal = Journal(dirs.own, sync=True)
    if str(dirs.own.path) != state.record.directory:
        _relocate(main, state, dirs, journal)
    if not journal.has_ledger() and state.mirror.project() and _has_blocks(dirs.own):  # Only the ledger was deleted.
        dirs.prepare()
        dirs.own.replace(LEDGER, state.mirror.folder.chunks(LEDGER))
    ledger = journal.load()
    project = ledger.header.project
    if not project or project != state.record.project:
        state.set_aside()
        if old := _former_state(main, state, project) if project else _state_of_clone(main, state):
            if not project:  # The files did not come along, so the old mirror's turns are lost ones.
                old.set_aside()
            state.take_over(old)
    if project:
        if not state.mirrors(LEDGER, dirs.own.stamp(LEDGER)):
            ledger = origin.suspend_strangers_lines(state, dirs, ledger, local_sessions)
            _complete(ledger, journal, state.mirror)
        _complete(ledger, journal, state.lost)
    return ledger


def _complete(ledger: Ledger, journal: Journal, copy: Journal) -> None:
    """Add to the project's ledger, in memory and on disk, the lines that only a copy has. A damaged one adds none."""
    with suppress(DaemonError):
        for line in list(ledger.lines_to_add(copy.load())):
            journal.record(line)
            ledger.apply(line)


def _same_clone(main: Checkout, record: ProjectRecord) -> bool:
    """Tell whether the record was made for this very git clone, wherever that was then."""
    return any(now and now == then for now, then in zip(clone_stamps(main), record.repository, strict=False))


def _former_state(main: Checkout, state: StateDir, project: str) -> StateDir | None:
    """Find the state that this memory had before it was moved. If the old folder is still there, this is a copy."""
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


def _has_blocks(folder: Folder) -> bool:
    """Tell whether this Recall, and not only the original plugin, has written to the folder's history."""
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
            _clear_old_folder(main, state, Folder(main.root, *old.relative_to(main.root).parts), dirs.own)
        left = {*record.copies, str(old / HISTORY), str(old / CONTEXT)}
        record.copies = sorted(path for path in left if os.path.lexists(path) and Path(path).parent != dirs.own.path)


def _clear_old_folder(main: Checkout, state: StateDir, old: Folder, new: Folder) -> None:
    """Remove the files from the old folder, unless git tracks them or they differ from those that moved."""
    tracked = git.tracked(main.root, "/".join(old.parts)) if main.git_dir else set()
    if tracked is None or Journal(old, sync=False).project() != state.record.project:
        return
    copied = (HISTORY, LEDGER) if state.mirrors(HISTORY, old.stamp(HISTORY)) else ()
    for name in set(old.names()) - tracked:
        handoff = name == CONTEXT or name.startswith(EDITED_PREFIX)
        if handoff:
            new.replace(name, old.chunks(name))
        if handoff or name in (*copied, REPORT):
            old.remove(name)
