"""The adapter for Claude Code."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from recalld.clients.adapter import (
    Cursor,
    HookEvent,
    HookKind,
    PastSession,
    Reply,
    SessionReader,
    SessionRef,
    client_of,
)
from recalld.clients.claude import instructions, speakers, store
from recalld.clients.claude.transcript import Parser
from recalld.clients.json_hooks import NAMES, JsonHookAdapter
from recalld.clients.jsonl import JsonlReader
from recalld.clients.speakers import typed


class ClaudeCode(JsonHookAdapter):
    """The `Adapter` for Claude Code, whose sessions are files of JSON lines under `~/.claude/projects`."""

    name, title = "claude", "Claude Code"
    records_branch = True
    records_origin = True
    hook_names = NAMES | {"command": "UserPromptExpansion"}

    def discover(self, roots: Sequence[Path], home: Path | None = None) -> Iterable[PastSession]:
        return store.discover(roots, home or store.default_home())

    def describe(self, path: Path) -> list[PastSession]:
        return [store.describe(path)]

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> SessionReader:
        return JsonlReader(lambda: Parser(ref.session, root, ref.entrypoint), after)

    def parse_hook(self, payload: bytes, project: str = "", entrypoint: str = "") -> HookEvent:
        given = self._decode(payload)
        event = self._event(given)._replace(directory=project or given.cwd, attended=not entrypoint.startswith("sdk"))
        if event.kind != "command":
            return event
        plugin, _, command = given.command_name.partition(":")
        kind: HookKind = "command" if plugin == "recall" else "other"
        return event._replace(kind=kind, command=command, text=given.command_args or "")

    def format_reply(self, kind: HookKind, reply: Reply) -> dict[str, Any]:
        output = super().format_reply(kind, reply)
        if reply.answer:
            output["hookSpecificOutput"] = {"hookEventName": self.hook_names[kind], "suppressOriginalPrompt": True}
        return output

    def typed(self, prompt: str) -> str:
        return typed(speakers.attribute(prompt))

    def copies(self, sessions: Sequence[str]) -> list[str]:
        home, names = store.default_home(), tuple(name for name in sessions if client_of(name) == self.name)
        if not names:
            return []
        paths = sorted(path for path in store.transcripts(home) if path.name.startswith(names))
        others = f"{home}: Claude Code's other records, such as history.jsonl and transcripts kept elsewhere"
        return [*(f"{path}: Claude Code's transcript" for path in paths), others]

    def resume_command(self, session: str) -> list[str]:
        return ["claude", "--resume", session]

    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        return instructions.loaded(directory, root, store.default_home())
