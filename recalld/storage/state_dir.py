"""A project's folder in the daemon's private state: its record, the mirror of its files, lost turns and caches."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from recall_shim import name_for
from recall_shim.shared import Stamp
from recalld import clock
from recalld.errors import DaemonError
from recalld.history.ledger import (
    FORMAT,
    Checkpoint,
    Header,
    Ledger,
    Pause,
    gap_key,
    ledger_of,
    loss_key,
)
from recalld.stamps import modified_ns, size_of
from recalld.storage.folder import CHUNK, Folder, is_half_written
from recalld.storage.history_file import Foreign, HistoryFile
from recalld.storage.journal import HISTORY, LEDGER, Journal

KEEP = 30 * clock.DAY  # How long lost turns can be restored.

_RECORD = "project.json"
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class ProjectRecord(msgspec.Struct):
    """What this machine knows about a project, beyond its files."""

    root: str
    format: int = 1
    project: str = ""  # The id in the mirrored ledger.
    directory: str = ""  # The folder that is mirrored.
    repository: list[Stamp] = []  # Stamps that tell this git clone from a later one at the same path.
    mirror_extra: int = 0  # Bytes by which redaction has made the mirrored history longer than its original.
    sessions: int = 0
    written: int = 0  # When the history last changed.
    paused: bool = False
    lost_at: int = 0  # When turns were last found missing.
    loss_told: bool = False  # A session start has told the user about that.
    gone: bool = False  # `expire` has found the mirrored folder missing, as on a disk that is not plugged in.
    # The session and comment of the last entry that a restore or a merge added. The next append clears it.
    restored: tuple[str, bytes] | None = None
    ids: dict[str, bool] = {}  # Every ledger id seen here, and whether that memory is the user's own.
    foreign: Foreign = {}
    strangers: set[str] = set()  # The ids of ledgers that named none of the user's sessions when they arrived.
    unadopted: bool = False  # The history holds entries from elsewhere, or the ledger a stranger's lines.
    erased: str = ""  # `Ledger.forgets_checksum` as it was when every file was last known to be clean.
    checked: dict[str, Stamp] = {}  # The output folder's other files, as they were when last found clean.
    unwritable: list[str] = []  # The packagers' ignore files that the user was told to change by hand.
    notices: list[str] = []  # To be said once, at the next session start.
    context_lines: str = ""  # The checksum of context.md, and short hashes of the lines that it has lately had.
    deleted_lines: set[int] = set()  # Checksums of lines in an edited context.md that quote words deleted by hand.
    last_heard: str = ""  # The session whose turns a hook brought last.
    author: str = ""  # The name of this user's own file in `team/`.
    copies: list[str] = []  # Reports and former directories, which `forget` must name.
    exports: list[str] = []  # Exports that were written or merged here, which `forget` must name too.

    def original_exists(self) -> bool:
        """Tell whether the folder that is mirrored still has a ledger."""
        return bool(self.directory) and os.path.lexists(f"{self.directory}/{LEDGER}")


def known(home: Path) -> Iterator[ProjectRecord]:
    """Yield the record of every project in the state folder."""
    for path in sorted((home / "projects").glob(f"*/{_RECORD}")):
        with suppress(OSError, ValueError):
            yield msgspec.json.decode(path.read_bytes(), type=ProjectRecord)


def caches_of(home: Path, root: str) -> Folder:
    """Return the folder of a project's caches, without reading its record as a StateDir does."""
    return _folder_of(home, root) / "caches"


def _folder_of(home: Path, root: str) -> Folder:
    return Folder(home, "projects", name_for(root))


