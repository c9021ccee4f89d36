"""Answers hooks, whichever agent sent them."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
from msgspec.structs import replace

from recall_shim import PATIENCE
from recall_shim.checkouts import Checkout
from recalld import clock
from recalld.clients.adapter import Adapter, HookEvent, Reply
from recalld.clients.registry import adapter_for
from recalld.errors import DaemonError
from recalld.handoff.layout import Handoff, Item
from recalld.history.memos import asks_for_wrap
from recalld.history.subjects import names_a_subject
from recalld.privacy.session_filter import switches_off
from recalld.project import hook_output, offline_handoff
from recalld.project.backlog import Followed, captures
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle
from recalld.project.hook_output import without_loaded_instructions
from recalld.project.project import Project
from recalld.project.registry import ProjectRegistry
from recalld.project.worker import Priority
from recalld.search import Index
from recalld.server import protocol
from recalld.server.sessions import SessionRegistry
from recalld.tasks import in_thread

T = TypeVar("T")

_IN_TIME = PATIENCE - 0.12  # Seconds. Later, the shim would have stopped listening.
_DIGESTING = _IN_TIME / 2  # After this long, a hand-off is made from the sessions digested so far.
_REMEMBERED = 256  # The most sessions that each of the dictionaries of `Hooks` holds.
_SMALL_TALK_BYTES = 20_000  # A session with more history has had a real prompt.
_FRESH = ("startup", "clear")  # Starts of a session with no past.
_BUSY = "Recall: still reading this project's history, so the latest turns may be missing from the hand-off."
_LATER = "Recall: still reading this project's history, so the hand-off will go with your next prompt."


class Hooks:
    """Registers each hook's session, and answers its start, its first prompt and the start of its subagents."""

    def __init__(self, projects: ProjectRegistry, sessions: SessionRegistry) -> None:
        self._projects, self._sessions = projects, sessions
        # For each session, what it was given at its start; None once its first real prompt has come.
        self._given: dict[str, str | None] = {}
        # For each session whose agent has dropped its context, the start to answer at its next prompt.
        self._deferred_starts: dict[str, str] = {}
        self._switched_off: dict[str, bool] = {}  # The sessions in which a prompt began with RECALL=off.

    async def answer(self, hook: protocol.Hook) -> dict[str, Any] | None:
        """Return what the hook should print. By then the event is safe on disk, though perhaps not yet acted on."""
        adapter, event, deadline = adapter_for(hook.agent), hook.event(), anyio.current_time() + _IN_TIME
        if event.kind == "probe":
            return {"probe": event.session}
        if not event.directory:
            raise DaemonError("the hook names no directory: it needs one in its payload, or `project`", "bad_request")
        checkout = await (self._sessions.register_hook(hook, event) if event.path else self._find(event))
        try:
            return await self._output(adapter, event, checkout, deadline)
        finally:
            if checkout and event.path and (handle := self._projects.handles.get(checkout.root)):
                handle.wake()  # Only now, so that its background jobs do not slow the answer.

    async def _output(
        self, adapter: Adapter, event: HookEvent, checkout: Checkout | None, deadline: float
    ) -> dict[str, Any] | None:
        if checkout and event.kind == "command":
            return {"project": str(checkout.top)}  # The shim runs the command there.
        is_deferred = event.kind == "prompt" and event.dropped == "clear" and event.session in self._deferred_starts
        if event.dropped and not is_deferred:
            _remember(self._deferred_starts, event.session, event.dropped)
        if not checkout or event.kind not in ("start", "prompt", "subagent"):
            return None
        handle = self._projects.get(checkout.root)
        if event.kind == "start":
            reply = await self._start_in_time(adapter, event, handle, checkout, deadline)
            reply = Reply(notice=reply.notice) if event.dropped else reply
        elif event.kind == "subagent":
            reply = Reply()
            with anyio.CancelScope(deadline=deadline), suppress(DaemonError):
                reply = await self._subagent(adapter, event, handle, checkout)
        else:
            reply = await self._prompt(adapter, event, handle, checkout, deadline)
        return adapter.format_reply(event.kind, reply) or None

    async def _prompt(
        self, adapter: Adapter, event: HookEvent, handle: ProjectHandle, checkout: Checkout, deadline: float
    ) -> Reply:
        """Answer a prompt with the hand-off that a deferred start still owes, and with what the prompt calls for."""
        typed, start, recalled = adapter.typed(event.text[:20_000]), Reply(), Reply()
        if switches_off(typed):
            _remember(self._switched_off, event.session, True)
        if self._given.get(event.session, "") is not None:  # Its start may have been spooled only a moment ago.
            await self._sessions.settled(_DIGESTING)
        missed = self._sessions.missed_starts.pop(event.session, "")
        if source := self._deferred_starts.pop(event.session, missed):
            start = await self._start_in_time(adapter, event._replace(source=source), handle, checkout, deadline)
        with anyio.CancelScope(deadline=deadline), suppress(DaemonError):
            if asks_for_wrap(typed):
                recalled = await self._wrap(event, handle, checkout)
            else:
                recalled = await self._recall(typed, event, handle, checkout)
        context = "\n\n".join(reply.context for reply in (start, recalled) if reply.context)
        notice = f"{start.notice} {recalled.notice}".strip() if missed else recalled.notice
        return Reply(context, hook_output.SWITCHED_OFF if switches_off(typed) else notice)

    async def _start_in_time(
        self, adapter: Adapter, event: HookEvent, handle: ProjectHandle, checkout: Checkout, deadline: float
    ) -> Reply:
        """Answer a start. If the deadline passes first, answer with the shim's copy of the last hand-off.

        Without such a copy, the answer is put off until the next prompt.
        """
        reply = None
        with anyio.CancelScope(deadline=deadline):
            reply = await self._start(adapter, event, handle, checkout)
        if reply is None:
            last_handoff = partial(offline_handoff.context, self._projects.home, checkout)
            reply = Reply(await in_thread(last_handoff) if event.source in _FRESH else "", _BUSY)
            if not reply.context:
                self._sessions.missed_starts[event.session] = event.source
                return Reply(notice=_LATER)
        return hook_output.with_memo_request(reply) if await self._wants_memos(event, handle) else reply

    async def _wants_memos(self, event: HookEvent, handle: ProjectHandle) -> bool:
        """Whether a starting session is asked for memos: they are on, a person is there, and it is recorded."""
        session = handle.followed.get(event.session)
        if not (self._projects.settings.last_loaded.memos and event.attended and session):
            return False
        if handle.snapshot.record.paused or event.session in self._switched_off:
            return False
        return await in_thread(_records_memos, session, handle.settings)

    async def _wrap(self, event: HookEvent, handle: ProjectHandle, checkout: Checkout) -> Reply:
        """Answer `/recall:wrap` with the items that the agent is to renew or close."""
        with suppress(DaemonError):
            await handle.catch_up(Priority.HOOK)
        if await handle.submit(lambda project: project.intake.refuses_wraps(event.session), Priority.HOOK):
            return Reply(notice=hook_output.WRAP_REFUSED)
        await handle.repeat(lambda project: project.caches.memory.step(), Priority.HOOK)
        return hook_output.at_wrap(await handle.submit(partial(_held_items, event.session, checkout), Priority.HOOK))

    async def _subagent(self, adapter: Adapter, event: HookEvent, handle: ProjectHandle, checkout: Checkout) -> Reply:
        """Answer a subagent's start. Its parent's turn is read first, since that may have given an instruction."""
        enough = time.monotonic() + _DIGESTING

        def instructions(project: Project) -> Reply:
            if project.config.on_start == "off" or not project.store.exists:
                return Reply()
            while project.caches.memory.step() and time.monotonic() < enough:
                pass
            handoff = project.caches.memory.memory.instructions()
            if not handoff:
                return Reply()
            handoff, _ = without_loaded_instructions(handoff, adapter, Path(event.directory), checkout.root)
            return hook_output.at_subagent(handoff.items)

        return await handle.catch_up_and_submit(instructions, Priority.HOOK)

    async def _find(self, event: HookEvent) -> Checkout | None:
        """Return the checkout for a hook that names no store. A subagent's is its parent's, which is quick to find."""
        parent = self._sessions.refs.get(event.session) if event.kind == "subagent" else None
        handle = self._projects.handles.get(Path(parent.root)) if parent else None
        if handle and (followed := handle.followed.get(event.session)):
            return followed.checkout
        with suppress(DaemonError):
            return (await self._projects.find(event.directory))[1]
        return None

    async def _start(self, adapter: Adapter, event: HookEvent, handle: ProjectHandle, checkout: Checkout) -> Reply:
        def for_agent(whole: Handoff | None) -> tuple[str, Handoff | None]:
            """Return the full text, and a hand-off without the instructions that the agent loads itself. Blocking."""
            if not whole:
                return "", None
            return whole.markdown, without_loaded_instructions(whole, adapter, Path(event.directory), checkout.root)[0]

        def from_cache() -> tuple[str, Handoff | None] | None:
            """Return the cached hand-off if it is current. It takes one thread call, since each can be slow."""
            cached = self._sessions.is_settled() and handle.snapshot.current_handoff(checkout, handle.sessions)
            return for_agent(cached.handoff) if cached else None

        may_reuse = event.source in _FRESH and not handle.status()["last_error"]
        found = await in_thread(from_cache) if may_reuse else None
        if not found:
            found = await in_thread(for_agent, await self._handoff(event, handle, checkout))
        text, handoff = found
        notices = hook_output.status_notices(handle.status())
        if event.attended and event.kind == "start" and hook_output.pending_notices(handle.snapshot.record):
            with suppress(DaemonError):
                notices += await handle.submit(lambda project: hook_output.take_notices(project.state), Priority.HOOK)
        config = handle.snapshot.config
        records = config.capture_history and not handle.snapshot.record.paused
        if records and adapter.shares_server and event.attended and event.source != "compact":
            notices.append(hook_output.recorded_notice(event.session))
        given = text if config.on_start != "off" else ""
        _remember(self._given, event.session, given if event.source in _FRESH else None)
        asks = event.attended and event.source == "startup"
        return hook_output.at_start(handoff, config, asks=asks, now=clock.now(), notices=notices)

    async def _handoff(self, event: HookEvent, handle: ProjectHandle, checkout: Checkout) -> Handoff | None:
        """Make the hand-off for a session that starts now. An error is left for the project's status to tell."""
        enough = time.monotonic() + _DIGESTING
        await self._sessions.settled(_DIGESTING)
        with suppress(DaemonError):
            await handle.catch_up(Priority.HOOK)
        try:
            await handle.repeat(partial(_digest_newest, enough), Priority.HOOK)
            return await handle.submit(partial(_compose, event, checkout), Priority.HOOK)
        except DaemonError as error:
            handle.note_error(error)
            return None

    async def _recall(self, typed: str, event: HookEvent, handle: ProjectHandle, checkout: Checkout) -> Reply:
        """Answer a session's first real prompt with passages of earlier sessions that bear on it."""
        session, started_here = event.session, event.session in self._given
        given = self._given.get(session, "")
        if given is None or not (query := _subject(typed)):
            return Reply()
        _remember(self._given, session, None)

        def is_wanted(project: Project) -> bool:
            return project.config.recall_on_prompt and (started_here or _is_first_prompt(event, project))

        def recall(index: Index) -> str:
            # If no daemon answered its start, the shim may have given it the copy.
            known = given if started_here else offline_handoff.context(self._projects.home, checkout)
            return index.recall(query, known, session, hook_output.PASSAGE_BYTES)

        return hook_output.at_first_prompt(await handle.ask_index(recall, Priority.HOOK, only_if=is_wanted) or "")


