"""The adapter for Claude Code: where it keeps its transcripts and instructions, and what its hooks say."""

import os
import re
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from recalld.clients.adapter import Adapter, Cursor, HookEvent, HookInput, PastSession, SessionRef, Unreadable
from recalld.clients.claude.records import Record
from recalld.clients.claude.speakers import attribute
from recalld.clients.claude.transcript import Parser
from recalld.clients.files import find, read_text
from recalld.clients.jsonl import JsonlReader
from recalld.clients.speakers import typed
from recalld.events import milliseconds
from recalld.text.json import decode

_SEARCHED = 8 << 20  # Bytes searched for a record that has a time and a directory.
_NAME = 200  # Claude Code cuts a longer folder name, and adds a hash.

_INSTRUCTION_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]{1,300}\.md)\b")
_NOT_LOADED = re.compile(r"(?s)<!--.*?(?:-->|$)")
_CODE = re.compile(r"(?s)```.*?(?:```|$)|`[^`\n]*`")
_MAX_FILES = 100
_MEMORY_LINES, _MEMORY_CHARACTERS = 200, 25_000  # Claude Code loads no more of MEMORY.md.


class ClaudeCode(Adapter):
    """The `Adapter` for Claude Code, whose sessions are files of JSON lines under `~/.claude/projects`."""

    name, title, speaker = "claude", "Claude Code", "Claude"
    resume = "claude --resume"
    records_branch = True
    records_origin = True

    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterator[PastSession]:
        """Yield every transcript with the directory that it is filed under.

        A folder's name stands for a directory, but ambiguously: `/a/b-c` and `/a/b/c` share one. So the records decide,
        unless the transcript has moved. A name without a leading dash was set by CLAUDE_CODE_PROJECT_DIR_NAME.
        """
        known = {name: str(root) for root in roots for name in _folder_names(str(root))}
        for path in _transcripts(home, errors):
            folder = path.parent.name[:_NAME]
            try:
                [past] = self.describe(path)
            except Unreadable:  # If it is this project's, reading it will report why.
                past = PastSession(0, False, 0, str(path), path.stem, self.name, 0, "")
            if folder.startswith("-") and not _is_filed_under(past.began_in, folder):
                past = past._replace(directory=known.get(folder) or _moved_to(past, folder))
            yield past

    def describe(self, path: Path) -> list[PastSession]:
        """Read a transcript's first records. Raises Unreadable if it cannot be read or is no transcript."""
        try:
            status = path.stat()
            if not path.is_file():
                raise Unreadable(f"{path} is not a file; give an export or an agent's session file")
            created = getattr(status, "st_birthtime", status.st_mtime)
            past = PastSession(0, False, created, str(path), path.stem, self.name, status.st_size, "")
            has_records = False
            with path.open("rb") as file:
                long_record = status.st_size >= _SEARCHED and file.peek().removeprefix(BOM_UTF8).startswith(b"{")
                for record in _records(file):
                    has_records = has_records or bool(record.type)
                    if record.cwd and record.timestamp:
                        began, forked = milliseconds(record.timestamp), bool(record.forked_from)
                        past = past._replace(began=began, forked=forked, branch=record.git_branch or "")
                        return [past._replace(directory=record.cwd, began_in=record.cwd)]
        except FileNotFoundError:
            raise Unreadable(f"{path} does not exist") from None
        except OSError as error:
            raise Unreadable.because(error) from None
        if status.st_size and not (has_records or long_record):
            raise Unreadable(f"{path} is neither an export nor an agent's session, which is JSON in UTF-8")
        return [past]

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> JsonlReader:
        return JsonlReader(lambda latest: Parser(latest.session, root, latest.entrypoint), after)

    def _adjust_hook(self, event: HookEvent, given: HookInput, project: str, entrypoint: str) -> HookEvent:
        event = event._replace(directory=project or given.cwd, attended=not entrypoint.startswith("sdk"))
        plugin, _, command = given.command_name.partition(":")
        if given.hook_event_name == "UserPromptExpansion" and plugin == "recall":
            return event._replace(kind="command", command=command, text=given.command_args or "")
        return event

    def typed(self, prompt: str) -> str:
        return typed(attribute(prompt))

    def copies(self, ids: Sequence[str]) -> list[str]:
        home = self.default_home()
        paths = sorted(path for path in _transcripts(home, []) if path.name.startswith(tuple(ids)))
        others = f"{home}: Claude Code's other records, such as history.jsonl and transcripts kept elsewhere"
        return [*(f"{path}: Claude Code's transcript" for path in paths), others]

    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        """Return the CLAUDE.md files, those that they import, and the client's auto memory."""
        home, folders = self.default_home(), (directory, *directory.parents)
        waiting = [*(folder / name for folder in folders for name in _INSTRUCTION_FILES), home / "CLAUDE.md"]
        texts: dict[Path, str] = {}
        while waiting and len(texts) < _MAX_FILES:
            if (path := waiting.pop(0)) not in texts:
                texts[path] = text = _NOT_LOADED.sub("", read_text(path))
                names = _IMPORT.findall(_CODE.sub("", text))
                imported = (Path(os.path.normpath(path.parent / os.path.expanduser(name))) for name in names)
                # One from outside the project is loaded only if the user has approved it.
                waiting += [each for each in imported if each.is_relative_to(directory) or path.is_relative_to(home)]
        for name in _folder_names(str(root)):
            path = home / "projects" / name / "memory/MEMORY.md"
            texts[path] = "\n".join(read_text(path, _MEMORY_CHARACTERS).split("\n")[:_MEMORY_LINES])
        return texts


def _transcripts(home: Path, errors: list[str]) -> Iterator[Path]:
    """Yield every session's transcript, but not those of subagents."""
    return (path for path in find(home, "projects/*/*.jsonl", errors) if not path.name.startswith("agent-"))


def _moved_to(past: PastSession, folder: str) -> str:
    """Return the directory that a session went to with /cd, or "" if its last records name none that fits."""
    with suppress(OSError):
        if past.began_in:
            with open(past.path, "rb") as file:
                file.seek(max(past.size - (256 << 10), 0))
                return next((r.cwd for r in _records(file) if r.cwd and _is_filed_under(r.cwd, folder)), "")
    return ""


def _records(file: BinaryIO) -> Iterator[Record]:
    end = file.tell() + _SEARCHED
    while file.tell() < end and (line := file.readline(_SEARCHED)):
        with suppress(ValueError):
            yield decode(line, Record)


def _is_filed_under(directory: str, folder: str) -> bool:
    return any(name.startswith(folder) for name in _folder_names(directory))


def _folder_names(directory: str) -> set[str]:
    """Return the names for a directory's folder. Newer clients compose accents first, which macOS may store apart."""
    forms = directory, unicodedata.normalize("NFC", directory)
    return {re.sub(r"[^a-zA-Z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", form)[:_NAME] for form in forms}
