"""Erases what is forgotten from the files beside the history: other copies in the output folder, and in the state."""

from collections.abc import Iterator

from recall_shim.shared import PAUSE_MARKER
from recalld.history.erase import Erasure
from recalld.storage.context_file import CONTEXT
from recalld.storage.folder import CHUNK, TEMPORARY, Folder
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.output_dirs import IGNORE, ORIGINAL_OFFSETS, REPORT, TEAM, OutputDirs
from recalld.storage.state_dir import StateDir, discard

_NO_TEXT = (LEDGER, IGNORE, PAUSE_MARKER, ORIGINAL_OFFSETS)
_COPIES = ("history", "context", "report")  # How the names of copies begin, in a folder that has other uses.


def other_files(dirs: OutputDirs, state: StateDir) -> Iterator[tuple[Folder, str]]:
    """Yield each file in the output folder that may hold conversation text, but for the three that Recall rewrites.

    A teammate's files and whatever else git tracks are left out. The user's own shared file is not.
    """
    private = dirs.private
    for folder, name in (private or dirs.own).walk():
        path = str((folder.path / name).relative_to(dirs.output.path))
        if path.startswith(f"{TEAM}/"):
            wanted = name == state.record.author
        elif folder.path == dirs.own.path and name in (HISTORY, CONTEXT, REPORT):
            wanted = False
        else:
            ours = private or (folder.path == dirs.own.path and name.lstrip(".").startswith(_COPIES))
            wanted = bool(ours) and path.lower() not in dirs.tracked and not name.startswith(_NO_TEXT)
        if wanted:
            yield folder, name


def is_text(folder: Folder, name: str) -> bool:
    """Tell whether a file can be searched and edited as UTF-8. An archive or a file in UTF-16 cannot."""
    return b"\0" not in folder.read(name, CHUNK)


def sweep_output(dirs: OutputDirs, state: StateDir, erasure: Erasure, *, everything: bool) -> None:
    """Erase from the output folder's other files: from `everything`, or only from those not checked before."""
    checked = {}
    for folder, name in list(other_files(dirs, state)):
        path = str(folder.path / name)
        if everything or state.record.checked.get(path) != folder.stamp(name):
            # A report's text is encoded, and an old hand-off does not say which session each line came from.
            report = name.endswith(".html") and (everything if path in state.record.copies else "report" in name)
            if report or _is_half_written(name) or (everything and erasure.sessions and name.startswith("context")):
                folder.remove(name)
            elif is_text(folder, name):
                HistoryFile(folder, name).edit(erasure.apply)
        checked[path] = folder.stamp(name)
    state.record.checked = checked
    for name in (CONTEXT, REPORT) if everything else ():
        dirs.own.remove(name)


def sweep_state(state: StateDir, erasure: Erasure) -> None:
    """Erase from the lost turns here, and from the state that the project has left under other paths."""
    relatives = state.relatives(*state.record.ids)
    for other in relatives:
        if not other.record.original_exists():
            other.set_aside()
            discard(other.caches)
    for each in (state, *relatives):
        for folder in (each.mirror.folder, each.lost.folder):
            for name in filter(_is_half_written, folder.names()):
                folder.remove(name)
        if HistoryFile(each.lost.folder).edit(erasure.apply):
            each.prune_lost()
            each.save()


def _is_half_written(name: str) -> bool:
    return name.startswith(".") and name.endswith(TEMPORARY)
