"""All projects: starts and ends their tasks, and limits how many are open."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import anyio

from recalld.clients.adapter import SessionRef
from recalld.errors import DaemonError
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle
from recalld.project.locate import locate_command
from recalld.project.project import Project
from recalld.project.snapshot import Snapshot
from recalld.server.tasks import Tasks
from recalld.storage.checkout import Checkout
from recalld.storage.state_dir import KEEP, ProjectRecord

_OPEN = 16  # Projects.
_CACHED = 4  # Of those, the latest keep their caches in memory.
_OPEN_BYTES = 256 << 20  # Of their histories together, with which their memory grows.
_IDLE_SECONDS = 120
_READER_SECONDS = 3600  # For a project with the reader of an open session, which would have to start from the top.

log = logging.getLogger(__name__)


class ProjectRegistry:
    """Holds a handle for each known project, and closes those that are idle or too many.

    It belongs to the event loop. Threads may use `in` and `settings`.
    """

    def __init__(
        self,
        home: Path,
        tasks: Tasks,
        *,
        finished: Callable[[SessionRef], None],
        moved: Callable[[Path, Path], None],
        changed: Callable[[], None],
    ) -> None:
        """Take callbacks for a session that is over, a project's move from one root to another, and new folders."""
        self.home, self._tasks = home, tasks
        self.finished, self._moved, self._changed = finished, moved, changed
        self.settings = Settings(home)
        self.handles: dict[Path, ProjectHandle] = {}
        self._used: dict[ProjectHandle, float] = {}  # When each open project was last used, the oldest first.
        self._cached: list[ProjectHandle] = []  # Those that may have caches in memory, in the same order.

    def __contains__(self, root: object) -> bool:
        """Whether `root` is that of a project with a memory or a followed session."""
        handle = self.handles.get(root) if isinstance(root, Path) else None
        return bool(handle and (handle.snapshot.record.project or handle.followed))

    @property
    def idle(self) -> bool:
        quiet = all(time.monotonic() - used > _IDLE_SECONDS for used in self._used.values())
        return quiet and not any(handle.worker.busy for handle in self.handles.values())

    def load(self, records: Iterable[ProjectRecord]) -> None:
        for record in records:
            if record.project or record.lost_at:
                self._add(record)

    def get(self, root: Path) -> ProjectHandle:
        return self.handles.get(root) or self._add(ProjectRecord(str(root)))

    async def find(self, directory: str) -> tuple[ProjectHandle, Checkout]:
        """Return the project that a command in `directory` means. Raises DaemonError if there is none."""
        checkout = await self._tasks.in_thread(lambda: locate_command(directory, self.settings.load().config, self))
        return self.get(checkout.root), checkout

    async def find_former(self, directory: str) -> ProjectHandle | None:
        """Return what was the directory's project, though it may be deleted or excluded by now."""
        path = Path(await self._tasks.in_thread(partial(os.path.realpath, directory)))
        return next((self.handles[folder] for folder in (path, *path.parents) if folder in self.handles), None)

    async def remove(self, root: Path) -> None:
        """End a project's tasks, and wait for its current job. Unsaved caches are discarded."""
        if handle := self.handles.pop(root, None):
            self._used.pop(handle, None)
            await handle.aclose(save=False)

    async def aclose(self) -> None:
        """End every project's tasks, after writing what is waiting."""
        async with anyio.create_task_group() as closing:
            for handle in list(self.handles.values()):
                closing.start_soon(partial(handle.aclose, save=True))

    async def expire(self) -> None:
        """Drop the copies of histories that have long been gone, and the projects of which nothing is left."""
        for root, handle in list(self.handles.items()):
            with anyio.move_on_after(1), suppress(DaemonError):
                await handle.worker.submit_unopened(lambda project: project.expire(KEEP))
            if handle.followed:  # One of them may have been silent for a day.
                handle.wake(news=False)
            elif not (root in self or handle.snapshot.record.lost_at or handle.snapshot.is_open or handle.worker.busy):
                await self.remove(root)

    def close_idle(self) -> None:
        for handle, used in list(self._used.items()):
            idle = time.monotonic() - used
            if idle > (_READER_SECONDS if handle.snapshot.has_readers else _IDLE_SECONDS):
                self._close(handle)
            elif idle > _IDLE_SECONDS and handle in self._cached:
                self._cached.remove(handle)
                handle.worker.post(Project.drop_caches)

    def published(self, handle: ProjectHandle, before: Snapshot) -> None:
        """After a job, handle a move or a new output folder, and record the project's use."""
        snapshot = handle.snapshot
        if snapshot.moved_from and snapshot.moved_from != before.moved_from:
            log.info("%s has moved to %s", snapshot.moved_from, handle.root)
            self._tasks.spawn(partial(self.remove, Path(snapshot.moved_from)))
            self._moved(Path(snapshot.moved_from), handle.root)
        if (snapshot.record.project, snapshot.record.directory) != (before.record.project, before.record.directory):
            self._changed()
        if snapshot is before or not snapshot.is_open or self.handles.get(handle.root) is not handle:
            return
        if used_caches := snapshot.cache_uses != before.cache_uses:
            self._mark_cached(handle)
        # A job that only looked at the files does not keep a project open.
        if used_caches or snapshot.importing or handle not in self._used:
            self._mark_used(handle)

    def _mark_cached(self, handle: ProjectHandle) -> None:
        self._cached = [*(other for other in self._cached if other is not handle), handle]
        if len(self._cached) > _CACHED:
            self._cached.pop(0).worker.post(Project.drop_caches)

    def _mark_used(self, handle: ProjectHandle) -> None:
        self._used.pop(handle, None)
        self._used[handle] = time.monotonic()
        while len(self._used) > _OPEN or (len(self._used) > 1 and self._open_bytes() > _OPEN_BYTES):
            others = list(self._used)[:-1]
            self._close(max(others, key=lambda other: other.snapshot.history_bytes > _OPEN_BYTES // _OPEN))

    def _open_bytes(self) -> int:
        return sum(handle.snapshot.history_bytes for handle in self._used)

    def _close(self, handle: ProjectHandle) -> None:
        del self._used[handle]
        handle.worker.post(Project.close)

    def _add(self, record: ProjectRecord) -> ProjectHandle:
        handle = self.handles[Path(record.root)] = ProjectHandle(self.home, record, self)
        self._tasks.spawn(handle.serve)
        return handle
