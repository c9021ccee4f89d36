"""A project as the event loop sees it: the sessions that it follows, and the work that takes several jobs."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio

from recall_client.results import ProjectStatus
from recall_shim.checkouts import Checkout
from recalld.child import in_child
from recalld.clients.adapter import SessionRef
from recalld.clients.read_ahead import read_ahead
from recalld.errors import DaemonError, reported
from recalld.project.backlog import LINGER, Followed
from recalld.project.config import Settings
from recalld.project.project import Project
from recalld.project.snapshot import CachedHandoff, Snapshot
from recalld.project.worker import Priority, ProjectWorker
from recalld.search import Index
from recalld.storage.state_dir import ProjectRecord

T = TypeVar("T")

_QUIET = 0.25  # Seconds without a change, after which the hand-off is refreshed.
_LONGEST_DELAY = 0.7  # Seconds of constant change, after which it is refreshed anyway.
_LONGEST_RETRY = 300  # Seconds between attempts, while an update keeps failing.
_MOST_FOR_A_HOOK = 3 << 20  # Bytes of history that can be indexed while a hook waits.
_LAST_WRITE_SECONDS = 1.5  # When the daemon stops, the rest of its time is for closing the derived file.

log = logging.getLogger(__name__)


class ProjectHandle:
    """The event loop's interface to a project: submits jobs, and keeps history, hand-off and index current.

    It touches no file itself. Its coroutines raise only DaemonError, and cancellation stops them between jobs.
    """

    def __init__(
        self,
        home: Path,
        record: ProjectRecord,
        after_job: Callable[["ProjectHandle", Snapshot], None],
        finished: Callable[[SessionRef], None],
    ) -> None:
        """`after_job` gets the snapshot that a job has replaced, and `finished` a session that is over and stored."""
        self.root = Path(record.root)
        self.settings = Settings(home, self.root)
        self.followed: dict[str, Followed] = {}  # By session.
        self.worker = ProjectWorker(Project(home, record, self.settings, self.followed), partial(after_job, self))
        self.imports_running = 0  # Meanwhile the history keeps changing, so updates leave the caches for afterwards.
        self._finished = finished
        self._checkout: Checkout | None = None  # Where work last happened; context.md is for its branch.
        self._news = False  # Whether anything has happened that the hand-off or the index still lacks.
        self._capture_error = self._other_error = ""  # The latest of each kind, until the next success.
        self._woken, self._ended = anyio.Event(), anyio.Event()
        self._listeners: list[Callable[[int, int], None]] = []
        self._reading = anyio.Lock()  # Held while a child process reads sessions.
        self._tasks = anyio.create_task_group()

    @property
    def snapshot(self) -> Snapshot:
        return self.worker.snapshot

    @property
    def sessions(self) -> tuple[Followed, ...]:
        return tuple(self.followed.values())

    def status(self, pending: int = 0) -> ProjectStatus:
        status = self.snapshot.status(self._capture_error, pending)
        return status | {"last_error": status["last_error"] or self._other_error or None}

    async def serve(self) -> None:
        """Run the project's tasks until `aclose`."""
        try:
            async with self._tasks:
                self._tasks.start_soon(self.worker.serve)
                self._tasks.start_soon(self._keep_current)
        finally:
            self._ended.set()

    async def aclose(self, *, save: bool) -> None:
        """Close the project, and wait for its tasks to end. With `save`, first write what is waiting."""
        try:
            if save and (self.snapshot.is_open or self.imports_running):
                with anyio.move_on_after(_LAST_WRITE_SECONDS), suppress(DaemonError):
                    await self._catch_up_and_refresh(self.sessions, Priority.COMMAND)
            with suppress(DaemonError):
                await self.worker.submit_unopened(lambda project: project.close(save=save), Priority.HOOK)
        finally:
            self._tasks.cancel_scope.cancel()
        await self._ended.wait()

    def follow(self, ref: SessionRef, checkout: Checkout) -> None:
        """Add a session to those that `catch_up` and each update read, or replace what is known of it."""
        self.followed[ref.session], self._checkout = Followed(ref, checkout), checkout

    def wake(self, *, news: bool = True) -> None:
        """Schedule an update. Without `news`, the update does nothing unless it finds that a file has changed."""
        self._news |= news
        self._woken.set()

    async def submit(self, action: Callable[[Project], T], priority: Priority = Priority.COMMAND) -> T:
        def job(project: Project) -> T:
            result = action(project)
            if not self.imports_running and (progress := project.caches.progress):
                for listener in list(self._listeners):
                    listener(*progress)
            return result

        return await self.worker.submit(job, priority)

    @contextmanager
    def reporting_rebuilds(self, listener: Callable[[int, int], None]) -> Iterator[None]:
        """While the block runs, tell the listener how far a long rebuild of the derived file has come, in bytes."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def repeat(self, step: Callable[[Project], bool], priority: Priority = Priority.COMMAND) -> None:
        """Submit a job again and again, until it returns False."""
        while await self.submit(step, priority):
            pass

    async def catch_up(self, priority: Priority = Priority.COMMAND) -> None:
        """Append all unread turns of the followed sessions to the history."""
        sessions = self.sessions
        try:
            # Usually the first job takes everything. If another caller's child process is at work, wait for that one.
            if self._reading.locked() or await self.submit(partial(_take_unless_large, sessions), priority):
                async with self._reading:
                    await self._read_in_child(sessions, priority)
                await self.repeat(lambda project: project.take_batch(sessions), priority)
        except DaemonError as error:
            message = str(error) if error.code == "paused" else f"capture has stopped, but no turn is lost: {error}"
            self._capture_error = self._logged(message)
            raise
        self._capture_error = ""

    async def catch_up_and_submit(self, action: Callable[[Project], T], priority: Priority) -> T:
        """Run a job after the unread turns, even if those cannot be stored. Usually one job does both."""
        sessions = self.sessions

        def both(project: Project) -> list[T]:
            return [] if _take_unless_large(sessions, project) else [action(project)]

        with suppress(DaemonError):
            if not self._reading.locked() and (results := await self.submit(both, priority)):
                return results[0]
            await self.catch_up(priority)
        return await self.submit(action, priority)

    async def refresh(
        self, checkout: Checkout | None, *, write: bool | None, priority: Priority = Priority.COMMAND
    ) -> CachedHandoff:
        """Make the hand-off from all sessions. With `write` None, the config says whether it goes to context.md."""
        saves = self._config_saves(self.sessions) if write is None else write

        def step(project: Project) -> CachedHandoff | None:
            return None if project.caches.memory.step() else project.refresh(checkout, write=saves)

        while not (cached := await self.submit(step, priority)):
            pass
        if saves:
            self._other_error = ""
        return cached

    async def ask_index(
        self,
        question: Callable[[Index], T],
        priority: Priority = Priority.COMMAND,
        only_if: Callable[[Project], bool] = lambda _: True,
    ) -> T | None:
        """Bring the index up to date, and ask it.

        Returns None if there is no history, if `only_if` says no, or if a hook would have to wait for a long rebuild.
        """
        answers: list[T] = []

        def step(project: Project) -> bool:
            if not (project.store.exists and only_if(project)):
                return False
            index = project.caches.index
            if priority == Priority.HOOK and index.bytes_behind > _MOST_FOR_A_HOOK:
                self._news = True  # The next update builds it.
                return False
            if index.step():
                return True
            answers.append(index.ask(question))
            return False

        await self.repeat(step, priority)
        return answers[0] if answers else None

    async def finish_import(self) -> None:
        """Take one off `imports_running`, and make the hand-off. If that fails, the next update says why."""
        try:
            with suppress(DaemonError):
                await self.refresh(self._checkout, write=None, priority=Priority.BACKGROUND)
        finally:
            self.imports_running -= 1
            self.wake()

    def note_error(self, error: DaemonError) -> None:
        """Log an error, and keep it for `status` until the next success."""
        self._other_error = self._logged(str(error))

    async def _keep_current(self) -> None:
        """After each wake, bring the history, context.md and the index up to date. After a failure, try again later."""
        retry = 0.0
        while True:
            lingering = any(ref.ended for ref, _ in self.sessions)
            await self._wait_for_wake(retry or (LINGER / 1000 if lingering else math.inf))
            try:
                await self._update()
                self._other_error = ""
            except Exception as error:
                self.note_error(reported(error))
            failed = self._other_error or self.snapshot.progress.errors
            retry = min(max(2 * retry, 1), _LONGEST_RETRY) if failed and self.followed else 0

    async def _update(self) -> None:
        """Take in new turns until there is a quiet moment, then refresh the hand-off and the index."""
        if self.imports_running and not self.followed:
            return
        deadline = time.monotonic() + _LONGEST_DELAY
        await self.catch_up(Priority.BACKGROUND)
        while await self._wait_for_wake(_QUIET) and time.monotonic() < deadline:
            await self.catch_up(Priority.BACKGROUND)
        sessions = self.sessions  # Both steps use the same list, so no session is released before its end is written.
        await self._catch_up_and_refresh(sessions, Priority.BACKGROUND)
        for ref in await self.submit(lambda project: project.release_finished(sessions), Priority.BACKGROUND):
            if (current := self.followed.get(ref.session)) and current.ref == ref:
                del self.followed[ref.session]
                self._finished(ref)
        while self._news and not (self._woken.is_set() or self.imports_running):
            self._news = await self.submit(_index_more, Priority.BACKGROUND) or self._woken.is_set()

    async def _read_in_child(self, sessions: tuple[Followed, ...], priority: Priority) -> None:
        if readings := await self.submit(lambda project: project.plan_read_ahead(sessions), priority):
            async with in_child(read_ahead, readings) as reads:
                async for read in reads:
                    if session := self.followed.get(read.reading.ref.session):
                        await self.submit(partial(Project.take_read_ahead, session=session, read=read), priority)

    async def _catch_up_and_refresh(self, sessions: tuple[Followed, ...], priority: Priority) -> None:
        await self.catch_up(priority)
        write = self._config_saves(sessions)
        if await self.submit(partial(Project.needs_refresh, write=write, news=self._news), priority):
            self._news = True
            await self.refresh(self._checkout, write=write, priority=priority)

    def _config_saves(self, sessions: tuple[Followed, ...]) -> bool:
        """Whether `auto_save_context` asks for context.md to be written now."""
        when = self.snapshot.config.auto_save_context
        return when == "on_change" or (when == "on_end" and any(ref.ended for ref, _ in sessions))

    async def _wait_for_wake(self, seconds: float) -> bool:
        """Wait at most that long for a call of `wake`, and return whether one came."""
        with anyio.move_on_after(seconds):
            await self._woken.wait()
        if woken := self._woken.is_set():
            self._woken = anyio.Event()
        return woken

    def _logged(self, error: str) -> str:
        """Log the error unless it is the one that was logged last, and return it."""
        if error not in self._capture_error and error not in self._other_error:
            log.warning("%s: %s", self.root, error)
        return error


def _index_more(project: Project) -> bool:
    """Index for a moment, and return whether more is left."""
    return project.store.exists and project.caches.index.step()


def _take_unless_large(sessions: tuple[Followed, ...], project: Project) -> bool:
    """Take a batch unless the sessions are worth a child process. Returns whether anything is left."""
    return bool(project.plan_read_ahead(sessions)) or project.take_batch(sessions)
