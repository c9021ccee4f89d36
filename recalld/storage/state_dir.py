"""A project's folder in the daemon's private state: a few facts, the mirror of its files, and its caches."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec

from recall_shim import name_for
from recalld import clock
from recalld.errors import DaemonError
from recalld.history.ledger import Ledger, Pause
from recalld.storage.folder import CHUNK, Folder, alike
from recalld.storage.journal import HISTORY, LEDGER, Journal

KEEP = 30 * clock.DAY  # How long the mirror outlives what it mirrors.

_FACTS = "project.json"


class ProjectRecord(msgspec.Struct):
    root: str
    project: str = ""  # The id in the mirrored ledger.
    directory: str = ""  # What is mirrored.
    repository: list[list[int]] = []  # Stamps that tell this clone from a later one at the same path.
    sessions: int = 0
    written: int = 0
    paused: bool = False
    lost_at: int = 0  # When the directory was found missing.
    loss_told: bool = False
    context_lines: str = ""  # Hashes of the lines that context.md has lately had.
    author: str = ""  # Of the team file that is this user's own.
    copies: list[str] = []  # Reports and former directories, which `forget` must name.


def known(home: Path) -> Iterator[ProjectRecord]:
    for path in sorted((home / "projects").glob(f"*/{_FACTS}")):
        with suppress(OSError, ValueError):
            yield msgspec.json.decode(path.read_bytes(), type=ProjectRecord)


class StateDir:
    def __init__(self, home: Path, root: Path) -> None:
        self.home = home
        self.folder = Folder(home, "projects", name_for(str(root)))
        self.caches = self.folder / "caches"
        self.mirror = Journal(self.folder / "mirror", sync=False)
        self.lost = Journal(self.folder / "lost", sync=True)  # A mirror whose original has vanished.
        self.facts = ProjectRecord(str(root))
        with suppress(OSError, ValueError):
            self.facts = msgspec.json.decode(self.folder.read(_FACTS, CHUNK), type=ProjectRecord)

    @property
    def record(self) -> ProjectRecord:
        return self.facts

    def save(self) -> None:
        data = msgspec.json.encode(self.facts)
        if data != self.folder.read(_FACTS, CHUNK):
            self.make(self.folder).replace(_FACTS, [data], sync=False)

    def make(self, folder: Folder) -> Folder:
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        folder.make()
        return folder

    def copy_from(self, original: Journal) -> None:
        """Make the mirror equal to `original`. A copy carries its original's time, by which the two are compared."""
        stale = [
            name
            for name, ours, theirs in zip((HISTORY, LEDGER), self.mirror.stamps(), original.stamps(), strict=True)
            if theirs and not alike(ours, theirs)
        ]
        for name in stale:
            self.make(self.mirror.folder).replace(name, original.folder.chunks(name), sync=False)
        self.mark_copied(original.folder, *stale)

    def mark_copied(self, original: Folder, *names: str) -> None:
        for name in names:
            if stamp := original.stamp(name):
                os.utime(self.mirror.folder.path / name, ns=(stamp[2], stamp[2]))

    def set_aside(self) -> None:
        """The original has vanished: add the mirror to what `restore` can bring back."""
        if not self.mirror.project():
            return
        with suppress(DaemonError):
            ledger = self.mirror.load()
            if (pause := ledger.open_pause) and pause.marker:  # Losing the marker is not the user's unpause.
                ledger.apply(Pause(pause.start))
            self.make(self.lost.folder)
            self.lost.write_ledger(merged(ledger, self.lost.load()))
        if self.mirror.folder.stamp(HISTORY):
            self.make(self.lost.folder)
            self.lost.write_history(joined(self.lost.folder, self.mirror.folder))
            self.facts.lost_at, self.facts.loss_told = clock.now(), False
        self.facts.project, self.facts.sessions, self.facts.context_lines = "", 0, ""
        self.save()
        discard(self.mirror.folder)
        discard(self.caches)

    @property
    def restorable(self) -> bool:
        return bool(self.facts.lost_at and self.lost.folder.stamp(HISTORY))

    def drop_lost(self) -> None:
        """Its ledger stays: it holds no text, and keeps out what was paused or forgotten."""
        self.lost.folder.remove(HISTORY)
        self.facts.lost_at = 0

    def adopt(self, project: str) -> str:
        """If the project with this id has moved here, take over its state. Returns where it was."""
        for other in known(self.home):
            if other.project == project and other.root != self.facts.root and not _present(other):
                old = StateDir(self.home, Path(other.root)).folder
                self.make(self.folder)
                for name in set(old.names()) - set(self.folder.names()) - {_FACTS}:
                    os.rename(old.path / name, self.folder.path / name)
                discard(old)
                self.facts = msgspec.structs.replace(other, root=self.facts.root)
                return other.root
        return ""

    def expire(self, keep: int) -> None:
        """Drop the text of a project that has been gone for `keep` milliseconds."""
        facts = self.facts
        if facts.project and not _present(facts):
            facts.lost_at = facts.lost_at or clock.now()
        elif not self.restorable:
            facts.lost_at = 0
        if facts.lost_at and clock.now() - facts.lost_at >= keep:
            if not _present(facts):
                self.set_aside()
            self.drop_lost()
        if self.folder.stamp(_FACTS):
            self.save()


def merged(ledger: Ledger, earlier: Ledger) -> Ledger:
    """Both ledgers, under the header of the first, which also wins where they differ."""
    both = Ledger()
    for line in chain(earlier.lines(), ledger.lines(), [ledger.header]):
        both.apply(line)
    return both


def joined(first: Folder, second: Folder) -> Iterator[bytes]:
    """Two histories as one, with one title."""
    if not first.stamp(HISTORY):
        yield from second.chunks(HISTORY)
        return
    yield from first.chunks(HISTORY)
    for number, chunk in enumerate(second.chunks(HISTORY)):
        if number == 0:
            chunk = chunk.partition(b"\n")[2] if chunk.startswith(b"# Recall history") else b"\n" + chunk
        yield chunk


def discard(folder: Folder) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.path)


def _present(facts: ProjectRecord) -> bool:
    return bool(facts.directory) and os.path.lexists(f"{facts.directory}/{LEDGER}")
