"""The adapter for Gemini CLI."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from recalld.clients.adapter import (
    Adapter,
    Cursor,
    HookEvent,
    HookInput,
    HookKind,
    PastSession,
    Reply,
    SessionRef,
    native_id,
)
from recalld.clients.files import folders_up_to, read_text
from recalld.clients.gemini import speakers, store
from recalld.clients.gemini.transcript import AFTER_SUMMARY, Parser
from recalld.clients.jsonl import EitherFormReader
from recalld.clients.speakers import typed

_FENCE = re.compile(r"<(/?recall-notes)>")
# The end of the fence, and a line of the request for memos, which can come without a hand-off.
_GIVEN = ("/recall-notes", "Memo goal: when new work starts")
_COMPRESSED = f'[{{"text":"{AFTER_SUMMARY}"}}]'.encode()


class GeminiCli(Adapter):
    """The `Adapter` for Gemini CLI, whose sessions are files under `~/.gemini/tmp/PROJECT/chats`."""

    name, title, speaker = "gemini", "Gemini CLI", "Gemini"
    resume = "gemini --resume"

    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterable[PastSession]:
        """Return the files to import. Older clients began another one under the same id at each compression."""
        files: dict[str, list[PastSession]] = {}
        for past in store.every_file(home, roots, errors):
            files.setdefault(past.session, []).append(past)
        return [past for same in files.values() for past in store.in_use(same)]

    def describe(self, path: Path) -> list[PastSession]:
        return [store.describe(path)]

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> EitherFormReader:
        def new_parser(latest: SessionRef) -> Parser:
            return Parser(latest.session, root, latest.directory, partial(store.was_typed, latest.path, latest.session))

        return EitherFormReader(new_parser, after, store.unpack)

    def _adjust_hook(self, event: HookEvent, given: HookInput, project: str, entrypoint: str) -> HookEvent:
        """Mark a start so that its hand-off goes out with the next prompt.

        The client discards a start's context after /clear. Under `-p` it puts that context before the user's words, and
        a later resume then drops both.
        """
        if event.kind == "start":
            resumed = event.source == "resume" and event.path
            path = store.resumed_file(event.path, event.session) if resumed else event.path
            return event._replace(path=path, dropped=event.source)
        if event.kind == "prompt":
            attended = not (event.path and store.is_scripted(event.path, event.session))
            return event._replace(dropped=_missing_start(event), attended=attended)
        return event

    def format_reply(self, kind: HookKind, reply: Reply) -> dict[str, Any]:
        """Return the hook's JSON, with other brackets in the fence, since the client escapes angle brackets."""
        context = _FENCE.sub(r"⟦\1⟧", reply.context.replace("⟦", "["))
        return super().format_reply(kind, reply._replace(context=context))

    def typed(self, prompt: str) -> str:
        return typed(speakers.attribute(speakers.without_additions(prompt)))

    def copies(self, ids: Sequence[str]) -> list[str]:
        home = self.default_home()
        paths = [past.path for past in store.every_file(home, (), []) if native_id(self.name, past.session) in ids]
        others = f"{home}: Gemini CLI's other records, such as logs.json, saved chats and subagents' sessions"
        return [*(f"{path}: Gemini CLI's session" for path in paths), others]

    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        folders = folders_up_to(root, directory) or [directory]
        return {folder / "GEMINI.md": read_text(folder / "GEMINI.md") for folder in (*folders, self.default_home())}


def _missing_start(prompt: HookEvent) -> str:
    """Return the source of the start whose hand-off the model lacks, if any. No hook tells of a compression."""
    with suppress(OSError):
        _, compressed, since = store.tail(prompt.path).rpartition(_COMPRESSED)
        if not any(words.encode() in since or words in prompt.text for words in _GIVEN):
            return "compact" if compressed else "" if store.has_reply(since) else "clear"
    return ""
