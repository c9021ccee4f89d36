"""Where Codex keeps its sessions, and which files make up one.

A fork or an undo begins a new file that refers to an earlier one. After an undo, both have the same session id.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall_shim.shared import stamp
from recalld.clients.adapter import MAX_ID, NotASession, PastSession, Unreadable, each_described, session_name
from recalld.clients.codex import compressed
from recalld.clients.codex.records import RECORD, Git, Payload, Record
from recalld.clients.files import find
from recalld.events import milliseconds
from recalld.stamps import size_of
from recalld.text.json import decode

_HEADER_BYTES = 4 << 20
_FOLDERS = ("sessions/*/*/*", "archived_sessions")
_WHOLE = sys.maxsize  # As the offset up to which a file counts.
_MAX_FORKS = 100  # In a row.


def files(home: Path, errors: list[str], ending: str = "*") -> list[Path]:
    """Return the session files whose stems end in `ending`. Of a plain and a compressed twin, the plain one counts."""
    found = {path for folder in _FOLDERS for path in find(home, f"{folder}/rollout-{ending}.jsonl*", errors)}
    plain = {path for path in found if path.suffix == ".jsonl"}
    packed = {path for path in found if path.suffix == compressed.SUFFIX and path.with_suffix("") not in plain}
    return sorted(plain | packed)


def header(path: Path) -> Record:
    """Return a file's first record. Raises Unreadable if it cannot be read or is not a session's."""
    if os.path.isfile(path):
        with suppress(ValueError):
            record = decode(RECORD, next(compressed.lines(path, _HEADER_BYTES), b""))
            if record.type == "session_meta" and 0 < len(record.payload.id or "") <= MAX_ID:
                return record
    raise NotASession(f"{path} is not a Codex session")


def describe(path: Path) -> list[PastSession]:
    """Return a file's session, or none if it is a subagent's. Raises Unreadable."""
    record = header(path)
    meta, git, began = record.payload, record.payload.git or Git(), milliseconds(record.timestamp)
    past = PastSession(
        began=began,
        forked=bool(meta.forked_from_id),
        created=began / 1000,
        path=str(path),
        session=session_name("codex", meta.id or ""),
        client="codex",
        size=size_of(stamp(path)),
        directory=meta.cwd or "",
        began_in=meta.cwd or "",
        branch=git.branch or "",
        remote=git.repository_url or "",
        commit=git.commit_hash or "",
    )
    return [] if meta.is_subagent else [past]


def discover(home: Path, errors: list[str]) -> list[PastSession]:
    """Return every session, by its latest file."""
    found = each_described(describe, files(home, errors), errors)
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
            yield from _lines(path, _WHOLE)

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


def _lines(path: Path, end: int) -> Iterator[bytes]:
    with suppress(Unreadable):
        for line in compressed.lines(path):
            if end <= 0:
                return
            yield line[:end]
            end -= len(line)
