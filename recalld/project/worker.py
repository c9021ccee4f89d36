"""The one task that owns a project's writes."""

import logging
import math
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

import anyio
from anyio import to_thread

from recall_client.results import ProjectStatus
from recalld.project import greeting
from recalld.project.backlog import LINGER, Backlog, Followed
from recalld.project.config import Settings
from recalld.project.context_file import CONTEXT
from recalld.project.faults import Fault, explain
from recalld.project.journal import HISTORY
from recalld.project.locate import Checkout, main_checkout
from recalld.project.project import Briefing, Project
from recalld.project.state import KEEP, Facts, State
from recalld.project.status import status_of
from recalld.project.store import Unsettled
from recalld.project.tail import Source
from recalld.search import Hit, Index

T = TypeVar("T")

_YIELD = 0.005  # Seconds, so that the hook that rang gets its answer first.
_QUIET = 0.25  # Seconds without a change, after which the hand-off is refreshed.
_LONGEST = 0.7  # Seconds of constant change, after which it is refreshed anyway.
_FRESH = 30.0  # Seconds for which git's list of uncommitted files is trusted.

log = logging.getLogger(__name__)


class Owner(Protocol):
    def retire(self, source: Source) -> None: ...
    def moved(self, old_root: Path, worker: "Worker") -> None: ...
    def used(self, worker: "Worker") -> None: ...


