"""Claude Code's shape of hook input and output, which the other agents share but for the events' names."""

import os
from pathlib import Path
from typing import Annotated, Any

import msgspec

from recall_shim.shared import PROBE
from recalld.clients.adapter import MAX_ID, HookEvent, HookKind, Reply, session_name
from recalld.errors import DaemonError
from recalld.text.json import decode

NAMES: dict[HookKind, str] = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "stop": "Stop",
    "end": "SessionEnd",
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


class JsonHooks:
    """The hooks of one client. `names` gives its name for each kind of event."""

    def __init__(self, client: str, title: str, names: dict[HookKind, str] = NAMES) -> None:
        self.names, self._client, self._title = names, client, title
        self._kinds = {name: kind for kind, name in names.items()}

    def decode(self, payload: bytes) -> Payload:
        """Decode a hook's input. Raises DaemonError if it is invalid."""
        try:
            return decode(_PAYLOAD, payload)
        except ValueError as error:
            raise DaemonError(f"not a {self._title} hook payload: {error}", "bad_request") from None

    def event(self, given: Payload) -> HookEvent:
        path = given.transcript_path if given.transcript_path and os.path.isabs(given.transcript_path) else ""
        session = session_name(self._client, given.session_id or Path(path).stem)
        kind = self._kinds.get(given.hook_event_name, "other")
        return HookEvent(kind, session, path, given.cwd, given.source, not given.headless, text=given.prompt)

    def output(self, kind: HookKind, reply: Reply) -> dict[str, Any]:
        output: dict[str, Any] = {}
        if reply.answer:
            output = {"decision": "block", "reason": reply.answer}
        elif reply.context:
            output = {"hookSpecificOutput": {"hookEventName": self.names[kind], "additionalContext": reply.context}}
        return output | {"systemMessage": reply.notice} if reply.notice else output
