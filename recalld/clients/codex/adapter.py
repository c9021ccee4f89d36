"""The adapter for Codex CLI."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from recall_shim.shared import stamp
from recalld.clients.adapter import (
    Adapter,
    Cursor,
    HookEvent,
    HookInput,
    PastSession,
    SessionRef,
    Unreadable,
    each_described,
    session_name,
)
from recalld.clients.codex import prompts, store
from recalld.clients.codex.records import Git
from recalld.clients.codex.transcript import Parser
from recalld.clients.files import read_text
from recalld.clients.jsonl import EitherFormReader
from recalld.clients.speakers import typed
from recalld.events import milliseconds
from recalld.stamps import size_of

_INSTRUCTION_CHARACTERS = 32 << 10  # Codex loads no more.


class Codex(Adapter):
    """The `Adapter` for Codex CLI, whose sessions are each one or more files of JSON lines in `~/.codex/sessions`."""

    name = "codex"
    title = speaker = "Codex"
    resume = "codex resume"
    records_origin = True
    shares_server = True

    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterable[PastSession]:
        """Return every session, by its latest file."""
        found = each_described(self.describe, store.files(home, errors), errors)
        return {past.session: past for past in sorted(found)}.values()

    def describe(self, path: Path) -> list[PastSession]:
        record = store.header(path)
        meta, git, began = record.payload, record.payload.git or Git(), milliseconds(record.timestamp)
        past = PastSession(
            began=began,
            forked=bool(meta.forked_from_id),
            created=began / 1000,
            path=str(path),
            session=session_name(self.name, meta.id or ""),
            client=self.name,
            size=size_of(stamp(path)),
            directory=meta.cwd or "",
            began_in=meta.cwd or "",
            branch=git.branch or "",
            remote=git.repository_url or "",
            commit=git.commit_hash or "",
        )
        return [] if meta.is_subagent else [past]

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> EitherFormReader:
        return EitherFormReader(
            lambda latest: Parser(latest.session, root, store.Relatives(latest.path)),
            after,
            unpack=lambda path: store.lines(Path(path)) if path.endswith(store.COMPRESSED) else None,
        )

    def _adjust_hook(self, event: HookEvent, given: HookInput, project: str, entrypoint: str) -> HookEvent:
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

    def copies(self, ids: Sequence[str]) -> list[str]:
        home = self.default_home()
        paths = [path for path in store.files(home, []) if any(id in path.name for id in ids)]
        others = f"{home}: Codex's other records, such as history.jsonl, its databases and its subagents' sessions"
        return [*(f"{path}: Codex's session" for path in paths), others]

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