def _remember(sessions: dict[str, T], session: str, value: T) -> None:
    """Set a session's value, and drop the oldest if there are too many."""
    sessions.pop(session, None)
    sessions[session] = value
    if len(sessions) > _REMEMBERED:
        del sessions[next(iter(sessions))]


def _digest_newest(until: float, project: Project) -> bool:
    """Digest more sessions. Returns False once the newest are digested, or `until` has passed."""
    cache = project.caches.memory
    return cache.step() and not cache.ready and time.monotonic() < until


def _compose(event: HookEvent, checkout: Checkout, project: Project) -> Handoff | None:
    """Make a hand-off from the sessions digested so far. A resumed or compacted session gets only what it lacks."""
    cache = project.caches.memory
    if not cache.step() and event.source in _FRESH:
        return project.refresh(checkout, write=False).handoff
    surroundings = project.surroundings(checkout)
    if event.source in _FRESH:
        return cache.memory.handoff(surroundings)
    if event.source == "compact":
        return cache.memory.after_compaction(event.session, surroundings)
    return cache.memory.since(event.session, surroundings)


def _records_memos(session: Followed, settings: Settings) -> bool:
    """Whether the configs let a session's memos be stored. Blocking."""
    try:
        return settings.load().config.memos and captures(session, settings)
    except DaemonError:
        return False


