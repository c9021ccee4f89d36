"""The one task that owns a project's writes."""

import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

import anyio
from anyio import to_thread

from recall_client.results import ProjectStatus
from recalld.errors import DaemonError, reported
from recalld.intake.backlog import LINGER, Backlog, Followed
from recalld.intake.jsonl_reader import SessionRef
from recalld.project.config import Settings
from recalld.project.desk import Desk
from recalld.project.locate import Checkout
from recalld.project.project import CachedHandoff, Project
from recalld.search import Hit, Index
from recalld.storage.state_dir import KEEP, ProjectRecord

T = TypeVar("T")

_YIELD = 0.005  # Seconds, so that the hook that rang gets its answer first.
_QUIET = 0.25  # Seconds without a change, after which the hand-off is refreshed.
_LONGEST = 0.7  # Seconds of constant change, after which it is refreshed anyway.

log = logging.getLogger(__name__)


class Owner(Protocol):
    def retire(self, source: SessionRef) -> None: ...
    def moved(self, old_root: Path, worker: "ProjectWorker") -> None: ...
    def used(self, worker: "ProjectWorker") -> None: ...


class ProjectWorker:
    """All blocking work goes through `run`, one short step at a time, in a thread that no other project waits for.

    Cancellation takes effect between steps, each of which leaves the files whole. Only DaemonError escapes.
    """

    def __init__(self, home: Path, facts: ProjectRecord, owner: Owner) -> None:
        self.home, self.root = home, Path(facts.root)
        self.settings = Settings(home, self.root)
        self.backlog = Backlog()
        self.desk = Desk(home, facts, self.settings, self.backlog)
        self.checkout: Checkout | None = None  # Where work last happened; context.md is for its branch.
        self.importing = 0
        self.awaited = 0  # Hooks that are waiting for an answer. An import stands back for them.
        self._capture_error = self._other_error = ""
        self._owner = owner
        self._turn = anyio.CapacityLimiter(1)
        self._bell = anyio.Event()

    def follow(self, source: SessionRef, checkout: Checkout, *, news: bool = True) -> None:
        self.backlog.followed[source.path] = Followed(source, checkout)
        self.checkout = checkout
        self.desk.session_ended |= bool(source.ended)
        self.ring(news=news)

    @property
    def busy(self) -> bool:
        return self._turn.borrowed_tokens > 0

    def ring(self, *, news: bool = True) -> None:
        """Without `news` it is only a look, which loads no cache unless something has changed."""
        self.desk.news |= news
        self._bell.set()

    async def serve(self) -> None:
        """Runs until cancelled."""
        retry = 0.0
        while True:
            lingering = any(item.source.ended for item in self.backlog.followed.values())
            await self._rung(retry or (LINGER / 1000 if lingering else math.inf))
            await anyio.sleep(_YIELD)
            fine = await self._attempt(self._settle) and not self.backlog.errors
            retry = 0 if fine or not self.backlog.followed else min(max(2 * retry, 1), 300)

    async def run(self, action: Callable[[Project], T]) -> T:
        try:
            result = await to_thread.run_sync(self.desk.run, action, limiter=self._turn)
        finally:
            self._owner.used(self)
        if self.desk.project and (old := self.desk.project.store.moved_from):
            self.desk.project.store.moved_from = ""
            self._owner.moved(Path(old), self)
        return result

    async def drain(self, step: Callable[[Project], bool]) -> None:
        while await self.run(step):
            pass

    async def catch_up(self) -> None:
        """Return once every known turn is in the history."""
        try:
            await self.drain(self.desk.take)
        except DaemonError as fault:
            self._capture_error = self._logged(f"capture has stopped, but no turn is lost: {fault}")
            raise
        self._capture_error = ""

    async def refresh(self, checkout: Checkout, *, save: bool | None = None) -> CachedHandoff:
        """`save` None leaves it to the config whether context.md is written."""
        await self.drain(lambda project: project.memory_cache.step())
        briefing = await self.run(partial(self.desk.refresh, checkout, save))
        if save is not False:
            self._other_error = ""
        return briefing

    async def brief(self, checkout: Checkout) -> CachedHandoff | None:
        """The hand-off for a session that starts now. A fault is left for `status` to tell."""
        briefing = await to_thread.run_sync(self.desk.current, checkout, self.importing > 0, abandon_on_cancel=True)
        if briefing and not self._capture_error:
            return briefing
        with suppress(DaemonError):
            await self.catch_up()
        try:
            return await self.refresh(checkout, save=False)
        except DaemonError as fault:
            self._other_error = self._logged(str(fault))
            return None

    async def ask_index(self, question: Callable[[Index], list[Hit]], wanted: Callable[[Project], bool]) -> list[Hit]:
        """Brings the index up to date first, from nothing if it turns out to be damaged."""

        def step(project: Project) -> list[Hit] | None:
            if not wanted(project):
                return []
            return None if _index_step(project) else project.index_cache.ask(question)

        while (hits := await self.run(step)) is None:
            pass
        return hits

    async def cool(self, *, settle: bool = False) -> None:
        """Let the warm state go; with `settle`, after writing what is waiting."""
        if settle and self.desk.project:
            await self._attempt(self._write)
        await to_thread.run_sync(self.desk.cool, limiter=self._turn)

    async def lighten(self) -> None:
        await to_thread.run_sync(self.desk.lighten, limiter=self._turn)

    async def expire(self, keep: int = KEEP) -> None:
        await to_thread.run_sync(self.desk.expire, keep, limiter=self._turn)

    def status(self, pending: int = 0) -> ProjectStatus:
        error = self._capture_error or next(iter(self.backlog.errors.copy().values()), self._other_error or None)
        return self.desk.status | {"pending": pending, "last_error": error, "config_errors": self.settings.errors}

    async def _settle(self) -> None:
        deadline = time.monotonic() + _LONGEST
        await self.catch_up()
        while await self._rung(_QUIET) and time.monotonic() < deadline:
            await anyio.sleep(_YIELD)
            await self.catch_up()
        await self._write()
        for source in await self.run(self.backlog.finished):
            if (current := self.backlog.followed.get(source.path)) and current.source == source:
                del self.backlog.followed[source.path]
                self._owner.retire(source)
        while self.desk.news and not (self._bell.is_set() or self.importing) and await self.run(_index_step):
            pass

    async def _write(self) -> None:
        await self.catch_up()
        if await self.run(self.desk.due) and self.desk.project:
            await self.refresh(self.checkout or self.desk.project.main)

    async def _rung(self, seconds: float) -> bool:
        with anyio.move_on_after(seconds):
            await self._bell.wait()
        if rung := self._bell.is_set():
            self._bell = anyio.Event()
        return rung

    async def _attempt(self, work: Callable[[], Awaitable[None]]) -> bool:
        try:
            await work()
        except Exception as error:
            self._other_error = self._logged(str(reported(error)))
            return False
        self._other_error = ""
        return True

    def _logged(self, error: str) -> str:
        if error not in self._capture_error and error not in self._other_error:
            log.warning("%s: %s", self.root, error)
        return error


def _index_step(project: Project) -> bool:
    return project.store.exists and project.index_cache.step()
