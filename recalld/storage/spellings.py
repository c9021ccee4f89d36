"""Joins the states that one folder has under several spellings.

On macOS, paths that differ in case or Unicode form name the same folder. Releases up to 0.3.0 took each spelling for a
project of its own, each with a mirror and caches, of which `forget` reached only one.
"""

from pathlib import Path

from recall_shim.checkouts import folded, same_folder
from recalld.stamps import modified_ns
from recalld.storage.journal import LEDGER
from recalld.storage.state_dir import StateDir, discard, known


def duplicates(home: Path) -> list[tuple[StateDir, StateDir]]:
    """Return each state that repeats another, paired with the one to keep: that whose mirror is the latest."""
    alike: dict[str, list[Path]] = {}
    for record in known(home):
        alike.setdefault(folded(record.root), []).append(Path(record.root))
    pairs = []
    for roots in (roots for roots in alike.values() if len(roots) > 1):
        states = sorted((StateDir(home, root) for root in roots), key=_last_mirrored, reverse=True)
        for state in states:
            kept = next(other for other in states if same_folder(Path(other.record.root), Path(state.record.root)))
            if kept is not state:
                pairs.append((state, kept))
    return pairs


def join(duplicate: StateDir, kept: StateDir) -> None:
    """Move into `kept` what only `duplicate` holds, and delete the rest. After a crash it can be done again."""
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


def _last_mirrored(state: StateDir) -> int:
    return modified_ns(state.mirror.folder.stamp(LEDGER))
