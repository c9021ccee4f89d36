"""Where Codex keeps its sessions, and which files make up one.

A fork or an undo begins a new file that refers to an earlier one. After an undo, both have the same session id.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recalld.clients.adapter import MAX_ID, PastSession, Unreadable, session_name
from recalld.clients.codex.records import RECORD, Payload, Record
from recalld.clients.files import size_of
from recalld.events import milliseconds
from recalld.text.json import decode

_HEADER_BYTES = 4 << 20
_FOLDERS = ("sessions/*/*/*", "archived_sessions")
_MAX_FORKS = 100  # In a row.


def default_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def files(home: Path, pattern: str = "*") -> list[Path]:
    """Return the session files whose names end in `pattern`."""
    return [path for folder in _FOLDERS for path in home.glob(f"{folder}/rollout-{pattern}.jsonl")]


def header(path: Path) -> Record:
    """Return a file's first record. Raises Unreadable if it cannot be read or is not a session's."""
    try:
        if path.is_file():
            with path.open("rb") as file, suppress(ValueError):
                record = decode(RECORD, file.readline(_HEADER_BYTES))
                if record.type == "session_meta" and 0 < len(record.payload.id or "") <= MAX_ID:
                    return record
    except OSError as error:
        raise Unreadable.because(error) from None
    raise Unreadable(f"{path} is not a Codex session")


def describe(path: Path) -> list[PastSession]:
    """Return a file's session, or none if it is a subagent's. Raises Unreadable."""
    record = header(path)
    meta, began = record.payload, milliseconds(record.timestamp)
    name, directory, branch = session_name("codex", meta.id or ""), meta.cwd or "", meta.git and meta.git.branch
    forked, size = bool(meta.forked_from_id), size_of(path)
    past = PastSession(began, forked, began / 1000, str(path), name, "codex", size, directory, directory, branch or "")
    return [] if meta.is_subagent else [past]


def discover(home: Path) -> list[PastSession]:
    """Return every session, by its latest file."""
    found = []
    for path in files(home):
        with suppress(Unreadable):
            found += describe(path)
    return list({past.session: past for past in sorted(found)}.values())


class Relatives:
    """Finds the other files that a session's file refers to. One that is gone has no lines."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)

    def earlier(self, meta: Payload) -> Iterator[bytes]:
        """Yield the lines that came before this file, given its header."""
        for path, end in self._lineage(self.path, meta, _MAX_FORKS):
            yield from _lines(path, end)

    def subagent(self, thread: str) -> Iterator[bytes]:
        for path in self._named(thread)[:1]:
            yield from _lines(path, size_of(path))

    def _lineage(self, path: Path, meta: Payload, forks: int) -> list[tuple[Path, int]]:
        """Return the files before `path`, oldest first, each with the offset up to which it counts."""
        undone: list[Path] = []
        if f"{meta.id}_" in path.name:  # The ids after the underscore sort by time.
            own = sorted(self._named(f"{meta.id}*"), key=lambda each: each.stem.partition("_")[2])
            undone = [each for each in own if each.stem.partition("_")[2] < path.stem.partition("_")[2]]
        lineage = [(each, size_of(each)) for each in undone]
        with suppress(Unreadable):
            base = (header(undone[0]).payload if undone else meta).history_base
            if base and forks and (named := self._named(base.thread_id)) and (parent := named[0]) != path:
                before = self._lineage(parent, header(parent).payload, forks - 1)
                return [*before, (parent, base.end_byte_offset), *lineage]
        return lineage

    def _named(self, ending: str) -> list[Path]:
        if not re.fullmatch(r"[\w-]{1,100}\*?", ending):
            return []
        homes = [folder.parent for folder in self.path.parents if folder.name in ("sessions", "archived_sessions")]
        return files(homes[0], f"*{ending}") if homes else list(self.path.parent.glob(f"*{ending}.jsonl"))


def _lines(path: Path, end: int) -> Iterator[bytes]:
    with suppress(OSError), path.open("rb") as file:
        while end > 0 and (line := file.readline(end)):
            end -= len(line)
            yield line
