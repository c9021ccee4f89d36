"""Reads a project's files again when another program has changed them, and loses nothing by it.

They may have been edited, cut, deleted, put back from a copy, moved with the project, or replaced by a checkout. The
mirror shows what they were before.
"""

import time
from collections.abc import Callable

from recalld.errors import DaemonError, RetryLater
from recalld.history.erase import Erasure
from recalld.stamps import size_of
from recalld.storage import derived_file, erasing, git, lost_turns, origin
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.opening import open_ledger
from recalld.storage.output_dirs import OutputDirs, index_stamp

SAVE_SECONDS = 0.2  # An editor may move a file away before it writes the new one, or `git clean` be half done.


class Reloader:
    """Keeps a `HistoryStore` in step with the files.

    `local_sessions` gives the ids of the sessions that this machine's agents hold for the project.
    """

    def __init__(self, store: HistoryStore, local_sessions: Callable[[], set[str]] = set) -> None:
        self._store, self._local_sessions = store, local_sessions
        self._missing_since: float | None = None
        self._has_read = False

    def catch_up(self, dirs: OutputDirs) -> None:
        """Take in the changes made from outside. Raises RetryLater while another program seems to be writing."""
        store = self._store
        store.dirs = dirs
        if not store.is_current:
            self._wait_for_save()
            self._wait_for_git()
            self._read()
        if forgets := store.ledger.forgets():
            erasing.erase_from_new_files(dirs, store.state, Erasure(forgets))
        store.update_ignore_files()

    def _wait_for_save(self) -> None:
        """Raise RetryLater while a file has only just vanished, so that a save in progress is not taken for a loss."""
        dirs, now = self._store.dirs, time.monotonic()
        all_there = size_of(dirs.own.stamp(HISTORY)) and dirs.own.stamp(LEDGER) and dirs.has_gitignore
        if self._store.state.mirror.folder.stamp(HISTORY) and not all_there:
            self._missing_since = self._missing_since or now
            if now - self._missing_since < SAVE_SECONDS:
                raise RetryLater(f"the files in {dirs.own.path} are changing; try again in a moment")
        self._missing_since = None

    def _wait_for_git(self) -> None:
        """Raise RetryLater if git may have just checked out a teammate's history, which would look like an edit."""
        main, state, dirs = self._store.main, self._store.state, self._store.dirs
        git_is_busy = git.is_writing(main) or dirs.git_index != index_stamp(main)
        if git_is_busy and not state.mirrors(HISTORY, dirs.own.stamp(HISTORY)):
            raise RetryLater("git is changing the project's files; try again in a moment")

    def _read(self) -> None:
        """Make the files, the state folder and the store agree. It is safe to interrupt at any point."""
        store, state, dirs = self._store, self._store.state, self._store.dirs
        state.remove_half_written()
        state.migrate()
        # Reading the files for the first time is no change in itself, so the saved caches may still be good.
        rewritten = self._has_read or not state.mirrors(HISTORY, dirs.own.stamp(HISTORY))
        store.ledger = open_ledger(store.main, state, dirs, self._local_sessions)
        store.exists = bool(store.ledger.header.project)
        history = self._open_history()
        self._wait_for_git()
        changed = self._compare_with_mirror(history)
        if not store.exists:
            store.ledger = state.lost.load()
            if history.stamp:
                store.expect(history.stamp == store.file.stamp)
                store.start_ledger(history.catalog)
        if erasing.forget_again(store, history, changed):
            rewritten = True
        store.switch_to(history, rewritten=rewritten)
        self._has_read = True

    def _open_history(self) -> HistoryFile:
        own = self._store.dirs.own
        stamp = own.stamp(HISTORY)
        if catalog := derived_file.saved_catalog(self._store.state, stamp):
            history = HistoryFile(own, catalog=catalog)
            if history.stamp == stamp:
                return history
        if own.read(HISTORY, 2) in (b"\xff\xfe", b"\xfe\xff"):
            raise DaemonError(f"{own.path / HISTORY} was saved as UTF-16; save it as UTF-8")
        return HistoryFile(own)

    def _compare_with_mirror(self, history: HistoryFile) -> set[str]:
        """Deal with what the history has gained and lost from outside, and return the sessions that are new or changed.

        The session "" stands for the text above the first one.
        """
        store, state = self._store, self._store.state
        is_known_memory = store.ledger.header.project in ("", *state.record.ids)
        if is_known_memory and state.mirrors(HISTORY, history.stamp):
            return set()
        mirrored = HistoryFile(state.mirror.folder)
        changed = {"", *history.differing(mirrored)}
        origin.mark_foreign(state, history, mirrored, store.ledger, self._local_sessions)
        erasing.delete_caches(state)
        erasing.erase_deleted(store.dirs, state, history, mirrored)
        lost_turns.keep_or_record_deleted(state, history, mirrored, store.ledger)
        return changed
