"""Works out what has happened to a project's files since they were mirrored, and brings the two into line.

They may have been edited, deleted, put back from a copy, moved with the project, or replaced by a checkout.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_shim.offline import stamp
from recalld.errors import DaemonError, RetryLater
from recalld.history.ledger import Ledger
from recalld.history.render import BLOCK
from recalld.storage import git
from recalld.storage.checkout import Checkout
from recalld.storage.context_file import CONTEXT, KEPT
from recalld.storage.folder import Folder, alike
from recalld.storage.journal import HISTORY, LEDGER, Journal
from recalld.storage.output_dirs import REPORT, OutputDirs
from recalld.storage.state_dir import StateDir

_SAVE_SECONDS = 0.2  # An editor may move a file away before it writes the new one, or `git clean` be half done.
_CHECKOUT_SECONDS = 5  # An older index lock is a stale one.


class Found(NamedTuple):
    ledger: Ledger  # Without a project id if the folder has none.
    differed: bool  # The history was not what the mirror held.
    moved_from: str


def reconcile(main: Checkout, state: StateDir, place: OutputDirs) -> Found:
    """Afterwards the mirror is this folder's or is empty; the caller copies what is new."""
    journal = Journal(place.own, sync=True)
    differed = _await_others(main, state, journal)
    if str(place.own.path) != state.facts.directory:
        _relocate(main, state, place, journal)
    history, ledger_file = journal.stamps()
    if history and not ledger_file and state.mirror.project() and _has_blocks(place.own):
        place.prepare()
        place.own.replace(LEDGER, state.mirror.folder.chunks(LEDGER))
    ledger, moved_from = journal.load(), ""
    project = ledger.header.project
    if project != state.facts.project or (not history and state.mirror.folder.stamp(HISTORY)):
        state.set_aside()
        moved_from = project and state.adopt(project)
    elif project and not alike(ledger_file, state.mirror.folder.stamp(LEDGER)):
        with suppress(
            DaemonError
        ):  # An older copy may have been put back. What was paused or forgotten since stays so.
            for line in ledger.secrets_missing(state.mirror.load()):
                journal.record(line)
                ledger.apply(line)
    if state.restorable and project == state.lost.project() and begins_with(place.own, state.lost.folder):
        state.drop_lost()  # It came back by itself, as from a stash.
    return Found(ledger, differed, moved_from)


def clone_stamps(main: Checkout) -> list[list[int]]:
    """Git makes these files once, with the clone."""
    return [stamp(f"{main.git_dir}/{name}") for name in ("description", "objects/info")]


def begins_with(folder: Folder, other: Folder) -> bool:
    """Whether the first folder's history begins with all of the second's."""
    offset = 0
    for chunk in other.chunks(HISTORY):
        if folder.read(HISTORY, len(chunk), offset) != chunk:
            return False
        offset += len(chunk)
    return True


def _has_blocks(folder: Folder) -> bool:
    return any(BLOCK.encode() in chunk for chunk in folder.chunks(HISTORY))


def _await_others(main: Checkout, state: StateDir, journal: Journal) -> bool:
    mirrored = state.mirror.folder.stamp(HISTORY)
    if mirrored and not all((*journal.stamps(), journal.folder.stamp(".gitignore"))):
        time.sleep(_SAVE_SECONDS)
    differed, lock = not alike(mirrored, journal.folder.stamp(HISTORY)), stamp(f"{main.git_dir}/index.lock")
    # Until git has written its index, a file that it has checked out looks like an edit of ours.
    if differed and lock and time.time() - lock[2] / 1e9 < _CHECKOUT_SECONDS:
        raise RetryLater("git is changing the project's files; try again in a moment")
    return differed


def _relocate(main: Checkout, state: StateDir, place: OutputDirs, journal: Journal) -> None:
    """Git has begun to track the usual folder, or `output_dir` has changed: the history follows from the mirror."""
    facts, mirror = state.facts, state.mirror
    same_clone = any(now and now == then for now, then in zip(clone_stamps(main), facts.repository, strict=False))
    if not facts.project or not (same_clone or os.path.lexists(f"{facts.directory}/{LEDGER}")):
        return
    if journal.project() == facts.project or not any(journal.stamps()):
        ledger = mirror.load()
        place.prepare()
        if mirror.folder.stamp(HISTORY):
            journal.write_history(mirror.folder.chunks(HISTORY))
        journal.write_ledger(ledger)
        if (old := Path(facts.directory)).is_relative_to(main.root):
            _vacate(main, state, Folder(main.root, *old.relative_to(main.root).parts), place.own)
        left = {*facts.copies, str(old / HISTORY), str(old / CONTEXT)}
        facts.copies = sorted(path for path in left if os.path.lexists(path) and Path(path).parent != place.own.path)


def _vacate(main: Checkout, state: StateDir, old: Folder, new: Folder) -> None:
    """Leave no second copy for `forget` to miss, unless git tracks it or it differs from the one that moved."""
    tracked = git.tracked(main.root, "/".join(old.parts)) if main.git_dir else set()
    if tracked is None or Journal(old, sync=False).project() != state.facts.project:
        return
    copied = (HISTORY, LEDGER) if alike(state.mirror.folder.stamp(HISTORY), old.stamp(HISTORY)) else ()
    for name in set(old.names()) - tracked:
        handoff = name == CONTEXT or name.startswith(KEPT)
        if handoff:
            new.replace(name, old.chunks(name))
        if handoff or name in (*copied, REPORT):
            old.remove(name)
