"""The adapter for Claude Code."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from recall_shim.shared import PROBE, stamp
from recalld.clients.adapter import MAX_ID, Cursor, HookEvent, HookKind, PastSession, Reply, SessionReader, SessionRef
from recalld.clients.claude import speakers, store
from recalld.clients.claude.transcript import Reader
from recalld.clients.jsonl import JsonlReader
from recalld.errors import DaemonError
from recalld.text.json import decode

_Path = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^[^\x00]*$")]
_HOOKS: dict[HookKind, str] = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "stop": "Stop",
    "end": "SessionEnd",
    "command": "UserPromptExpansion",
    "probe": PROBE,
}
_KINDS = {name: kind for kind, name in _HOOKS.items()}


class _Payload(msgspec.Struct):
    hook_event_name: str
    session_id: Annotated[str, msgspec.Meta(max_length=MAX_ID)] = ""
    transcript_path: _Path | None = None
    cwd: _Path = ""
    source: str = "startup"
    prompt: str = ""
    command_name: str = ""
    command_args: str | None = None


_PAYLOAD = msgspec.json.Decoder(_Payload)


class ClaudeCode:
    """Each session is a file of JSON lines under `~/.claude/projects`."""

    name = "claude"

    def discover(self, roots: Sequence[Path], home: Path | None = None) -> Iterable[PastSession]:
        return store.discover(roots, home or store.default_home())

    def describe(self, path: Path) -> list[PastSession]:
        return [store.describe(path)]

    def watch_paths(self, ref: SessionRef) -> list[str]:
        return [ref.path]

    def position(self, ref: SessionRef) -> int:
        return file[1] if (file := stamp(ref.path)) else 0

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> SessionReader:
        return JsonlReader(lambda: Reader(ref.session, root, ref.entrypoint), after)

    def parse_hook(self, payload: bytes, project: str = "", entrypoint: str = "") -> HookEvent:
        try:
            given = decode(_PAYLOAD, payload)
        except ValueError as error:
            raise DaemonError(f"not a Claude Code hook payload: {error}", "bad_request") from None
        kind, command, text = _KINDS.get(given.hook_event_name, "other"), "", given.prompt
        if kind == "command":
            plugin, _, command = given.command_name.partition(":")
            kind, text = kind if plugin == "recall" else "other", given.command_args or ""
        path = given.transcript_path if given.transcript_path and os.path.isabs(given.transcript_path) else ""
        session, attended = given.session_id or Path(path).stem, not entrypoint.startswith("sdk")
        return HookEvent(kind, session, path, project or given.cwd, given.source, attended, command, text)

    def format_reply(self, kind: HookKind, reply: Reply) -> dict[str, Any]:
        output: dict[str, Any] = {}
        if reply.answer:
            specific = {"hookEventName": _HOOKS[kind], "suppressOriginalPrompt": True}
            output = {"decision": "block", "reason": reply.answer, "hookSpecificOutput": specific}
        elif reply.context:
            output = {"hookSpecificOutput": {"hookEventName": _HOOKS[kind], "additionalContext": reply.context}}
        return output | {"systemMessage": reply.notice} if reply.notice else output

    def typed(self, prompt: str) -> str:
        return speakers.typed(prompt)

    def copies(self, sessions: Sequence[str]) -> list[str]:
        home, names = store.default_home(), tuple(sessions)
        paths = sorted(path for path in store.transcripts(home) if path.name.startswith(names))
        others = f"{home}: Claude Code's other records, such as history.jsonl and transcripts kept elsewhere"
        return [*(f"{path}: Claude Code's transcript" for path in paths), others] if sessions else []
