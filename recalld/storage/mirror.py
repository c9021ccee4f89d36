"""Keeps a copy of a project's history and ledger in the state folder, where `git clean` cannot reach it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from recall_shim.checkouts import Checkout
from recall_shim.shared import Stamp, stamp
from recalld.errors import RetryLater
from recalld.history.ledger import Ledger, Line, Written, encode
from recalld.stamps import size_of
from recalld.storage.folder import Folder
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.state_dir import StateDir


class Mirror:
    """Writes the copy. A full disk does not stop capture: the copy falls behind, and a later append renews it."""

    def __init__(self, main: Checkout, state: StateDir) -> None:
        self._main, self._state = main, state
        self.is_current = False

    def update(self, history: HistoryFile, ledger: Ledger) -> None:
        """Copy the history and the ledger beside it, if they differ. Raises RetryLater if one has just gone."""
        state, record = self._state, self._state.record
        record.project, record.directory = ledger.header.project, str(history.folder.path)
        record.repository, record.sessions = clone_stamps(self._main), history.catalog.sessions
        record.ids.setdefault(record.project, False)
        state.save()
        if not state.disk_is_full:
            with state.unless_full():
                self._copy(history)
        self.is_current = not state.disk_is_full
        if self.is_current:
            state.lost.folder.remove(LEDGER)  # The project's own ledger now holds all that this one did.
            state.save()

    def append(self, name: str, data: bytes, original: Stamp) -> None:
        """Append to one of the two files what its original has just gained. `original` is that file's new stamp."""
        if self.is_current:
            self.is_current = False
            with suppress(FileNotFoundError), self._state.unless_full():  # The state folder may have been deleted.
                self._state.mirror.folder.append(name, data, sync=False)
                self._state.date_mirror(name, original)
                self.is_current = True

    def append_line(self, line: Line, original: Stamp, *, confirmed: bool) -> None:
        data = encode(line) + encode(Written()) if confirmed else encode(line)
        self.append(LEDGER, data, original)

    def _copy(self, history: HistoryFile) -> None:
        state, source = self._state, history.folder
        mirror = state.make(state.mirror.folder)
        if not history.stamp:
            mirror.remove(HISTORY)
        elif not state.mirrors(HISTORY, history.stamp):
            mirror.replace(HISTORY, _unless_deleted(history.without_secrets(), source, HISTORY), sync=False)
            state.record.mirror_extra = size_of(mirror.stamp(HISTORY)) - size_of(history.stamp)
            state.date_mirror(HISTORY, history.stamp)
        if not state.mirrors(LEDGER, ledger_stamp := source.stamp(LEDGER)):
            mirror.replace(LEDGER, _unless_deleted(source.chunks(LEDGER), source, LEDGER), sync=False)
            state.date_mirror(LEDGER, ledger_stamp)


def clone_stamps(main: Checkout) -> list[Stamp]:
    """Return the stamps of files that git makes once, with the clone. They identify the clone even after a move."""
    return [stamp(f"{main.git_dir}/{name}") for name in ("description", "objects/info")]


def _unless_deleted(chunks: Iterable[bytes], folder: Folder, name: str) -> Iterator[bytes]:
    """Yield a file's `chunks`, then raise RetryLater if it is gone: a missing file reads as an empty one."""
    yield from chunks
    if not folder.stamp(name):
        raise RetryLater(f"{folder.path / name} was deleted while it was copied; try again in a moment")
