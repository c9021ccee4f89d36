"""Notices what fires no hook: a late reply, an interrupted turn, an edit to the history, a shim's spool file."""

import logging
import os
import threading
from collections.abc import Awaitable, Callable
from functools import partial

import anyio
from anyio import to_thread
from watchfiles import Change
from watchfiles._rust_notify import RustNotify  # `awatch` would set up its watches on the event loop.

from recall_shim.shared import PAUSE_MARKER, Stamp, stamp
from recalld.clients.adapter import SessionRef
from recalld.clients.registry import adapter_for
from recalld.project.registry import ProjectRegistry
from recalld.server.sessions import SessionRegistry
from recalld.storage.context_file import CONTEXT
from recalld.storage.journal import HISTORY
from recalld.tasks import in_thread

_STEP_MS = 400
_STEPS_BETWEEN_POLLS = 4
_UNWATCHED_SECONDS = 1  # Between looks, when the system has no watches left.
_EDITABLE = (HISTORY, CONTEXT, PAUSE_MARKER)

log = logging.getLogger(__name__)


class Watcher:
    """Watches transcripts, output folders and the spool, and wakes the projects concerned.

    An event is only a hint to look, so a lost or repeated one costs nothing.
    """

    def __init__(
        self, projects: ProjectRegistry, sessions: SessionRegistry, home_changed: Callable[[], Awaitable[None]]
    ) -> None:
        self._projects, self._sessions, self._home_changed = projects, sessions, home_changed
        self._stop = threading.Event()
        self._stamps: dict[str, Stamp] = {}  # Of the followed sessions' transcripts, at the last look.

    async def serve(self) -> None:
        """Watch until cancelled, which takes up to a step."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch_forever)
            try:
                await anyio.sleep_forever()
            finally:
                self._stop.set()

    async def _watch_forever(self) -> None:
        warned = False
        while True:
            try:
                await self._watch()
            except Exception as error:
                if not (warned or isinstance(error, FileNotFoundError)):
                    log.warning("cannot watch files, so looking each second: %s", error)
                    warned = True
                await anyio.sleep(_UNWATCHED_SECONDS)
                await self._wake_active()

    async def _watch(self) -> None:
        """Watch until a folder that should be watched has appeared, or one that is watched has gone.

        A missing folder is polled, since on macOS a watch on the folder above it would report on all that is below.
        """
        watched = await in_thread(_real_paths, self._wanted())
        with await in_thread(partial(_subscribe, sorted({*watched.values()}))) as notify:
            await self._wake_active()
            wait = partial(notify.watch, _STEP_MS, _STEP_MS, _STEP_MS * _STEPS_BETWEEN_POLLS, self._stop)
            while (outcome := await to_thread.run_sync(wait)) != "stop":
                changes = outcome if isinstance(outcome, set) else set()
                await self._wake_grown()
                await self._act_on({path for _, path in changes}, watched)
                appeared = await in_thread(_real_paths, self._wanted() - watched.keys())
                if appeared or any(change == Change.deleted and path in watched.values() for change, path in changes):
                    return

    def _transcripts(self) -> set[str]:
        return {path for ref in self._sessions.refs.values() for path in _paths(ref)}

    def _wanted(self) -> set[str]:
        records = (handle.snapshot.record for handle in self._projects.handles.values())
        return {
            str(self._projects.home),
            str(self._sessions.files.spool),
            *map(os.path.dirname, self._transcripts()),
            *(record.directory for record in records if record.project),
        }

    async def _wake_active(self) -> None:
        """Catch up with what happened while nothing watched."""
        await self._sessions.unspool()
        for handle in self._projects.handles.values():
            if handle.followed or handle.snapshot.is_open:
                handle.wake(news=False)

    async def _wake_grown(self) -> None:
        """Wake the projects whose transcripts have grown. macOS sends no event while the agent keeps one open."""
        paths, before = self._transcripts(), self._stamps
        self._stamps = await in_thread(lambda: {path: stamp(path) for path in paths})
        grown = {path for path in paths if self._stamps[path] != before.get(path, ())}
        for handle in self._projects.handles.values():
            if any(not grown.isdisjoint(_paths(ref)) for ref, _ in handle.sessions):
                handle.wake(news=False)

    async def _act_on(self, paths: set[str], watched: dict[str, str]) -> None:
        """Act on events in the output folders, the spool and the state folder."""
        edited = paths | {folder for folder, name in map(os.path.split, paths) if name in _EDITABLE}
        for handle in self._projects.handles.values():
            if watched.get(handle.snapshot.record.directory) in edited and not handle.imports_running:
                handle.wake()
        folders = {os.path.dirname(path) for path in paths}
        if watched.get(str(self._sessions.files.spool)) in folders:
            await self._sessions.unspool()
        if watched.get(str(self._projects.home)) in folders | paths:
            await self._home_changed()


def _paths(ref: SessionRef) -> list[str]:
    return adapter_for(ref.client).watch_paths(ref)


def _subscribe(folders: list[str]) -> RustNotify:
    """Start watching the folders, never by polling.

    Polling, which watchfiles would choose on WSL, costs a hundredth of a core and finds nothing that hooks miss.
    """
    return RustNotify(folders, False, False, _STEP_MS, False, True)


def _real_paths(folders: set[str]) -> dict[str, str]:
    """Return the real path of each folder that exists. macOS names only real paths in its events."""
    return {folder: os.path.realpath(folder) for folder in folders if os.path.isdir(folder)}
