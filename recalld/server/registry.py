"""All projects: sends each session to its project's worker, and keeps only a few of them warm."""

import logging
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from recall_shim.offline import PAUSE_MARKER, stamp
from recalld import clock
from recalld.errors import DaemonError, reported
from recalld.intake.jsonl_reader import SessionRef
from recalld.project.config import Settings
from recalld.project.locate import Checkout, excluded, locate, relocate
from recalld.project.worker import ProjectWorker
from recalld.server.sessions import SessionRegistry
from recalld.storage import state_dir

T = TypeVar("T")

_WARM = 16  # Projects that are open.
_CACHED = 4  # Of those, the latest keep their caches in memory, which take up to 15 MB each.
_WARM_BYTES = 256 << 20  # Of their histories together, with which their memory grows.
_IDLE_SECONDS = 120
_OPEN_SECONDS = 3600  # For the readers of open sessions, which would have to start again from the top.
_ROUTE_SECONDS = 0.4

log = logging.getLogger(__name__)


class ProjectRegistry:
    """Every task that it starts belongs to `tasks`, and lets no error escape."""

    def __init__(self, home: Path, tasks: TaskGroup) -> None:
        self.home, self._tasks = home, tasks
        self.settings = Settings(home)
        self.following = SessionRegistry(home)
        self.workers: dict[Path, ProjectWorker] = {}
        self.changed = anyio.Event()  # Set when the folders worth watching may be others.
        self._warm: dict[ProjectWorker, float] = {}  # When each was last used, the oldest first.
        self._lookups = anyio.CapacityLimiter(256)  # A dead mount holds one thread for each of its events.
        self._routes: set[anyio.Event] = set()
        for facts in state_dir.known(home):
            if facts.project or facts.lost_at:
                self._add(facts)
        self._dispatch(list(self.following.sources.values()), news=False)
        self.unspool()

    def unspool(self) -> None:
        self._dispatch(self.following.unspool())

    async def settled(self) -> None:
        """Wait until each event that has arrived, by socket or spool, is with its worker."""
        self.unspool()
        with anyio.move_on_after(_ROUTE_SECONDS):
            for route in list(self._routes):
                await route.wait()

    async def find(self, directory: str) -> tuple[ProjectWorker, Checkout]:
        """Raises DaemonError for a directory that is no project."""
        checkout = await self.blocking(lambda: self._locate(directory))
        return self._worker(checkout), checkout

    def former(self, directory: str) -> ProjectWorker | None:
        """The worker of what was a project, though it may be deleted or excluded by now."""
        path = Path(os.path.realpath(directory))
        return next((self.workers[folder] for folder in (path, *path.parents) if folder in self.workers), None)

    async def route(
        self, source: SessionRef, *, starting: bool = False, news: bool = True
    ) -> tuple[ProjectWorker, Checkout] | None:
        try:
            checkout, notes = await self.blocking(lambda: self._inspect(source, starting))
        except DaemonError as fault:
            if fault.code != "missing" or clock.now() - source.since > state_dir.KEEP:  # Else it may turn up, moved.
                self.following.retire(source)
            return None
        source = self.following.sources.get(source.path, source)
        source = self.following.put(replace(source, **notes))
        for other in self.workers.values():
            if other.root != checkout.root:
                other.backlog.followed.pop(source.path, None)
        worker = self._worker(checkout)
        worker.follow(source, checkout, news=news)
        return worker, checkout

    async def within(self, seconds: float, work: Callable[[], Awaitable[T]]) -> T | None:
        """The result if it comes in time, and without an error. The work goes on to its end either way."""
        results: list[T] = []
        done = self._spawn(work, results)
        with anyio.move_on_after(seconds):
            await done.wait()
        return results[0] if results else None

    async def blocking(self, work: Callable[[], T]) -> T:
        """For looking at a file system that may hang."""
        return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._lookups)

    async def expire(self) -> None:
        await self.blocking(self.following.expire)
        for worker in list(self.workers.values()):
            await self.within(1, worker.expire)
            if worker.backlog.followed:  # One of them may have been silent for a day.
                worker.ring(news=False)

    async def close(self) -> None:
        async with anyio.create_task_group() as closing:
            for worker in self._warm:
                closing.start_soon(partial(worker.cool, settle=True))

    def retire(self, source: SessionRef) -> None:
        if self.following.sources.get(source.path) == source:
            self.following.retire(source)

    def moved(self, old_root: Path, worker: ProjectWorker) -> None:
        log.info("%s has moved to %s", old_root, worker.root)
        if old := self.workers.pop(old_root, None):
            old.backlog.followed.clear()
            self._spawn(old.cool, [])
        for source in list(self.following.sources.values()):
            if Path(source.root or source.directory).is_relative_to(old_root) and worker.desk.project:
                here = str(worker.root)
                moved = replace(source, directory=here, root=here, top=here)
                worker.follow(self.following.put(moved), worker.desk.project.main)

    def used(self, worker: ProjectWorker) -> None:
        cached = list(self._warm)[-_CACHED:]
        if worker not in cached and len(cached) == _CACHED:
            self._spawn(cached[0].lighten, [])
        self._warm.pop(worker, None)
        self._warm[worker] = time.monotonic()
        while len(self._warm) > _WARM or (len(self._warm) > 1 and sum(w.desk.size for w in self._warm) > _WARM_BYTES):
            self._cool(max(list(self._warm)[:-1], key=lambda old: old.desk.size > _WARM_BYTES // _WARM))
        self.changed.set()

    @property
    def idle(self) -> bool:
        quiet = all(time.monotonic() - used > _IDLE_SECONDS for used in self._warm.values())
        return quiet and not any(worker.busy for worker in self.workers.values())

    def cool_idle(self) -> bool:
        idle = [worker for worker, used in self._warm.items() if time.monotonic() - used > _IDLE_SECONDS]
        for worker in idle:
            if worker.desk.reading and time.monotonic() - self._warm[worker] < _OPEN_SECONDS:
                self._spawn(worker.lighten, [])
            else:
                self._cool(worker)
        return bool(idle)

    def _cool(self, worker: ProjectWorker) -> None:
        del self._warm[worker]
        self._spawn(worker.cool, [])

    def _dispatch(self, sources: list[SessionRef], *, news: bool = True) -> None:
        for source in sources:
            self._routes.add(self._spawn(partial(self.route, source, news=news), []))

    def _spawn(self, work: Callable[[], Awaitable[T]], results: list[T]) -> anyio.Event:
        done = anyio.Event()

        async def task() -> None:
            try:
                results.append(await work())
            except Exception as error:
                log.warning("%s", reported(error))
            finally:
                done.set()
                self._routes.discard(done)

        self._tasks.start_soon(task)
        return done

    def _worker(self, checkout: Checkout) -> ProjectWorker:
        return self.workers.get(checkout.root) or self._add(state_dir.ProjectRecord(str(checkout.root)))

    def _add(self, facts: state_dir.ProjectRecord) -> ProjectWorker:
        worker = self.workers[Path(facts.root)] = ProjectWorker(self.home, facts, self)
        self._tasks.start_soon(worker.serve)
        return worker

    def _locate(self, directory: str) -> Checkout:
        """Outside git, a command in a subfolder means the project above, unless the subfolder is one itself."""
        exclude = self.settings.current().exclude
        checkout = locate(directory, exclude)
        for folder in () if checkout.git_dir else (checkout.root, *checkout.root.parents):
            if (worker := self.workers.get(folder)) and (worker.desk.facts.project or worker.backlog.followed):
                return locate(str(folder), exclude)
        return checkout

    def _checkout_of(self, source: SessionRef) -> Checkout:
        exclude = self.settings.current().exclude
        if os.path.isdir(source.root):
            return relocate(Path(source.root), Path(source.top), source.directory, exclude)
        start = Path(source.directory)
        there = next((folder for folder in (start, *start.parents) if folder.is_dir() or folder in self.workers), start)
        if there != start and not source.root and there.is_dir() and not excluded(start, exclude):
            with suppress(DaemonError):  # Its subfolder or worktree was removed before any daemon heard of the session.
                if (checkout := locate(str(there), exclude)).git_dir:
                    return checkout
        return locate(source.directory, exclude)

    def _inspect(self, source: SessionRef, starting: bool) -> tuple[Checkout, dict[str, Any]]:
        """Also what to note of the session now, since a pause may be over when the worker looks."""
        checkout = self._checkout_of(source)
        worker = self.workers.get(checkout.root)
        config = (worker.settings if worker else Settings(self.home, checkout.root)).current()
        notes: dict[str, Any] = {"root": str(checkout.root), "top": str(checkout.top)}
        if file := stamp(source.path):
            marker = stamp(f"{checkout.root}/{config.output_dir}/{PAUSE_MARKER}")
            if not config.capture_history or (marker and marker[2] <= file[2] and not starting):
                notes["hidden_to"] = file[1]
            elif starting and not source.hidden_to:
                notes["shown_to"] = file[1]
        return checkout, notes
