"""The adapter for Codex CLI."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from recalld import clock
from recalld.clients.adapter import (
    Cursor,
    HookEvent,
    PastSession,
    SessionReader,
    SessionRef,
    SwitchingReader,
    Unreadable,
    client_of,
    native_id,
)
from recalld.clients.codex import compressed, prompts, store
from recalld.clients.codex.transcript import Parser
from recalld.clients.files import read_text
from recalld.clients.json_hooks import JsonHookAdapter
from recalld.clients.jsonl import JsonlReader
from recalld.clients.speakers import typed

_INSTRUCTION_CHARACTERS = 32 << 10  # Codex loads no more.


class Codex(JsonHookAdapter):
    """The `Adapter` for Codex CLI, whose sessions are each one or more files of JSON lines in `~/.codex/sessions`."""

    name = "codex"
    title = speaker = "Codex"
    records_origin = True
    shares_server = True

    def default_home(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")

    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterable[PastSession]:
        return store.discover(home, errors)

    def describe(self, path: Path) -> list[PastSession]:
        return store.describe(path)

    def position(self, ref: SessionRef) -> int:
        return clock.now()

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> SessionReader:
        relatives = store.Relatives(ref.path)
        new_parser = partial(Parser, ref.session, root, relatives)
        plain, packed = JsonlReader(new_parser, after), compressed.CompressedReader(new_parser, after)

        def choose(latest: SessionRef) -> SessionReader:
            relatives.path = Path(latest.path)  # The session's earlier files are looked for from where its latest is.
            return packed if latest.path.endswith(compressed.SUFFIX) else plain

        return SwitchingReader(plain, choose)

    def parse_hook(self, payload: bytes, project: str = "", entrypoint: str = "") -> HookEvent:
        given = self._decode(payload)
        event = self._event(given)
        if event.kind == "subagent":
            return event
        if given.agent_id or (Path(event.path).name.startswith("rollout-") and given.session_id not in event.path):
            return event._replace(kind="other", path="")  # A subagent's, which has its parent's id.
        if event.kind == "start":
            with suppress(Unreadable):
                header = store.header(Path(event.path)).payload
                return event._replace(attended=not (header.program or header.opened_by))
        return event

    def typed(self, prompt: str) -> str:
        return typed([words for words in prompts.attribute(prompt) if words.kind == "prompt"])

    def copies(self, sessions: Sequence[str]) -> list[str]:
        home = self.default_home()
        ids = [native_id(self.name, name) for name in sessions if client_of(name) == self.name]
        paths = sorted(path for path in store.files(home, []) if any(id in path.name for id in ids)) if ids else []
        others = f"{home}: Codex's other records, such as history.jsonl, its databases and its subagents' sessions"
        return [*(f"{path}: Codex's session" for path in paths), others] if ids else []

    def resume_command(self, session: str) -> list[str]:
        return ["codex", "resume", session]

    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        folders = [directory, *directory.parents]
        top = next((number for number, folder in enumerate(folders) if (folder / ".git").exists()), 0)
        texts: dict[Path, str] = {}
        for folder in (self.default_home(), *folders[: top + 1]):
            for path in (folder / "AGENTS.override.md", folder / "AGENTS.md"):
                texts[path] = read_text(path, _INSTRUCTION_CHARACTERS)
                if texts[path]:
                    break
        return texts
