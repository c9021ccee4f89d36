"""Where Claude Code keeps its transcripts, and what their first records say about them."""

import re
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from recalld.clients.adapter import PastSession, Unreadable
from recalld.clients.claude.records import RECORD, Record
from recalld.clients.files import find
from recalld.events import milliseconds
from recalld.text.json import decode

_SEARCHED = 8 << 20  # Bytes searched for a record that has a time and a directory.
_NAME = 200  # Claude Code cuts a longer folder name, and adds a hash.


def transcripts(home: Path, errors: list[str]) -> Iterator[Path]:
    """Yield every session's transcript, but not those of subagents."""
    return (path for path in find(home, "projects/*/*.jsonl", errors) if not path.name.startswith("agent-"))


def describe(path: Path) -> PastSession:
    """Read a transcript's first records. Raises Unreadable if it cannot be read or is no transcript."""
    try:
        status = path.stat()
        if not path.is_file():
            raise Unreadable(f"{path} is not a file; give an export or an agent's session file")
        created = getattr(status, "st_birthtime", status.st_mtime)
        past, has_records = PastSession(0, False, created, str(path), path.stem, "claude", status.st_size, ""), False
        with path.open("rb") as file:
            long_record = status.st_size >= _SEARCHED and file.peek().removeprefix(BOM_UTF8).startswith(b"{")
            for record in _records(file):
                has_records = has_records or bool(record.type)
                if record.cwd and record.timestamp:
                    began, forked = milliseconds(record.timestamp), bool(record.forked_from)
                    past = past._replace(began=began, forked=forked, branch=record.git_branch or "")
                    return past._replace(directory=record.cwd, began_in=record.cwd)
    except FileNotFoundError:
        raise Unreadable(f"{path} does not exist") from None
    except OSError as error:
        raise Unreadable.because(error) from None
    if status.st_size and not (has_records or long_record):
        raise Unreadable(f"{path} is neither an export nor an agent's session, which is JSON in UTF-8")
    return past


def discover(home: Path, roots: Sequence[Path], errors: list[str]) -> Iterator[PastSession]:
    """Yield every transcript with the directory that it is filed under.

    A folder's name stands for a directory, but ambiguously: `/a/b-c` and `/a/b/c` share one. So the records decide,
    unless the transcript has moved. A name without a leading dash was set by CLAUDE_CODE_PROJECT_DIR_NAME.
    """
    known = {name: str(root) for root in roots for name in folder_names(str(root))}
    for path in transcripts(home, errors):
        folder = path.parent.name[:_NAME]
        try:
            past = describe(path)
        except Unreadable:  # If it is this project's, reading it will report why.
            past = PastSession(0, False, 0, str(path), path.stem, "claude", 0, "")
        if folder.startswith("-") and not _is_filed_under(past.began_in, folder):
            past = past._replace(directory=known.get(folder) or _moved_to(past, folder))
        yield past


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
            yield decode(RECORD, line)


def _is_filed_under(directory: str, folder: str) -> bool:
    return any(name.startswith(folder) for name in folder_names(directory))


def folder_names(directory: str) -> set[str]:
    """Return the names for a directory's folder. Newer clients compose accents first, which macOS may store apart."""
    forms = directory, unicodedata.normalize("NFC", directory)
    return {re.sub(r"[^a-zA-Z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", form)[:_NAME] for form in forms}
