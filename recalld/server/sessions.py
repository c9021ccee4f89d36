"""Records on disk each session that a hook names, and passes it to its project."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import anyio
from msgspec.structs import replace

from recall_shim.checkouts import Checkout
from recall_shim.shared import PAUSE_MARKER, stamp
from recalld import clock
from recalld.clients.adapter import HookEvent, SessionRef
from recalld.errors import DaemonError
from recalld.intake import session_state
from recalld.project.config import Settings
from recalld.project.locate import locate_session
from recalld.project.registry import ProjectRegistry
from recalld.server.protocol import Hook
from recalld.server.session_files import SessionFiles
from recalld.storage.state_dir import KEEP
from recalld.tasks import Tasks, in_thread

_ROUTING_SECONDS = 5  # If routing takes longer, the folder is likely on a dead mount, and nothing waits for it.
_ORDER_SECONDS = 0.1  # A hook waits this long for an earlier one that is still being taken from the spool.

log = logging.getLogger(__name__)

_Change = Callable[[SessionRef | None], SessionRef | None]


class SessionRegistry:
    """Tracks the followed sessions, and routes each hook, live or spooled, to its project.

    It belongs to the event loop. A session stays in the project where it began, wherever it is resumed.
    """

    def __init__(self, projects: ProjectRegistry, tasks: Tasks) -> None:
        self._projects, self._tasks = projects, tasks
        self.files = SessionFiles(projects.home)
        self.refs: dict[str, SessionRef] = {}  # By session.
        self.missed_starts: dict[str, str] = {}  # By session, the source of a start that got no hand-off in time.
        self._locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()
        self._routing: dict[anyio.Event, float] = {}  # For each routing under way, when to stop waiting for it.
        self._unspooling: dict[Path, anyio.Event] = {}  # Oldest first, each with an event that is set at its end.
        self._spool_queue = anyio.Lock()  # Its holder is the next spooled hook to be routed.

    async def load(self) -> None:
        """Take over the sessions of the last daemon, and the events that shims have left since."""
        for ref in await in_thread(self.files.followed):
            self.refs[ref.session] = ref
            self._route_later(partial(self._route, ref.session, lambda known: known, news=False))
        await self.unspool()

    async def register_hook(self, hook: Hook, event: HookEvent, *, live: bool = True) -> Checkout | None:
        """Record a hook's session on disk and have it followed. Returns its checkout, if it is in a project.

        After a `live` hook the caller must wake the project, which it does once the hook has its answer.
        """

        def change(known: SessionRef | None) -> SessionRef:
            new = SessionRef(
                event.path, event.session, event.directory, hook.entrypoint, clock.now(), client=hook.agent
            )
            known = known or session_state.joined(self.files.resumed(event.session, event.path) or new, event)
            return session_state.after_hook(known, event, hook.paused)

        if live:
            await _after(self._last_spooled())
        return await self._route(event.session, change, event if live else None)

    async def unspool(self) -> None:
        """Start to route the events that shims have left, in order: the history's order tells which work is later."""
        for file, hook in await in_thread(self.files.spooled):
            if file not in self._unspooling:
                take = partial(self._take_spooled, file, hook, self._last_spooled())
                self._unspooling[file] = self._route_later(take)

    async def settled(self, seconds: float = _ROUTING_SECONDS) -> None:
        """Wait until each event that has arrived, by socket or spool, is with its project."""
        await self.unspool()
        last = anyio.current_time() + seconds
        for routed, deadline in list(self._routing.items()):
            with anyio.CancelScope(deadline=min(deadline, last)):
                await routed.wait()

    def is_settled(self) -> bool:
        """Whether `settled` would find nothing to wait for. Blocking."""
        return not (self.files.spooled() or self._routing)

    def save_unsaved(self) -> None:
        for session in list(self.files.unsaved):
            self._route_later(partial(self._route, session, lambda known: known, news=False))

    def retire(self, ref: SessionRef) -> None:
        """Stop following a session that its project has finished with, unless a hook has come since."""

        async def retire() -> None:
            async with self._lock(ref.session):
                if self.refs.get(ref.session) == ref:
                    del self.refs[ref.session]
                    self.missed_starts.pop(ref.session, None)
                    await in_thread(self.files.retire, ref)

        self._tasks.spawn(retire)

    def moved(self, old_root: Path, root: Path) -> None:
        """Send a moved project's sessions to its new place."""
        here = str(root)
        for session, ref in self.refs.items():
            if Path(ref.root or ref.directory).is_relative_to(old_root):
                self._route_later(partial(self._route, session, lambda r: r and replace(r, directory=here, root=here)))

    def _route_later(self, work: Callable[[], Awaitable[object]]) -> anyio.Event:
        async def task() -> None:
            try:
                await work()
            finally:
                del self._routing[routed]

        routed = self._tasks.spawn(task)
        self._routing[routed] = anyio.current_time() + _ROUTING_SECONDS
        return routed

    def _last_spooled(self) -> anyio.Event | None:
        return next(reversed(self._unspooling.values()), None)

    async def _take_spooled(self, file: Path, hook: Hook, earlier: anyio.Event | None) -> None:
        try:
            async with self._spool_queue:  # So the time for the earlier one counts from when that one began.
                await _after(earlier)
            with suppress(DaemonError):
                if (event := hook.event()).path and event.directory:
                    await self.register_hook(hook, event, live=False)
                    if hook.missed and event.session in self.refs:
                        self.missed_starts[event.session] = event.source
            await in_thread(partial(file.unlink, missing_ok=True))
        finally:
            del self._unspooling[file]

    async def _route(
        self, session: str, change: _Change, event: HookEvent | None = None, *, news: bool = True
    ) -> Checkout | None:
        """Apply `change` to a session in a thread, and give the result to its project."""
        async with self._lock(session):
            known = self.refs.get(session)
            ref, checkout = await in_thread(self._place, known, change, event)
            former = known and self._projects.handles.get(Path(known.root))
            if former and not (checkout and checkout.root == former.root):
                former.followed.pop(session, None)
            if not ref:
                self.refs.pop(session, None)
                return None
            self.refs[session] = ref
            if checkout:
                handle = self._projects.get(checkout.root)
                handle.follow(ref, checkout)
                if not event:
                    handle.wake(news=news)
            return checkout

    def _place(
        self, known: SessionRef | None, change: _Change, event: HookEvent | None
    ) -> tuple[SessionRef | None, Checkout | None]:
        """Change, locate and save a session. Returns it, unless it is dropped, and its checkout. Blocking."""
        if not (ref := change(known)):
            return None, None
        checkout = None
        try:
            checkout = locate_session(ref, self._projects.settings.load().config, self._projects)
            checkout = self._projects.respelled(checkout)
            ref = replace(ref, root=str(checkout.root), top=str(checkout.top))
            ref = self._with_capture_state(ref, checkout, event) if event else ref
        except DaemonError as error:
            if error.code != "missing" or clock.now() - ref.since > KEEP:  # Else its folder may turn up, moved.
                self.files.retire(ref)
                return None, None
        if ref != known or ref.session in self.files.unsaved:
            self.files.save(ref)
        return ref, checkout

    def _with_capture_state(self, ref: SessionRef, checkout: Checkout, event: HookEvent) -> SessionRef:
        """Record whether capture is off or paused now, as that may be over when the session is read. Blocking."""
        home, handle = self._projects.home, self._projects.handles.get(checkout.root)
        settings = handle.settings if handle else Settings(home, checkout.root)
        config, _, hold = settings.load_for(checkout.top, ref.directory)
        if hold and config.capture_history:  # Whether it is off is not known yet.
            return ref
        marker = stamp(f"{checkout.root}/{config.output_dir}/{PAUSE_MARKER}")
        try:
            return session_state.with_capture_state(home, ref, event, capture=config.capture_history, marker=marker)
        except OSError as error:
            log.warning("cannot note that capture is off: %s", error)
            return ref

    def _lock(self, session: str) -> anyio.Lock:
        """Return the lock that keeps a session's events in order."""
        return self._locks.setdefault(session, anyio.Lock(fast_acquire=True))


async def _after(earlier: anyio.Event | None) -> None:
    if earlier:
        with anyio.move_on_after(_ORDER_SECONDS):
            await earlier.wait()
