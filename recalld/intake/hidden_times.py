"""Remembers when private, paused and capture-off turns took place, so that their commits can be withheld.

The file is in `off/keys/` in Recall's home. It has a line for each turn, with a folder and two times, and no text.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from recall_shim.off import append
from recall_shim.shared import Stamp, stamp

_FILE = f"{'0' * 24}.times"  # In a custom RECALL_HOME, `uninstall` removes only files that are named like this.


class HiddenTime(msgspec.Struct, frozen=True, array_like=True):
    start: int
    end: int
    directory: str  # Where the session ran.
    project: str  # The project's id, by which the line still counts after a move; "" if it was not known.


class HiddenTimes:
    """Reads and adds to the file, which all projects share."""

    def __init__(self, home: Path) -> None:
        self._path = home / "off/keys" / _FILE
        self._seen: Stamp = ()
        self._times: set[HiddenTime] = set()

    def add(self, times: Iterable[tuple[int, int]], directory: str, project: str = "") -> None:
        """Record the start and end of each turn. Recording them again adds nothing. Raises OSError."""
        new = {HiddenTime(start, end, os.path.realpath(directory), project) for start, end in times}
        if new and (new := new - self._read()):
            # The newline comes first, so that a torn line spoils no later one.
            append(str(self._path), b"".join(b"\n" + msgspec.json.encode(time) for time in new))

    def of_project(self, folders: Collection[Path], ids: Collection[str]) -> list[tuple[int, int]]:
        """Return the times of the sessions that ran in one of the folders, or for one of the project ids."""
        prefixes = tuple(f"{folder}/" for folder in folders)
        return [
            (time.start, time.end)
            for time in self._read()
            if f"{time.directory}/".startswith(prefixes) or (time.project and time.project in ids)
        ]

    def _read(self) -> set[HiddenTime]:
        if (now := stamp(self._path)) != self._seen:
            self._seen, self._times = now, set()
            for line in self._path.read_bytes().split(b"\n") if now else ():
                with suppress(ValueError):
                    self._times.add(msgspec.json.decode(line, type=HiddenTime))
        return self._times
