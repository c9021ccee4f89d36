"""One project's files and caches, and the blocking steps that keep them current."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from recall_shim.checkouts import Checkout
from recall_shim.shared import PAUSE_MARKER, Stamp, stamp
from recalld import clock
from recalld.clients.adapter import SessionRef
from recalld.clients.read_ahead import ReadBatch, Reading
from recalld.clients.registry import adapter_for
from recalld.errors import DaemonError, RetryLater, reported
from recalld.handoff.layout import Item
from recalld.handoff.memory import Memory
from recalld.handoff.surroundings import Surroundings
from recalld.intake import pausing
from recalld.intake.intake import Intake
from recalld.privacy.text_filter import TextFilter
from recalld.project import hook_output, offline_handoff, past, upgrades
from recalld.project.backlog import Backlog, Followed, captures
from recalld.project.caches import Caches
from recalld.project.config import Config, Loaded, Settings
from recalld.project.git_filter import GitFilter
from recalld.project.locate import main_checkout
from recalld.project.snapshot import CachedHandoff, Snapshot
from recalld.stamps import modified_at, modified_ns
from recalld.storage import branches, erasing, git, team
from recalld.storage.context_file import CONTEXT, is_unedited
from recalld.storage.context_writer import current_handoff
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.output_dirs import OutputDirs, resolve_output_dirs
from recalld.storage.reloading import Reloader
from recalld.storage.state_dir import ProjectRecord, StateDir

T = TypeVar("T")


class Project:
    """One project's history store, intake and caches, with the blocking operations on them.

    Only the jobs of its worker may touch it. Everything that it holds can be read again from disk, so it may be closed
    between any two jobs. `run` opens it, and the attributes declared below exist only while it is open.
    """

    main: Checkout
    state: StateDir
    store: HistoryStore
    _reloader: Reloader
    intake: Intake
    caches: Caches

    def __init__(self, home: Path, record: ProjectRecord, settings: Settings, followed: Mapping[str, Followed]) -> None:
        """Create a closed project, without touching a file. Hooks may change `followed` even while a job runs."""
        self.home, self.root = home, Path(record.root)
        self.snapshot = Snapshot(record, restorable=bool(record.lost_at))
        self._settings = settings
        self.loaded_config = Loaded()  # As it was when the current job began.
        self.is_open = False
        self.rewrites = 0  # How often the history has changed in any other way than by an append.
        self._followed, self._backlog = followed, Backlog(settings)
        self.privacy = TextFilter(
            forgotten=lambda: self.store.ledger.forgotten,
            redacts=lambda: self.config.redact,
            open_sessions=lambda: self.intake.filters.values(),
        )
        self._handoffs: dict[Checkout, CachedHandoff] = {}  # The latest hand-off of each checkout.
        self._last_refresh: CachedHandoff | None = None  # The one that `needs_refresh` compares the files with.

    @property
    def config(self) -> Config:
        return self.loaded_config.config

    def run(self, action: Callable[["Project"], T]) -> T:
        """Open and lock the project, take in other programs' changes, and call `action`. Raises only DaemonError."""
        try:
            self.loaded_config = self._settings.load()
            dirs = self._open()
            with dirs.own.locked():
                upgrades.refuse_if_memory_has_moved(self.state, self.main)
                self._reloader.catch_up(dirs)
                self.caches.open()
                pausing.follow_marker(self.store)
                result = action(self)
                self._update_record()
            return result
        except RetryLater:
            if self.is_open:
                self.store.mark_stale()
            raise
        except Exception as error:
            explained = reported(error)
            if isinstance(error, FileNotFoundError) and self._is_in_output(error.filename):
                explained = RetryLater(str(explained))  # Someone has deleted the folder during the job.
            if explained.code in ("fault", "internal"):
                self.close(save=False)  # What is in memory may be ahead of the files.
            raise explained from None
        finally:
            self._publish()

    def _purge_caches(self) -> None:
        """Delete the caches, in memory and on disk, since they may hold words that have left the history."""
        self.rewrites += 1
        self._handoffs, self._last_refresh = {}, None
        self.caches.delete()
        erasing.delete_caches(self.state)
        self._backlog.reset()

    def close(self, *, save: bool = True) -> None:
        """Free what the project holds in memory. With `save`, first write the derived file."""
        if self.is_open:
            if save:
                self._save_caches()
            self.caches.close()
            self._backlog.skipped += self.intake.skipped
            self.is_open = False
            del self.main, self.state, self.store, self._reloader, self.intake, self.caches
            self._publish()

    def expire(self, keep: int) -> None:
        """Drop the state folder's copy of a history that has been gone for `keep` milliseconds. Needs no `run`."""
        with suppress(OSError, DaemonError):
            state = self.state if self.is_open else StateDir(self.home, self.root)
            before = state.record.project
            state.expire(keep)
            upgrades.delete_earlier_caches(state)
            self.snapshot = replace(self.snapshot, record=replace(state.record), restorable=state.restorable)
            if before and not state.record.project:
                erasing.delete_caches(state)

    def refuse_if_not_recording(self) -> None:
        """Raise DaemonError if the model's words may not be stored now. Call it before storing any from a tool.

        A tool does not say which session called it, so a hidden turn counts if it is in the session that was last
        active, or in any session that is in the middle of a turn.
        """
        for ref, checkout in list(self._followed.values()):
            self.intake.relearn(ref, checkout.top)
        filters = self.intake.filters
        latest = max(filters, key=lambda session: filters[session].last_event_at, default="")
        in_hidden_turn = any(
            privacy.hiding and (session == latest or self._is_working(session)) for session, privacy in filters.items()
        )
        is_off = not self.config.capture_history or self.config.excludes(self.root)
        if self.store.ledger.open_pause or is_off or in_hidden_turn:
            reason = "recording is paused or off, or this turn is private"
            raise DaemonError(f"nothing was stored: {reason}. The user can run `recall note`", "paused")

    def git(self, checkout: Checkout) -> GitFilter:
        """Return what git says of a checkout, behind the privacy filter."""
        times = self.intake.hidden_times({self.root, checkout.top})
        times += [(pause.start, pause.end or clock.now()) for pause in self.store.ledger.pauses.values()]
        for session, privacy in self.intake.filters.items():
            if privacy.private_since and self._is_working(session):  # Its latest commit may not be in its store yet.
                times.append((privacy.private_since, min(clock.now(), privacy.last_event_at + clock.HOUR)))
        return GitFilter(self.privacy, git.Repository(checkout), times)

    def _is_working(self, session: str) -> bool:
        return session in self._followed and self._followed[session].ref.working

    def take_batch(self, sessions: Sequence[Followed]) -> bool:
        """Append one batch of the sessions' new turns to the history, and return whether more is waiting."""
        grown, more = self._backlog.step(self.intake, sessions)
        if grown:
            # If several sessions have grown, we cannot tell which of them was last.
            is_sure = len(grown) == 1 and grown[0].answered
            self.state.record.last_heard = grown[0].session if is_sure else ""
        return more

    def plan_read_ahead(self, sessions: Sequence[Followed]) -> list[Reading]:
        return self._backlog.plan_read_ahead(self.intake, sessions)

    def take_read_ahead(self, session: Followed, read: ReadBatch) -> None:
        """Append a batch of a followed session that a child process has read."""
        if captures(session, self._settings):
            self.intake.take(read)
            if not read.batch.more:
                self._backlog.skipped += read.skipped

    def release_finished(self, sessions: Sequence[Followed]) -> list[SessionRef]:
        return self._backlog.release_finished(self.intake, sessions)

    def memory(self) -> Memory:
        """Return the hand-off's memory of all sessions."""
        while self.caches.memory.step():
            pass
        return self.caches.memory.memory

    def surroundings(self, checkout: Checkout) -> Surroundings:
        """Return what a hand-off needs besides the history."""
        git_filter = self.git(checkout)
        git_state = None
        if self.config.include_git:
            git_state = git_filter.state(self.caches.memory.memory.side_branches())
        return Surroundings(
            self.root.name,
            git_filter.current_branch(),
            git_state,
            team.teammates(self.store.dirs, self.state.record.author, self.privacy.clean),
            self.config.summary_sentences,
            self.config.max_input_chars,
            self.state.record.last_heard,
            reserved_bytes=hook_output.MEMO_REQUEST_BYTES if self.config.memos else 0,
        )

    def open_work(self, checkout: Checkout) -> list[Item]:
        """Return all of the project's open items, with the ids that they have on this checkout's hand-off."""
        return self.memory().open_work(self.surroundings(checkout))

    def needs_refresh(self, *, write: bool, news: bool) -> bool:
        """Whether the hand-off is out of date.

        `write` says that context.md is wanted too. Before the first refresh there is no hand-off to compare the files
        with, so then one is needed if the caller has `news`, or if the history is newer than context.md.
        """
        if self._may_be_edited_by_model():
            return False
        if last := self._last_refresh:
            return (write and not last.written) or not last.is_current()
        history, context = (self.store.dirs.own.stamp(name) for name in (HISTORY, CONTEXT))
        return news or (bool(history) and modified_ns(history) >= modified_ns(context))

    def _may_be_edited_by_model(self) -> bool:
        """Whether context.md has an edit that should wait for the end of a turn, which shows who made it.

        An agent records a tool call only when it is over, and that can be long after the call has written the file.
        """
        own = self.store.dirs.own
        return bool(self.in_mid_turn() and own.stamp(CONTEXT)) and not is_unedited(own, self.state.record)

    def in_mid_turn(self) -> list[SessionRef]:
        """Return the sessions whose turn has not ended, less those silent for so long that their agent was killed."""
        lately = clock.now() - clock.HOUR
        working = [ref for ref, _ in list(self._followed.values()) if ref.working]
        return [ref for ref in working if adapter_for(ref.client).last_change(ref) > lately]

    def refresh(self, checkout: Checkout | None, *, write: bool) -> CachedHandoff:
        """Make the hand-off from all sessions, with the user's edits of context.md, and with `write` save it there.

        The shim's copy is written either way.
        """
        checkout = checkout if checkout and checkout.top.is_dir() else self.main  # A worktree may have been removed.
        side_branches = self.memory().side_branches()
        inputs: list[str | Path] = [*git.git_state_files(checkout), *self._settings.paths]
        inputs += team.files_behind(self.store.dirs, self.state.record.author)
        if self.config.include_git:
            inputs += branches.files_behind(checkout, side_branches)
        stamps = _stamps(inputs)  # From before they are read, so that a change meanwhile is noticed.
        surroundings = self.surroundings(checkout)
        clean = partial(self.privacy.clean, typed=True)
        handoff = current_handoff(self.store, self.memory, surroundings, clean, save=write)
        own, output = self.store.dirs.own.path, self.store.dirs.output.path
        stamps |= _stamps([own / HISTORY, own / CONTEXT, output / PAUSE_MARKER])
        if not self.store.exists:  # Otherwise the ledger also grows with records that change no hand-off.
            stamps |= _stamps([own / LEDGER])
        made = CachedHandoff(handoff, stamps, time.monotonic(), write)
        self._handoffs = {top: old for top, old in self._handoffs.items() if top != checkout and old.is_current()}
        self._handoffs[checkout] = made
        if write or not (self._last_refresh and self._last_refresh.is_current()):
            self._last_refresh = made
        self._update_record()
        with suppress(OSError, DaemonError):  # If this fails, the shim can tell by the stamps that its copy is old.
            copy = made._replace(stamps=stamps | self._backlog.stamps())
            offline_handoff.write_copy(self.home, checkout, copy, self.config, self.state.record)
            if self.store.exists:
                self.state.save()
        return made

    def _save_caches(self) -> None:
        """Write the derived file, unless the project has moved since its last job and taken its state along."""
        with self.store.dirs.own.locked():
            # A worktree's memory can move up to its bare repository, while the worktree stays where it is.
            state_has_moved = self.store.exists and not self.state.folder.names()
            if self.root.is_dir() and not state_has_moved:
                self.caches.save()

    def _open(self) -> OutputDirs:
        if not self.root.is_dir():
            remedy = "if it moved, run `recall save` there; if not, `recall forget --all --project` drops Recall's copy"
            raise DaemonError(f"{self.root} is gone: {remedy}", "missing")
        main = main_checkout(self.root)
        if self.is_open and self.main == main:
            return resolve_output_dirs(main, self._output_dir(self.state.record))
        self.close()
        state = StateDir(self.home, self.root)
        upgrades.move_memory_to_bare_repository(state, main, self.config.output_dir)
        dirs = resolve_output_dirs(main, self._output_dir(state.record))
        self.main, self.state = main, state
        self.store = HistoryStore(main, state, dirs, on_rewrite=self._purge_caches)
        self._reloader = Reloader(self.store, lambda: past.session_ids(self.root, self.config))
        self.intake = Intake(
            self.store, self.privacy.remove_secrets, self._latest, self._stored_branch, lambda: self.config.memos
        )
        self.caches = Caches(self.store)
        self.is_open = True
        return dirs

    def _stored_branch(self, name: str) -> str:
        """Return the name under which the history has a branch. One that was named in private gets a stand-in."""
        return self.git(self.main).branch(name) if name else ""

    def _latest(self, ref: SessionRef) -> SessionRef:
        return session.ref if (session := self._followed.get(ref.session)) else ref

    def _is_in_output(self, path: object) -> bool:
        return Path(str(path)).is_relative_to(self.root / self.config.output_dir)

    def _output_dir(self, record: ProjectRecord) -> str:
        """Return the output folder, relative to the root. While the config is broken, it stays where it was."""
        current = Path(record.directory)
        stays = self.loaded_config.hold and record.project and current.is_relative_to(self.root)
        return str(current.relative_to(self.root)) if stays else self.config.output_dir

    def _update_record(self) -> None:
        record, history = self.state.record, self.store.dirs.own.stamp(HISTORY)
        record.sessions, record.paused = self.store.catalog.sessions, bool(self.store.ledger.open_pause)
        record.written = modified_at(history)
        self.snapshot = replace(self.snapshot, restorable=self.state.restorable)

    def _publish(self) -> None:
        """Replace `snapshot` with the present state."""
        before, opened = self.snapshot, self.is_open
        self.snapshot = Snapshot(
            record=replace(self.state.record, notices=list(self.state.record.notices)) if opened else before.record,
            restorable=before.restorable,
            loaded_config=self.loaded_config,
            progress=self._backlog.progress(self.intake if opened else None),
            handoffs=dict(self._handoffs),
            is_open=opened,
            has_readers=opened and self.intake.reading,
            moved_from=self.state.moved_from if opened else "",
        )


def _stamps(paths: Sequence[str | Path]) -> dict[str, Stamp]:
    return {str(path): stamp(path) for path in paths}