class StateDir:
    """Manages one project's folder in the state.

    `mirror` is a copy of the project's history and ledger. `lost` holds the turns that an accident has taken from the
    history, for `recall restore`.
    """

    def __init__(self, home: Path, root: Path) -> None:
        self.home = home
        self.folder = _folder_of(home, str(root))
        self.caches = caches_of(home, str(root))
        self.mirror = Journal(self.folder / "mirror", sync=False)
        self.lost = Journal(self.folder / "lost", sync=True)
        self.disk_is_full = False  # The last write to the record or the mirror found the disk full.
        self.moved_from = ""  # The project's former root, once `take_over` has brought its state here.
        self.record = ProjectRecord(str(root), FORMAT)
        with suppress(OSError, ValueError):
            self.record = msgspec.json.decode(self.folder.read(_RECORD, 64 * CHUNK), type=ProjectRecord)
        if self.record.format < 2:  # Format 1 took every memory for the user's own.
            self.record.ids = dict.fromkeys(filter(None, (self.record.project, self.lost.project())), True)

    def save(self) -> None:
        """Write the record if it has changed. A full disk only sets `disk_is_full`."""
        with self.unless_full():
            data = msgspec.json.encode(self.record, order="deterministic")
            if data != self.folder.read(_RECORD, len(data) + 1):
                self.make(self.folder).replace(_RECORD, [data], sync=bool(self.record.foreign))

    @contextmanager
    def unless_full(self) -> Iterator[None]:
        """Skip the rest of the block if the disk is full, so that capture goes on without the state."""
        try:
            self.disk_is_full = False
            yield
        except OSError as error:
            if error.errno not in _DISK_FULL:
                raise
            self.disk_is_full = True

    def make(self, folder: Folder) -> Folder:
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        folder.make()
        return folder

    def remember_export(self, path: Path) -> None:
        """Record where an export lies, so that `forget` can name it."""
        self.record.exports = sorted({*filter(os.path.exists, self.record.exports), str(path)})
        self.save()

    def migrate(self) -> None:
        """Bring a state folder of format 1 up to date: its copies still hold the original plugin's secrets."""
        if self.record.format < FORMAT:
            for folder in (self.mirror.folder, self.lost.folder):
                if before := folder.stamp(HISTORY):
                    folder.replace(HISTORY, HistoryFile(folder).without_secrets())
                    if folder is self.mirror.folder:
                        self.record.mirror_extra += size_of(folder.stamp(HISTORY)) - size_of(before)
                        self.date_mirror(HISTORY, before)
            self.lost.load()  # This shortens a ledger that has grown long.
            self.record.format = FORMAT
            self.save()

    def remove_half_written(self) -> None:
        """Delete what a crash has left of new files, which may hold text that is deleted or forgotten later."""
        for folder in (self.mirror.folder, self.lost.folder, self.caches):
            for name in filter(is_half_written, folder.names()):
                folder.remove(name)

    def relatives(self, *ids: str) -> list["StateDir"]:
        """Return the state of other folders that have held one of these memories: before a move, or as a copy."""
        others = (
            StateDir(self.home, Path(other.root))
            for other in known(self.home)
            if other.root != self.record.root and (other.format < 2 or other.ids.keys() & ids)
        )
        return [other for other in others if other.record.ids.keys() & ids]

    def mirrors(self, name: str, original: Stamp) -> bool:
        """Tell whether the mirror has the version of a file with that stamp, by comparing size and time."""
        copy = self.mirror.folder.stamp(name)
        extra = self.record.mirror_extra if name == HISTORY else 0
        if not (copy and original):
            return copy == original
        return size_of(copy) == size_of(original) + extra and modified_ns(copy) == modified_ns(original)

    def date_mirror(self, name: str, original: Stamp) -> None:
        """Give a mirrored file the time of its original, which is how `mirrors` recognises it."""
        os.utime(self.mirror.folder.path / name, ns=(modified_ns(original), modified_ns(original)))

    @property
    def restorable(self) -> bool:
        return bool(self.lost.folder.stamp(HISTORY))

    def move_to_lost(self, folder: Folder) -> None:
        """Move the history in another of the state's folders to the lost turns."""
        if not folder.stamp(HISTORY):
            return
        self.record.lost_at, self.record.loss_told = clock.now(), False
        self.save()
        history = HistoryFile(folder)
        if self.restorable:
            history.merge(HistoryFile(self.lost.folder))
        os.replace(folder.path / HISTORY, self.make(self.lost.folder).path / HISTORY)

    def add_to_lost_ledger(self, ledger: Ledger) -> None:
        """Add a ledger's lines to the one beside the lost turns, which is used while the project has none."""
        for line in list(ledger.lines_to_add(self.lost.load())):
            ledger.apply(line)
        if ledger.header.project:
            self.make(self.lost.folder)
            self.lost.write_ledger(ledger)

    def prune_lost(self, history: HistoryFile | None = None) -> None:
        """Drop the lost turns that `history` has, and the file if none remain."""
        lost = HistoryFile(self.lost.folder)
        if history:
            lost.subtract(history)
        if not lost.catalog.extents:
            self.drop_lost()

    def drop_lost(self) -> None:
        """Delete the lost turns. A ledger beside them stays: it keeps out what was paused or forgotten."""
        self.lost.folder.remove(HISTORY)
        self.record.lost_at = 0

    def set_aside(self) -> None:
        """Turn the mirror into lost turns, because its original has vanished or is now another memory."""
        if not any(self.mirror.stamps()):
            return
        with suppress(DaemonError):
            ledger = self.mirror.load()
            if (pause := ledger.open_pause) and pause.marker:  # Losing the marker is not the user's unpause.
                ledger.apply(Pause(pause.start))
            self.add_to_lost_ledger(ledger)
        self.move_to_lost(self.mirror.folder)
        self.prune_lost()
        record = self.record
        record.project, record.sessions, record.context_lines, record.unadopted = "", 0, "", False
        self.save()
        discard(self.mirror.folder)
        discard(self.caches)

    def take_over(self, old: "StateDir") -> None:
        """Move here the state of the folder that this project was moved from. The mirror must be empty.

        The record changes last, so that after a crash the move is done again.
        """
        old.migrate()
        self.add_to_lost_ledger(old.lost.load())
        self.move_to_lost(old.lost.folder)
        self.make(self.folder)
        for source, target in ((old.mirror.folder, self.mirror.folder), (old.caches, self.caches)):
            discard(target)
            with suppress(FileNotFoundError):
                os.rename(source.path, target.path)
        ours, theirs = self.record, old.record
        self.record = msgspec.structs.replace(
            theirs,
            root=ours.root,
            lost_at=(theirs.lost_at or ours.lost_at) if self.restorable else 0,
            ids=ours.ids | theirs.ids,
            strangers=ours.strangers | theirs.strangers,
            foreign=ours.foreign | theirs.foreign,
            erased="" if self.restorable else theirs.erased,  # The lost turns may hold what was forgotten there.
        )
        self.save()
        discard(old.folder)
        self.moved_from = theirs.root

    def expire(self, keep: int) -> None:
        """Delete the lost turns, or the mirror of a vanished folder, once they are `keep` milliseconds old.

        Their age counts from `lost_at`, which starts again when the folder is first found to be gone.
        """
        self.migrate()
        record = self.record
        gone = bool(record.project) and not record.original_exists()
        if not (gone or self.restorable):
            record.lost_at = 0
        elif not record.lost_at or (gone and not record.gone):
            record.lost_at = clock.now()
        record.gone = gone
        if record.lost_at and clock.now() - record.lost_at >= keep:
            if gone:
                self.set_aside()
            if keep:  # Otherwise the user has asked to forget them.
                self._keep_loss_keys()
            self.drop_lost()
        if self.folder.stamp(_RECORD):
            self.save()

    def _keep_loss_keys(self) -> None:
        """Record which entries the lost turns hold, so that they can be taken again from the agents' transcripts."""
        lost, keys = HistoryFile(self.lost.folder), []
        for session in lost.catalog.extents:
            keys += [gap_key(session), *map(loss_key, lost.events(session, self.record.root))]
        if keys:
            header = Header(FORMAT, self.lost.project() or self.record.project)
            self.add_to_lost_ledger(ledger_of([header, Checkpoint(keys=b"".join(keys))]))


def discard(folder: Folder) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.path)
