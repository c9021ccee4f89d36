"""All projects: starts and ends their tasks, and limits how many are open."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import anyio

from recall_shim.checkouts import Checkout, same_folder
from recalld.clients.adapter import SessionRef
from recalld.errors import DaemonError
from recalld.project import upgrades
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle
from recalld.project.locate import locate_command
from recalld.project.project import Project
from recalld.project.snapshot import Snapshot
from recalld.storage import state_dir
from recalld.storage.state_dir import KEEP, ProjectRecord
from recalld.tasks import Tasks, in_thread

_OPEN = 8  # Projects. An open one holds its caches and readers in memory.
_IDLE_SECONDS = 120

log = logging.getLogger(__name__)


class ProjectRegistry:
    """Holds a handle for each known project. Only the few that were used last stay open, which bounds the memory.

    It belongs to the event loop. Threads may use `in`, `respelled` and `settings`.
    """

    def __init__(
        self, home: Path, tasks: Tasks, *, finished: Callable[[SessionRef], None], moved: Callable[[Path, Path], None]
    ) -> None:
        """`finished` is called for a session that is over, and `moved` with a project's old and new root."""
        self.home, self._tasks, self._finished, self._moved = home, tasks, finished, moved
        self.settings = Settings(home)
        self.handles: dict[Path, ProjectHandle] = {}
        self._used: dict[ProjectHandle, float] = {}  # When each open project was last used, the oldest first.

    def __contains__(self, root: object) -> bool:
        """Whether `root` is that of a project with a memory or a followed session."""
        handle = self.handles.get(self._known_spelling(root)) if isinstance(root, Path) else None
        return bool(handle and (handle.snapshot.record.project or handle.followed))

    @property
    def idle(self) -> bool:
        quiet = all(time.monotonic() - used > _IDLE_SECONDS for used in self._used.values())
        return quiet and not any(handle.worker.busy for handle in self.handles.values())

    async def load(self) -> None:
        """Make a handle for each project in the state folder."""
        await in_thread(upgrades.join_spellings, self.home)
        for record in await in_thread(lambda: list(state_dir.known(self.home))):
            if record.project or record.lost_at:
                self._add(record)

    def get(self, root: Path) -> ProjectHandle:
        return self.handles.get(self._known_spelling(root)) or self._add(ProjectRecord(str(root)))

    def respelled(self, checkout: Checkout) -> Checkout:
        """Give a checkout's root the spelling that its project has. `top` stays as the caller's own paths spell it."""
        return checkout._replace(root=self._known_spelling(checkout.root))

    async def find(self, directory: str) -> tuple[ProjectHandle, Checkout]:
        """Return the project that a command in `directory` means. Raises DaemonError if there is none."""
        checkout = await in_thread(lambda: locate_command(directory, self.settings.load().config, self))
        return self.get(checkout.root), self.respelled(checkout)

    async def find_former(self, directory: str) -> ProjectHandle | None:
        """Return what was the directory's project, though it may be deleted or excluded by now."""
        path = Path(await in_thread(os.path.realpath, directory))
        folders = map(self._known_spelling, (path, *path.parents))
        return next((self.handles[folder] for folder in folders if folder in self.handles), None)

    def finish_imports_later(self, handles: Sequence[ProjectHandle]) -> None:
        """Make the imported projects' hand-offs in the background, one at a time, so that few projects are open."""

        async def finish() -> None:
            for handle in handles:
                await handle.finish_import()

        self._tasks.spawn(finish)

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
        """Close the projects that have not been used lately, unless they are in the midst of reading a session."""
        for handle, used in list(self._used.items()):
            if time.monotonic() - used > _IDLE_SECONDS and not handle.snapshot.has_readers:
                self._close(handle)

    def _after_job(self, handle: ProjectHandle, before: Snapshot) -> None:
        """Handle a move that a job has found, and record the project's use. `before` is the snapshot from before it."""
        snapshot = handle.snapshot
        if snapshot.moved_from and snapshot.moved_from != before.moved_from:
            log.info("%s has moved to %s", snapshot.moved_from, handle.root)
            self._tasks.spawn(partial(self.remove, Path(snapshot.moved_from)))
            self._moved(Path(snapshot.moved_from), handle.root)
        if snapshot.is_open and self.handles.get(handle.root) is handle:
            self._used.pop(handle, None)
            self._used[handle] = time.monotonic()
            if len(self._used) > _OPEN:
                self._close(next(iter(self._used)))

    def _known_spelling(self, root: Path) -> Path:
        """Return the root of the project that is this folder in another case or Unicode form, or else `root`.

        The disk is asked only about a name that differs from a project's in no other way.
        """
        if root in self.handles:
            return root
        return next((known for known in list(self.handles) if same_folder(known, root)), root)

    def _close(self, handle: ProjectHandle) -> None:
        del self._used[handle]
        handle.worker.post(Project.close)

    def _add(self, record: ProjectRecord) -> ProjectHandle:
        handle = self.handles[Path(record.root)] = ProjectHandle(self.home, record, self._after_job, self._finished)
        self._tasks.spawn(handle.serve)
        return handle
