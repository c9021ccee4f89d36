"""Answers Claude Code's hook events."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from recall_shim import PATIENCE
from recall_shim.offline import blocked
from recalld import clock
from recalld.clients.claude.typed import typed
from recalld.errors import DaemonError
from recalld.project import hook_output
from recalld.project.hook_output import Output
from recalld.project.locate import Checkout
from recalld.project.project import Project
from recalld.project.worker import ProjectWorker
from recalld.search import names_a_subject
from recalld.server import protocol, slash
from recalld.server.registry import ProjectRegistry
from recalld.summary.situation import Handoff

Call = Callable[[dict[str, Any]], Awaitable[Any]]

_IN_TIME = PATIENCE - 0.12  # Seconds. Later, the shim would have stopped listening.
_REMEMBERED = 256  # Sessions.
_SMALL_TALK_BYTES = 20_000  # A session with more history has had a real prompt.
_BUSY = "still reading this project's history, so the latest turns may be missing from the hand-off."


class Hooks:
    def __init__(self, hub: ProjectRegistry, call: Call) -> None:
        self._hub, self._call = hub, call
        # For each session, what it was given at its start; None once its first real prompt has come.
        self._given: dict[str, str | None] = {}

    async def answer(self, hook: protocol.Hook) -> Output | None:
        """What the hook should print. By then the event is safe on disk, though perhaps not yet acted on."""
        payload, directory = hook.payload, hook.project or hook.payload.cwd
        if payload.hook_event_name == "RecallProbe":
            return {"probe": payload.session_id}
        if not directory:
            raise DaemonError("the hook names no directory: it needs cwd, or CLAUDE_PROJECT_DIR", "bad_request")
        source = self._hub.following.hear(hook)
        found: list[tuple[ProjectWorker, Checkout]] = []

        async def respond() -> Output:
            starting = payload.hook_event_name == "SessionStart"
            place = await self._hub.route(source, starting=starting) if source else await self._find(directory)
            found.extend(filter(None, [place]))
            if not place or payload.hook_event_name not in ("SessionStart", "UserPromptSubmit"):
                return {}
            worker = place[0]
            worker.awaited += 1
            try:
                return await (self._start(hook, *place) if starting else self._prompt(payload, *place))
            finally:
                worker.awaited -= 1

        output = await self._hub.within(_IN_TIME, respond)
        if payload.hook_event_name == "UserPromptExpansion":
            return await self._command(payload, source.directory if source else directory)
        if output is None and found and payload.hook_event_name == "SessionStart":
            left = (
                hook_output.left_for_shim(self._hub.home, found[0][1]) if payload.source in ("startup", "clear") else {}
            )
            return left | {"systemMessage": f"Recall: {_BUSY}"}
        return output or None

    async def _find(self, directory: str) -> tuple[ProjectWorker, Checkout] | None:
        try:
            return await self._hub.find(directory)
        except DaemonError:
            return None

    async def _start(self, hook: protocol.Hook, worker: ProjectWorker, checkout: Checkout) -> Output:
        payload, attended = hook.payload, not hook.entrypoint.startswith("sdk")
        await self._hub.settled()
        briefing = await worker.brief(checkout)
        handoff = briefing.handoff if briefing else None
        fresh = payload.source in ("startup", "clear")
        if handoff and not fresh:
            handoff = await worker.run(partial(_complement, payload, checkout))
        tell_loss = attended and worker.status()["restorable"] and not worker.desk.facts.loss_told
        if tell_loss:
            await worker.run(_loss_told)
        config = worker.settings.last
        self._remember(
            payload.session_id, (handoff.markdown if handoff and config.on_start != "off" else "") if fresh else None
        )
        notices = hook_output.notices(worker.status(), tell_loss=tell_loss)
        asks = attended and payload.source == "startup"
        return hook_output.at_start(handoff, config, asks=asks, now=clock.now(), notices=notices)

    async def _prompt(self, payload: protocol.Payload, worker: ProjectWorker, checkout: Checkout) -> Output:
        session, given = payload.session_id, self._given.get(payload.session_id, "")
        if given is None or worker.importing or not (query := _real(payload.prompt)):
            return {}
        started_here = session in self._given
        if not started_here:  # The shim may have answered its start, with what was left for it.
            given = (
                hook_output.left_for_shim(self._hub.home, checkout)
                .get("hookSpecificOutput", {})
                .get("additionalContext", "")
            )
        self._remember(session, None)

        def wanted(project: Project) -> bool:
            entry = project.store.catalog.entries.get(session)
            first = (
                started_here or not entry or (entry.length < _SMALL_TALK_BYTES and _only_small_talk(project, payload))
            )
            return first and project.store.exists and project.config.recall_on_prompt

        hits = await worker.ask_index(lambda index: index.related(query, given or "", session), wanted)
        return hook_output.at_first_prompt(hits)

    async def _command(self, payload: protocol.Payload, directory: str) -> Output | None:
        plugin, _, name = payload.command_name.partition(":")
        if plugin != "recall":
            return None

        async def call(fields: dict[str, Any]) -> Any:
            return await self._call(fields if fields["op"] == "status" else {**fields, "project": directory})

        return blocked(await slash.answer(name, payload.command_args or "", call))

    def _remember(self, session: str, given: str | None) -> None:
        self._given.pop(session, None)
        self._given[session] = given
        if len(self._given) > _REMEMBERED:
            del self._given[next(iter(self._given))]


def _complement(payload: protocol.Payload, checkout: Checkout, project: Project) -> Handoff | None:
    """For a session that has a past of its own, only what that lacks."""
    memory, situation = project.memory(), project.situation(checkout)
    if payload.source == "compact":
        return memory.after_compaction(payload.session_id, situation)
    return memory.since(payload.session_id, situation)


def _only_small_talk(project: Project, payload: protocol.Payload) -> bool:
    turns = [event for event in project.store.events(payload.session_id) if event.opens_turn]
    return not any(_real(event.text) for event in turns if event.text != payload.prompt.strip())


def _loss_told(project: Project) -> None:
    project.state.facts.loss_told = True
    project.state.save()


def _real(prompt: str) -> str:
    """The words of a prompt that says what it is about; none for "hi", "continue" or a bare command."""
    event = typed(prompt[:20_000])
    text = event.text if event and not event.text.startswith("/recall:") else ""
    text = text.partition(" ")[2] if text.startswith("/") else text
    return text if names_a_subject(text) else ""
