"""Finds the files that hold words of a project's conversations, by the list in `recall_shim.places`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from recall_shim.places import PLACES, Area, Holds
from recall_shim.shared import PAUSE_MARKER
from recalld.storage.folder import CHUNK, Folder, is_half_written
from recalld.storage.journal import LEDGER
from recalld.storage.output_dirs import IGNORE, ORIGINAL_OFFSETS, TEAM, OutputDirs
from recalld.storage.state_dir import StateDir

_NO_TEXT = (LEDGER, IGNORE, PAUSE_MARKER, ORIGINAL_OFFSETS)
_COPY = re.compile(r"\.?(history|context|report)[. ]")  # The names of Recall's files and of their copies.


class Copy(NamedTuple):
    """A file that holds words of the project's conversations, and that Recall may change."""

    folder: Folder
    name: str
    holds: Holds

    @property
    def path(self) -> Path:
        return self.folder.path / self.name

    @property
    def is_text(self) -> bool:
        """Whether it can be searched and edited as UTF-8. An archive or a file in UTF-16 cannot."""
        return b"\0" not in self.folder.read(self.name, CHUNK)


def copies(dirs: OutputDirs, state: StateDir) -> list[Copy]:
    """Return all of the project's copies, including those in the state folders of its other or former paths."""
    found = [*in_output(dirs, state), *in_state(state)]
    for other in state.relatives(*state.record.ids):
        if other.record.original_exists():  # A project of its own: only its lost turns count.
            found += (copy for copy in in_state(other) if copy.holds is Holds.TURNS or is_half_written(copy.name))
        else:  # It is gone, so its mirror may be the last copy of some turns.
            found += (
                copy._replace(holds=Holds.TURNS) if copy.holds is Holds.HISTORY else copy for copy in in_state(other)
            )
    return found


def in_output(dirs: OutputDirs, state: StateDir) -> Iterator[Copy]:
    """Yield the copies in the output folder. Of the files that git tracks, only the user's shared hand-off is one."""
    for folder, name, path in _output_files(dirs):
        # In a folder with other uses, `team/` may have been there before Recall.
        is_shared = path.lower() in dirs.tracked or (path.startswith(f"{TEAM}/") and dirs.output.parts != (".recall",))
        if path == f"{TEAM}/{state.record.author}" or not is_shared:
            listed = _listed(name) if folder.path == dirs.own.path else None
            yield Copy(folder, name, listed or _by_content(folder, name))


def in_state(state: StateDir) -> Iterator[Copy]:
    """Yield the copies in the project's state folder, and the shim's copies of its hand-off."""
    for place in PLACES:
        if place.area is Area.STATE:
            paths = list(state.folder.path.glob(place.pattern))
        elif place.area is Area.HOME:
            paths = [path for path in state.home.glob(place.pattern) if _may_be_projects(path, state)]
        else:
            continue
        for path in paths:
            if not path.is_dir():
                yield Copy(Folder(state.home, *path.parent.relative_to(state.home).parts), path.name, place.holds)


def shared_files(dirs: OutputDirs) -> Iterator[tuple[Folder, str]]:
    """Yield each file in the output folder that git tracks or is meant to."""
    for folder, name, path in _output_files(dirs):
        if path.startswith(f"{TEAM}/") or path.lower() in dirs.tracked:
            yield folder, name


def _output_files(dirs: OutputDirs) -> Iterator[tuple[Folder, str, str]]:
    """Yield each file that may hold conversation text, with its path in the output folder."""
    output, private = dirs.output, dirs.private
    files = list(private.walk()) if private else []
    if not (private and private.path == output.path):
        files += [(folder, name) for folder, name in output.walk(deep=False) if _COPY.match(name) or _listed(name)]
        with suppress(OSError):
            files += (output / TEAM).walk(deep=False)
    for folder, name in files:
        if not name.startswith(_NO_TEXT):
            yield folder, name, str((folder.path / name).relative_to(output.path))


def _listed(name: str) -> Holds | None:
    matching = (place for place in PLACES if place.area is Area.OUTPUT and fnmatchcase(name, place.pattern))
    return next((place.holds for place in matching), None)


def _by_content(folder: Folder, name: str) -> Holds:
    """Tell what a file holds that the user, a crash or a sync service has put into the output folder."""
    if is_half_written(name):
        return Holds.CACHE
    if name.endswith(".html") and " · Recall</title>".encode() in folder.read(name, 4096):
        return Holds.PAGE
    if _listed(name) is Holds.QUOTES or (name.startswith("context") and b" recall/" in folder.read(name, CHUNK)):
        return Holds.QUOTES
    return Holds.TURNS


def _may_be_projects(path: Path, state: StateDir) -> bool:
    """Whether one of the shim's copies is this project's, here or where it was before, or too damaged to tell."""
    record = state.record
    with suppress(OSError, ValueError, TypeError, LookupError):
        saved = json.loads(path.read_bytes())
        return bool(saved["root"] == record.root or saved["id"] in (record.project, *record.ids))
    return True