def _held_items(session: str, checkout: Checkout, project: Project) -> list[Item]:
    """Return what a wrap replaces or may close: the items of the session's own page, and its branch's open work."""
    memory, surroundings = project.memory(), project.surroundings(checkout)
    if memory.digest(session):
        surroundings = replace(surroundings, lead_session=session)
    handoff = memory.handoff(surroundings)
    settled = [item for item in handoff.items if item.kind in ("goal", "state", "decision")] if handoff else []
    rules = [item for item in handoff.items if item.section.holds_instructions] if handoff else []
    open_here = [item for item in memory.open_work(surroundings) if item.branch in ("", surroundings.branch)]
    return [*settled, *open_here, *rules]


def _is_first_prompt(event: HookEvent, project: Project) -> bool:
    """Whether the history has nothing but small talk from this session."""
    entry = project.store.catalog.extents.get(event.session)
    if entry and entry.length >= _SMALL_TALK_BYTES:
        return False
    earlier = project.store.events(event.session) if entry else []
    return not any(_subject(turn.text) for turn in earlier if turn.opens_turn and turn.text != event.text.strip())


def _subject(typed: str) -> str:
    """Return the words of a prompt that says what it is about; none for "hi", "continue" or a bare command."""
    if typed.startswith("/recall:"):
        return ""
    text = typed.partition(" ")[2] if typed.startswith("/") else typed
    return text if names_a_subject(text) else ""
