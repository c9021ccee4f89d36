"""Where Codex keeps its sessions, and which files make up one.

A fork or an undo begins a new file that refers to an earlier one. After an undo, both have the same session id.
"""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from recalld.clients.adapter import MAX_ID, NotASession, Unreadable
from recalld.clients.codex.records import Payload, Record, from_bare
from recalld.clients.files import find
from recalld.clients.jsonl import MAX_LINE
from recalld.text.json import part, text_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED = ".zst"  # Codex compresses a file after a week without use, and unpacks it again before it appends.

_HEADER_BYTES = 4 << 20
_FOLDERS = ("sessions", "sessions/*/*/*", "archived_sessions")
_WHOLE = sys.maxsize  # As the offset up to which a file counts.
_MAX_FORKS = 100  # In a row.
_OPENING_LINES = 8  # In the earliest files, only a message among these names the session's folder.
_FOLDER = re.compile(r"\s*+<environment_context>\s*+(?:<cwd>|Current working directory: )([^<\n]+)")


def files(home: Path, errors: list[str], ending: str = "*") -> list[Path]:
    """Return the session files whose stems end in `ending`. Of a plain and a compressed twin, the plain one counts."""
    found = {path for folder in _FOLDERS for path in find(home, f"{folder}/rollout-{ending}.jsonl*", errors)}
    plain = {path for path in found if path.suffix == ".jsonl"}
    packed = {path for path in found if path.suffix == COMPRESSED and path.with_suffix("") not in plain}
    return sorted(plain | packed)


def lines(path: Path, limit: int = MAX_LINE) -> Iterator[bytes]:
    """Yield the lines of a session's file. A line longer than `limit` comes in pieces. Raises Unreadable."""
    try:
        file: io.BufferedIOBase = zstd.ZstdFile(path) if path.suffix == COMPRESSED else path.open("rb")
        with file:
            while line := file.readline(limit):
                yield line
    except OSError as error:
        raise Unreadable.because(error) from None
    except (zstd.ZstdError, EOFError):
        raise Unreadable(f"{path} is a damaged zstd file; restore it from a backup, or move it away") from None


def header(path: Path) -> Record:
    """Return a file's first record. Raises Unreadable if it cannot be read or is not a session's."""
    opening = lines(path, _HEADER_BYTES) if os.path.isfile(path) else iter(())
    first = next(opening, b"")
    record = part(first, Record)
    if not record and (record := from_bare(first)):
        messages = filter(None, map(from_bare, islice(opening, _OPENING_LINES)))
        folders = (_FOLDER.match(text_of(message.payload.content)) for message in messages)
        record.payload.cwd = next((folder[1] for folder in folders if folder), None)
    if record and record.type == "session_meta" and 0 < len(record.payload.id or "") <= MAX_ID:
        return record
    raise NotASession(f"{path} is not a Codex session")


class Relatives:
    """Finds the other files that a session's file refers to. One that is gone has no lines."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)

    def earlier(self, meta: Payload) -> Iterator[bytes]:
        """Yield the lines that came before this file, given its header."""
        for path, end in self._lineage(self.path, meta, _MAX_FORKS):
            yield from _first_lines(path, end)

    def subagent(self, thread: str) -> Iterator[bytes]:
        for path in self._named(thread)[:1]:
            yield from _first_lines(path, _WHOLE)

    def _lineage(self, path: Path, meta: Payload, forks: int) -> list[tuple[Path, int]]:
        """Return the files before `path`, oldest first, each with the offset up to which it counts."""
        undone: list[Path] = []
        if f"{meta.id}_" in path.name:
            own = sorted(self._named(f"{meta.id}*"), key=_undo_id)
            undone = [each for each in own if _undo_id(each) < _undo_id(path)]
        lineage = [(each, _WHOLE) for each in undone]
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
        return files(homes[0], [], f"*{ending}") if homes else list(self.path.parent.glob(f"*{ending}.jsonl"))


def _undo_id(path: Path) -> str:
    """Return the id that an undo adds to a file's name, after an underscore. These ids sort by time."""
    return path.name.partition(".")[0].partition("_")[2]


def _first_lines(path: Path, end: int) -> Iterator[bytes]:
    with suppress(Unreadable):
        for line in lines(path):
            if end <= 0:
                return
            yield line[:end]
            end -= len(line)
