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
from recalld.server.registry import ProjectRegistry
from recalld.server.sessions import SessionRegistry
from recalld.server.tasks import Tasks
from recalld.storage.context_file import CONTEXT
from recalld.storage.journal import HISTORY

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
        self,
        projects: ProjectRegistry,
        sessions: SessionRegistry,
        tasks: Tasks,
        home_changed: Callable[[], Awaitable[None]],
    ) -> None:
        self._projects, self._sessions, self._tasks, self._home_changed = projects, sessions, tasks, home_changed
        self._folders: set[str] = set()  # Those that the present watch is for.
        self._stop = threading.Event()

    def update(self) -> None:
        """Start a new watch if there are folders that the present one lacks."""
        if not self._wanted() <= self._folders:
            self._stop.set()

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
            self._folders, self._stop = self._wanted(), threading.Event()
            try:
                await self._watch()
            except Exception as error:
                if not (warned or isinstance(error, FileNotFoundError)):
                    log.warning("cannot watch files, so looking each second: %s", error)
                    warned = True
                await anyio.sleep(_UNWATCHED_SECONDS)
                await self._wake_active()

    async def _watch(self) -> None:
        """Watch until the set of folders must change.

        Two things are polled instead. One is a folder that does not exist: on macOS, a watch on the folder above it,
        which may be the home folder, would report on all that is below. The other is the growth of a transcript, of
        which macOS says nothing while the agent keeps the file open.
        """
        watched = await self._tasks.in_thread(partial(_resolve, self._folders))
        missing = self._folders.difference(*watched.values())
        with await self._tasks.in_thread(partial(_subscribe, list(watched))) as notify:
            stamps = await self._tasks.in_thread(partial(_stamps, self._transcripts()))
            await self._wake_active()
            wait = partial(notify.watch, _STEP_MS, _STEP_MS, _STEP_MS * _STEPS_BETWEEN_POLLS, self._stop)
            while (outcome := await to_thread.run_sync(wait)) != "stop":
                changes = outcome if isinstance(outcome, set) else set()
                before, stamps = stamps, await self._tasks.in_thread(partial(_stamps, self._transcripts()))
                changed = {path for path, seen in stamps.items() if seen != before.get(path, ())}
                await self._wake_affected(changed.union(*(_as_given(path, watched) for _, path in changes)))
                deleted = {path for change, path in changes if change == Change.deleted}
                appeared = await self._tasks.in_thread(partial(_resolve, missing))
                if appeared or deleted & watched.keys():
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

    async def _wake_affected(self, paths: set[str]) -> None:
        folders = {os.path.dirname(path) for path in paths}
        edited = paths | {folder for folder, name in map(os.path.split, paths) if name in _EDITABLE}
        for handle in self._projects.handles.values():
            grew = any(not paths.isdisjoint(_paths(ref)) for ref, _ in handle.sessions)
            if grew or (handle.snapshot.record.directory in edited and not handle.imports_running):
                handle.wake()
        if str(self._sessions.files.spool) in folders:
            await self._sessions.unspool()
        if str(self._projects.home) in folders | paths:
            await self._home_changed()


def _paths(ref: SessionRef) -> list[str]:
    return adapter_for(ref.client).watch_paths(ref)


def _subscribe(folders: list[str]) -> RustNotify:
    """Start watching the folders, never by polling.

    Polling, which watchfiles would choose on WSL, costs a hundredth of a core and finds nothing that hooks miss.
    """
    return RustNotify(folders, False, False, _STEP_MS, False, True)


def _resolve(folders: set[str]) -> dict[str, list[str]]:
    """Return the real paths of the folders that exist, each with its given names. macOS reports real paths only."""
    watched: dict[str, list[str]] = {}
    for folder in filter(os.path.isdir, folders):
        watched.setdefault(os.path.realpath(folder), []).append(folder)
    return watched


def _stamps(paths: set[str]) -> dict[str, Stamp]:
    return {path: stamp(path) for path in paths}


def _as_given(path: str, watched: dict[str, list[str]]) -> list[str]:
    """Return the names by which the daemon knows a real path."""
    folder, name = os.path.split(path)
    return [*watched.get(path, ()), *(os.path.join(given, name) for given in watched.get(folder, ()))]
