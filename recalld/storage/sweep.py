"""Erases what is forgotten from the files beside the history: other copies in the output folder, and in the state."""

import re
from collections.abc import Iterator
from contextlib import suppress

from recall_shim.shared import PAUSE_MARKER
from recalld.history.erase import Erasure
from recalld.storage.context_file import CONTEXT, KEPT
from recalld.storage.folder import CHUNK, Folder, is_half_written
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.output_dirs import IGNORE, ORIGINAL_OFFSETS, REPORT, TEAM, OutputDirs
from recalld.storage.state_dir import StateDir, discard

_NO_TEXT = (LEDGER, IGNORE, PAUSE_MARKER, ORIGINAL_OFFSETS)
_COPY = re.compile(r"\.?(history|context|report)[. ]")  # The names of Recall's files and of their copies.


def other_files(dirs: OutputDirs, state: StateDir) -> Iterator[tuple[Folder, str]]:
    """Yield each file in the output folder that Recall may edit, but for the three that it rewrites itself.

    What git tracks is left out, unless it is the user's own shared hand-off.
    """
    for folder, name, path in _files(dirs):
        rewritten = folder.path == dirs.own.path and name in (HISTORY, CONTEXT, REPORT)
        others = path.lower() in dirs.tracked or (path.startswith(f"{TEAM}/") and dirs.output.parts != (".recall",))
        if path == f"{TEAM}/{state.record.author}" or not (rewritten or others):
            yield folder, name


def shared_files(dirs: OutputDirs) -> Iterator[tuple[Folder, str]]:
    """Yield each file in the output folder that git tracks or is meant to."""
    for folder, name, path in _files(dirs):
        if path.startswith(f"{TEAM}/") or path.lower() in dirs.tracked:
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
            report = _is_report(folder, name) and (everything or path not in state.record.copies)
            if report or is_half_written(name) or (everything and erasure.sessions and _is_handoff(folder, name)):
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
        each.remove_half_written()
        if HistoryFile(each.lost.folder).edit(erasure.apply):
            each.prune_lost()
            each.save()


def _files(dirs: OutputDirs) -> Iterator[tuple[Folder, str, str]]:
    """Yield each file that may hold conversation text, with its path in the output folder."""
    output, private = dirs.output, dirs.private
    files = list(private.walk()) if private else []
    if not (private and private.path == output.path):
        files += [file for file in output.walk(deep=False) if _COPY.match(file[1])]
        with suppress(OSError):
            files += (output / TEAM).walk(deep=False)
    for folder, name in files:
        if not name.startswith(_NO_TEXT):
            yield folder, name, str((folder.path / name).relative_to(output.path))


def _is_report(folder: Folder, name: str) -> bool:
    return name.endswith(".html") and " · Recall</title>".encode() in folder.read(name, 4096)


def _is_handoff(folder: Folder, name: str) -> bool:
    return name.startswith(KEPT) or (name.startswith("context") and b" recall/" in folder.read(name, CHUNK))
