"""Reads and answers hooks in the JSON shape that all supported agents use. Only the events' names differ."""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec

from recall_shim.shared import PROBE
from recalld.clients.adapter import MAX_ID, Adapter, HookEvent, HookKind, Reply, session_name
from recalld.errors import DaemonError
from recalld.text.json import decode

NAMES: dict[HookKind, str] = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "stop": "Stop",
    "end": "SessionEnd",
    "subagent": "SubagentStart",
    "probe": PROBE,
}

_Path = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^[^\x00]*$")]


class Payload(msgspec.Struct):
    hook_event_name: str
    session_id: Annotated[str, msgspec.Meta(max_length=MAX_ID)] = ""
    transcript_path: _Path | None = None
    cwd: _Path = ""
    source: str = "startup"
    prompt: str = ""
    trigger: str = ""  # Of a compaction: "manual" or "auto".
    agent_id: str = ""  # Set in a subagent.
    headless: bool = False  # Only from a plugin of Recall's own.
    command_name: str = ""
    command_args: str | None = None


_PAYLOAD = msgspec.json.Decoder(Payload)


class JsonHookAdapter(Adapter):
    """An `Adapter` for an agent whose hooks have this shape."""

    hook_names: ClassVar[dict[HookKind, str]] = NAMES

    def parse_hook(self, payload: bytes, project: str = "", entrypoint: str = "") -> HookEvent:
        return self._event(self._decode(payload))

    def format_reply(self, kind: HookKind, reply: Reply) -> dict[str, Any]:
        output: dict[str, Any] = {}
        if reply.context:
            name = self.hook_names[kind]
            output = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": reply.context}}
        return output | {"systemMessage": reply.notice} if reply.notice else output

    def _decode(self, payload: bytes) -> Payload:
        try:
            return decode(_PAYLOAD, payload)
        except ValueError as error:
            raise DaemonError(f"not a {self.title} hook payload: {error}", "bad_request") from None

    def _event(self, given: Payload) -> HookEvent:
        path = given.transcript_path if given.transcript_path and os.path.isabs(given.transcript_path) else ""
        session = session_name(self.name, given.session_id or Path(path).stem)
        kind = {name: kind for kind, name in self.hook_names.items()}.get(given.hook_event_name, "other")
        if kind == "subagent":
            path = ""  # The hook tells nothing about its session, and may name the subagent's own file.
        return HookEvent(kind, session, path, given.cwd, given.source, not given.headless, text=given.prompt)
