"""Notices what fires no hook: a late reply, an interrupted turn, an edit to the history, a shim's spool file."""

import logging
import os
from collections.abc import Callable

import anyio
from watchfiles import Change, awatch

from recall_shim.offline import PAUSE_MARKER
from recalld.server.registry import ProjectRegistry
from recalld.storage.context_file import CONTEXT
from recalld.storage.journal import HISTORY

_STEP_MS = 400
_LOOKS = 50  # For a missing folder, after each hook.
_EDITABLE = (HISTORY, CONTEXT, PAUSE_MARKER)

log = logging.getLogger(__name__)


class Watcher:
    """An event is only a hint to look, so a lost or repeated one costs nothing."""

    def __init__(self, hub: ProjectRegistry, home_changed: Callable[[], None]) -> None:
        self._hub, self._home_changed = hub, home_changed
        self._folders: set[str] = set()
        self._missing = False  # The client makes a project's folder only after its first prompt's hook.

    async def serve(self) -> None:
        """Runs until cancelled. The list of folders is fixed, so each change to it starts a new watch."""
        while True:
            self._folders = await self._wanted()
            async with anyio.create_task_group() as tasks:
                self._stop = anyio.Event()
                tasks.start_soon(self._stop_when_cancelled, self._stop)
                tasks.start_soon(self._watch, tasks.cancel_scope)
                tasks.start_soon(self._look)
                looks = 0
                while await self._wanted() <= self._folders:
                    if not (looks and self._missing):
                        await self._hub.changed.wait()
                    await anyio.sleep(_STEP_MS / 2000)
                    looks = _LOOKS if self._hub.changed.is_set() else looks - 1
                    self._hub.changed = anyio.Event()
                tasks.cancel_scope.cancel()

    async def _stop_when_cancelled(self, stop: anyio.Event) -> None:
        try:
            await anyio.sleep_forever()
        finally:
            stop.set()

    async def _wanted(self) -> set[str]:
        hub = self._hub
        folders = {str(hub.home), str(hub.following.spool), *map(os.path.dirname, hub.following.sources)}
        folders |= {worker.desk.facts.directory for worker in hub.workers.values() if worker.desk.facts.project}
        found: set[str] = set()
        with anyio.move_on_after(2):
            await hub.blocking(lambda: found.update(filter(os.path.isdir, folders - self._folders)))
        wanted = (folders & self._folders) | found.copy()
        self._missing = not wanted.issuperset(map(os.path.dirname, hub.following.sources))
        return wanted

    async def _watch(self, scope: anyio.CancelScope) -> None:
        try:
            async for changes in awatch(
                *self._folders,
                watch_filter=None,
                recursive=False,
                stop_event=self._stop,
                ignore_permission_denied=True,
                step=_STEP_MS,
                debounce=_STEP_MS,
                rust_timeout=600_000,
            ):
                self._tell({path for _, path in changes})
                if gone := self._folders & {path for change, path in changes if change == Change.deleted}:
                    self._folders -= gone
                    break
        except FileNotFoundError:
            self._folders = set()
            await anyio.sleep(_STEP_MS / 1000)
        except Exception as error:  # The system has no watches left.
            log.warning("cannot watch files, so looking each second: %s", error)
            for _ in range(600):
                await anyio.sleep(1)
                await self._look()
        scope.cancel()

    async def _look(self) -> None:
        """For what happened while nothing watched."""
        await anyio.sleep(_STEP_MS / 2000)
        self._hub.unspool()
        for worker in list(self._hub.workers.values()):
            if worker.backlog.followed or worker.desk.project:
                worker.ring(news=False)

    def _tell(self, paths: set[str]) -> None:
        hub = self._hub
        folders = {os.path.dirname(path) for path in paths}
        if str(hub.following.spool) in folders:
            hub.unspool()
        if str(hub.home) in folders | paths:
            self._home_changed()
        edited = paths | {folder for folder, name in map(os.path.split, paths) if name in _EDITABLE}
        for worker in hub.workers.values():
            if paths & worker.backlog.followed.keys() or (
                worker.desk.facts.directory in edited and not worker.importing
            ):
                worker.ring()
