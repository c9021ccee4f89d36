"""Defines `Call`, the first argument of every command that acts on one project."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from recall_shim.checkouts import Checkout
from recalld.errors import DaemonError
from recalld.handoff.layout import Handoff
from recalld.project.handle import ProjectHandle
from recalld.project.project import Project

T = TypeVar("T")


class Call(NamedTuple):
    """One request's project. Every turn that a hook announced before the request is in its history."""

    project: ProjectHandle
    checkout: Checkout  # Where the command was run.
    progress: Callable[[int, int], None]  # Takes the work done and its total, from any thread.

    async def run(self, job: Callable[[Project], T]) -> T:
        """Run a job in the project's worker, without refreshing the hand-off."""
        return await self.project.submit(job)

    async def change(self, job: Callable[[Project], T]) -> T:
        """Run a job that changes the history, then bring context.md up to date.

        If only the second step fails, as on a full disk, the change stands: `status` tells, and it is tried again.
        """
        result = await self.project.submit(job)
        try:
            await self.project.refresh(self.checkout, write=None)
        except DaemonError as error:
            self.project.note_error(error)
        self.project.wake()
        return result

    async def handoff(self) -> Handoff | None:
        """Return the current hand-off, made from all sessions."""
        return (await self.project.refresh(self.checkout, write=False)).handoff

    async def digest_all(self) -> None:
        """Digest all sessions in short jobs, between which hooks run. Call it before a job that uses the memory."""
        await self.project.repeat(lambda project: project.caches.memory.step())
