"""The task that runs all jobs on one project, one at a time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

import anyio
from anyio import to_thread
from anyio.lowlevel import checkpoint

from recalld.errors import DaemonError, RetryLater, reported
from recalld.project.project import Project
from recalld.project.snapshot import Snapshot

T = TypeVar("T")

_RETRY_SECONDS = 6
_RETRY_DELAY = 0.05


class Priority(IntEnum):
    """How urgent a job is, according to who waits for it. The lowest goes first."""

    HOOK = 0
    COMMAND = 1
    BACKGROUND = 2


@dataclass(eq=False)
class _Job:
    priority: Priority
    action: Callable[[Project], Any]
    outcome: Any  # The result, or a DaemonError.
    done: anyio.Event = field(default_factory=anyio.Event)


class ProjectWorker:
    """Runs jobs on a Project one at a time, by priority. Only jobs touch the Project; all else reads `snapshot`.

    Each project has a thread of its own, so a slow one delays no other. Keep jobs short, since a hook may be next.
    """

    def __init__(self, project: Project, published: Callable[[Snapshot], None]) -> None:
        """`published` is called after each job, with the snapshot from before it."""
        self.snapshot = project.snapshot
        self._project, self._published = project, published
        self._inbox: list[_Job] = []  # Oldest first.
        self._arrived = anyio.Event()
        self._thread = anyio.CapacityLimiter(1)
        self._closed = False

    @property
    def busy(self) -> bool:
        return bool(self._inbox or self._thread.borrowed_tokens)

    async def serve(self) -> None:
        """Run jobs until cancelled. The current job then runs to its end, and the waiting ones fail."""
        try:
            while True:
                await checkpoint()  # The last job's caller may submit its next before a less urgent one starts.
                if self._inbox:
                    await self._run(min(self._inbox, key=lambda job: job.priority))
                else:
                    self._arrived = anyio.Event()
                    await self._arrived.wait()
        finally:
            self._closed = True
            for job in self._inbox:
                job.done.set()

    async def submit(self, action: Callable[[Project], T], priority: Priority = Priority.COMMAND) -> T:
        """Run `action` on the open project, and return its result. Raises only DaemonError.

        After RetryLater the job is scheduled again, for a few seconds. If the caller is cancelled, a job that has not
        begun is withdrawn.
        """
        deadline = time.monotonic() + _RETRY_SECONDS
        while True:
            try:
                return await self.submit_unopened(lambda project: project.run(action), priority)
            except RetryLater:
                if time.monotonic() > deadline:
                    raise
            await anyio.sleep(_RETRY_DELAY)

    async def submit_unopened(self, action: Callable[[Project], T], priority: Priority = Priority.COMMAND) -> T:
        """Like `submit`, for an action that needs no open project, such as closing it."""
        job = self.post(action, priority)
        try:
            await job.done.wait()
        finally:
            if job in self._inbox:
                self._inbox.remove(job)
        if isinstance(job.outcome, DaemonError):
            raise job.outcome
        result: T = job.outcome
        return result

    def post(self, action: Callable[[Project], object], priority: Priority = Priority.BACKGROUND) -> _Job:
        """Add a job that needs no open project, without waiting for it."""
        never_ran = DaemonError(f"{self.snapshot.record.root} has moved or was closed; try again", "missing")
        job = _Job(priority, action, outcome=never_ran)
        if self._closed:
            job.done.set()
        else:
            self._inbox.append(job)
            self._arrived.set()
        return job

    async def _run(self, job: _Job) -> None:
        self._inbox.remove(job)
        try:
            job.outcome = await to_thread.run_sync(job.action, self._project, limiter=self._thread)
        except Exception as error:
            job.outcome = reported(error)
        finally:
            before, self.snapshot = self.snapshot, self._project.snapshot
            job.done.set()
        self._published(before)
