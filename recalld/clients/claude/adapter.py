"""The adapter for Claude Code."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from recalld.clients.adapter import (
    Cursor,
    HookEvent,
    HookKind,
    PastSession,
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

    name, title, speaker = "claude", "Claude Code", "Claude"
    records_branch = True
    records_origin = True
    hook_names = NAMES | {"command": "UserPromptExpansion"}

    def default_home(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")

    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterable[PastSession]:
        return store.discover(home, roots, errors)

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

    def typed(self, prompt: str) -> str:
        return typed(speakers.attribute(prompt))

    def copies(self, sessions: Sequence[str]) -> list[str]:
        home, names = self.default_home(), tuple(name for name in sessions if client_of(name) == self.name)
        if not names:
            return []
        paths = sorted(path for path in store.transcripts(home, []) if path.name.startswith(names))
        others = f"{home}: Claude Code's other records, such as history.jsonl and transcripts kept elsewhere"
        return [*(f"{path}: Claude Code's transcript" for path in paths), others]

    def resume_command(self, session: str) -> list[str]:
        return ["claude", "--resume", session]

    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        return instructions.loaded(directory, root, self.default_home())