class Worker:
    """All blocking work goes through `run`, one short step at a time, in a thread that no other project waits for.

    Cancellation takes effect between steps, each of which leaves the files whole. Only Fault escapes.
    """

    def __init__(self, home: Path, facts: Facts, owner: Owner) -> None:
        self.home, self.root = home, Path(facts.root)
        self.settings = Settings(home, self.root)
        self.backlog = Backlog()
        self.facts = facts
        self.project: Project | None = None
        self.checkout: Checkout | None = None  # Where work last happened; context.md is for its branch.
        self.importing = 0
        self.awaited = 0  # Hooks that are waiting for an answer. An import stands back for them.
        self._capture_error = self._other_error = ""
        self._snapshot = status_of(None, facts)
        self._owner = owner
        self._turn = anyio.CapacityLimiter(1)
        self._bell = anyio.Event()
        self._briefings: dict[Checkout, Briefing] = {}
        self._saved: Briefing | None = None
        self._session_ended = self._news = False

    def follow(self, source: Source, checkout: Checkout, *, news: bool = True) -> None:
        self.backlog.followed[source.path] = Followed(source, checkout)
        self.checkout = checkout
        self._session_ended |= bool(source.ended)
        self.ring(news=news)

    @property
    def busy(self) -> bool:
        return self._turn.borrowed_tokens > 0

    def ring(self, *, news: bool = True) -> None:
        """Without `news` it is only a look, which loads no cache unless something has changed."""
        self._news |= news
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
            result = await to_thread.run_sync(self._run, action, limiter=self._turn)
        finally:
            self._owner.used(self)
        if self.project and (old := self.project.store.moved_from):
            self.project.store.moved_from = ""
            self._owner.moved(Path(old), self)
        return result

    async def drain(self, step: Callable[[Project], bool]) -> None:
        while await self.run(step):
            pass

    async def catch_up(self) -> None:
        """Return once every known turn is in the history."""
        try:
            await self.drain(self.backlog.step)
        except Fault as fault:
            self._capture_error = self._logged(f"capture has stopped, but no turn is lost: {fault}")
            raise
        self._capture_error = ""

    async def refresh(self, checkout: Checkout, *, save: bool | None = None) -> Briefing:
        """`save` None leaves it to the config whether context.md is written."""
        await self.drain(lambda project: project.memory_cache.step())
        return await self.run(lambda project: self._refresh(project, checkout, save))

    async def brief(self, checkout: Checkout) -> Briefing | None:
        """The hand-off for a session that starts now. A fault is left for `status` to tell."""
        if briefing := await to_thread.run_sync(self._current, checkout, abandon_on_cancel=True):
            return briefing
        with suppress(Fault):
            await self.catch_up()
        try:
            return await self.refresh(checkout, save=False)
        except Fault as fault:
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
        if settle and self.project:
            await self._attempt(self._write)
        await to_thread.run_sync(self._cool, limiter=self._turn)

    async def lighten(self) -> None:
        """Let the caches go, and keep the readers."""
        await to_thread.run_sync(self._lighten, limiter=self._turn)

    async def expire(self, keep: int = KEEP) -> None:
        await to_thread.run_sync(self._expire, keep, limiter=self._turn)

    def status(self, pending: int = 0) -> ProjectStatus:
        error = self._capture_error or next(iter(self.backlog.errors.copy().values()), self._other_error or None)
        return self._snapshot | {"pending": pending, "last_error": error, "config_errors": self.settings.errors}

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
        while self._news and not (self._bell.is_set() or self.importing) and await self.run(_index_step):
            pass

    async def _write(self) -> None:
        await self.catch_up()
        if await self.run(self._due) and self.project:
            await self.refresh(self.checkout or self.project.main)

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

    # All below runs in the worker's thread, but for `_current`, which changes nothing.

    def _run(self, action: Callable[[Project], T]) -> T:
        deadline = time.monotonic() + 6
        while True:
            try:
                return self._opened().run(lambda project: self._act(project, action))
            except Unsettled:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
            except Exception as error:
                fault = reported(error)
                if fault.code in ("fault", "internal"):
                    self._cool(save=False)  # What was warm may be ahead of the files.
                raise fault from None

    def _opened(self) -> Project:
        if not self.root.is_dir():
            raise Fault(f"{self.root} is gone; if it has moved, start a session or run `recall save` there", "missing")
        main = main_checkout(self.root)
        if not self.project or self.project.main != main:
            self._cool()
            self.project = Project(main, State(self.home, self.root), self.settings, self._changed_outside)
        return self.project

    def _act(self, project: Project, action: Callable[[Project], T]) -> T:
        result = action(project)
        self.facts = project.state.facts
        self._snapshot = status_of(project, self.facts) | {"skipped": self.backlog.all_skipped(project)}
        return result

    def _changed_outside(self) -> None:
        """Other checkouts' hand-offs may hold what has just been deleted."""
        greeting.withdraw_from_shim(self.home, self.root, self.facts.project)
        self.backlog.read, self._briefings, self._saved, self._news = {}, {}, None, True

    def _due(self, project: Project) -> bool:
        history, context = (project.store.place.own.stamp(name) for name in (HISTORY, CONTEXT))
        self._news |= bool(history and not (context and context[2] > history[2]))
        return self._news and (self._session_ended or not (self._saved and self._saved.holds()))

    def _refresh(self, project: Project, checkout: Checkout, save: bool | None) -> Briefing:
        when = project.config.auto_save_context
        checkout = checkout if checkout.top.is_dir() else project.main  # A worktree may have been removed.
        briefing = project.refresh(checkout, save=save or (save is None and self._wants_saving(when)))
        self._briefings = {top: old for top, old in self._briefings.items() if old.holds()} | {checkout: briefing}
        if save is not False:
            self._saved, self._session_ended, self._other_error = briefing, False, ""
        with suppress(OSError):  # A full disk must not cost a session its hand-off.
            left = briefing._replace(stamps=briefing.stamps | self.backlog.stamps())
            greeting.leave_for_shim(self.home, checkout, left, project.config, project.state.facts)
        return briefing

    def _wants_saving(self, when: str) -> bool:
        return when == "on_change" or (when == "on_end" and self._session_ended)

    def _current(self, checkout: Checkout) -> Briefing | None:
        briefing = self._briefings.get(checkout)
        if not briefing or self._capture_error or self.backlog.waiting():
            return None
        return briefing if self.importing or (time.monotonic() - briefing.made < _FRESH and briefing.holds()) else None

    def _cool(self, save: bool = True) -> None:
        if project := self.project:
            self._lighten(save)
            self.project = None
            self.backlog.skipped += project.intake.release_all()

    def _lighten(self, save: bool = True) -> None:
        if self.project and save:
            with suppress(OSError, Fault):
                self.project.save_caches()
        if self.project:
            self.project.drop_caches()

    def _expire(self, keep: int) -> None:
        with suppress(OSError, Fault):
            state = self.project.state if self.project else State(self.home, self.root)
            project = state.facts.project
            state.expire(keep)
            self.facts, self._snapshot = state.facts, self._snapshot if self.project else status_of(None, state.facts)
            if project and not state.facts.project:
                greeting.withdraw_from_shim(self.home, self.root, project)


def reported(error: Exception) -> Fault:
    """Logs where an unexpected error came from, but not its message, which could quote a conversation."""
    fault = explain(error)
    if fault.code == "internal" and fault is not error:
        log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return fault


def _index_step(project: Project) -> bool:
    return project.store.exists and project.index_cache.step()
