"""Brings up to date what earlier releases left in another place, or under another name, than this one would."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from recall_shim.checkouts import Checkout, folded, same_folder, worktrees
from recalld.errors import DaemonError
from recalld.project.config import Config
from recalld.project.locate import locate
from recalld.stamps import modified_ns
from recalld.storage import erasing
from recalld.storage.folder import Folder
from recalld.storage.journal import LEDGER
from recalld.storage.output_dirs import TEAM
from recalld.storage.state_dir import StateDir, discard, known

log = logging.getLogger(__name__)


def move_memory_to_bare_repository(state: StateDir, main: Checkout, output_dir: str) -> None:
    """If a bare repository has no memory and just one of its worktrees has, move that up for all of them to share.

    Release 0.1.0 kept it in the worktree. Where several have a memory, each remains a project of its own.
    """
    if main.git_dir or output_dir != Config().output_dir or os.path.lexists(main.root / output_dir):
        return
    states = [StateDir(state.home, top) for top in worktrees(main.root)]
    match [other for other in states if other.record.original_exists()]:
        case [old]:
            folder = Folder(Path(old.record.root), output_dir)
            if old.record.directory == str(folder.path) and TEAM not in folder.names():  # Git may track those.
                with suppress(OSError), folder.locked():
                    folder.path.rename(main.root / output_dir)
                    state.take_over(old)


def refuse_if_memory_has_moved(state: StateDir, main: Checkout) -> None:
    """Raise DaemonError for a worktree whose memory has moved up, so that a late job starts no new one there."""
    linked = main.git_dir and main.git_dir.parent.name == "worktrees"
    if linked and not state.folder.names() and (root := locate(str(main.root), Config()).root) != main.root:
        raise DaemonError(f"the memory of {main.root} has moved to {root}; try again", "missing")


def delete_earlier_caches(state: StateDir) -> None:
    """Delete the caches of releases up to 0.3.0, which quote the history."""
    for name in ("catalog", "digests", "overview"):
        state.caches.remove(name)
    discard(state.caches / "search")


def join_spellings(home: Path) -> None:
    """Join the states that one folder has under several spellings. The one with the latest mirror is kept.

    On macOS, paths that differ in case or Unicode form name the same folder. Releases up to 0.3.0 took each spelling
    for a project of its own, each with a mirror and caches, of which `forget` reached only one.
    """
    alike: dict[str, list[Path]] = {}
    for record in known(home):
        alike.setdefault(folded(record.root), []).append(Path(record.root))
    for roots in (roots for roots in alike.values() if len(roots) > 1):
        states = [StateDir(home, root) for root in roots]
        states.sort(key=lambda state: modified_ns(state.mirror.folder.stamp(LEDGER)), reverse=True)
        for state in states:
            kept = next(other for other in states if same_folder(Path(other.record.root), Path(state.record.root)))
            try:
                if kept is not state:
                    _join(state, kept)
            except (OSError, DaemonError) as error:
                log.warning("cannot join the two states of %s: %s", kept.record.root, error)


def _join(duplicate: StateDir, kept: StateDir) -> None:
    """Move into `kept` what only `duplicate` holds, and delete the rest. After a crash it can be done again."""
    erasing.delete_caches(duplicate)
    for state in (duplicate, kept):
        state.migrate()
    ours, theirs = kept.record, duplicate.record
    if theirs.project != ours.project:  # Its mirror is of a history that has since been deleted.
        duplicate.set_aside()
    ours.erased = ""  # So the project erases all that was forgotten once more, from the turns that now arrive too.
    ours.ids, ours.foreign = theirs.ids | ours.ids, theirs.foreign | ours.foreign
    ours.copies, ours.exports = sorted({*ours.copies, *theirs.copies}), sorted({*ours.exports, *theirs.exports})
    kept.save()
    kept.add_to_lost_ledger(duplicate.lost.load())
    kept.move_to_lost(duplicate.lost.folder)
    discard(duplicate.folder)
