"""Finds a project's past transcripts, and puts transcripts in the order in which they began."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recalld.clients.claude.records import RECORD, decode
from recalld.errors import DaemonError
from recalld.events import milliseconds
from recalld.project.locate import Checkout, excluded, locate, worktrees
from recalld.storage.journal import LEDGER

_HEAD = 8 << 20  # Bytes searched for the first record that has a time and a directory.
_NAME = 200  # Claude Code cuts a longer folder name, and adds a hash.


class Past(NamedTuple):
    """Sorts oldest first, and a fork, which begins with its parent's records, after the parent."""

    began: int
    forked: bool
    born: float
    path: Path
    size: int
    cwd: str


def describe(path: Path) -> Past:
    """Raises OSError or DaemonError if it cannot be read."""
    status = path.stat()
    if not path.is_file():
        raise DaemonError(f"{path} is not a file; give a session's .jsonl transcript")
    born, records = getattr(status, "st_birthtime", status.st_mtime), 0
    with path.open("rb") as file:
        while file.tell() < _HEAD and (line := file.readline(_HEAD)):
            with suppress(ValueError):
                record = decode(RECORD, line)
                records += bool(record.type)
                if record.cwd and record.timestamp:
                    began = milliseconds(record.timestamp)
                    return Past(began, bool(record.forked_from), born, path, status.st_size, record.cwd)
    if 0 < status.st_size < _HEAD and not records:
        raise DaemonError(f"{path} is not a Claude Code transcript, which has one JSON record a line, in UTF-8")
    return Past(0, False, born, path, status.st_size, "")


def default_claude_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def find(claude_dir: Path, main: Checkout) -> list[Path]:
    """Folders are named after the directory in which their sessions started. Check each with `belongs`."""
    starts = tuple(_folder_name(path) for path in (main.root, *worktrees(main)))
    folders = [folder for folder in (claude_dir / "projects").glob("*") if folder.name.startswith(starts)]
    return [path for folder in folders for path in folder.glob("*.jsonl") if not path.name.startswith("agent-")]


def belongs(past: Past, main: Checkout, exclude: list[str]) -> bool:
    """Names collide: `/a/b-c` and `/a/b/c` share a folder, and both begin like that of `/a/b`."""
    folder, cwd = past.path.parent.name[:_NAME], Path(past.cwd)
    between = [path for path in (cwd, *cwd.parents) if main.root in path.parents]
    # A folder that was a project before `git init` was run above it has its own record of what to keep out.
    if (past.cwd and excluded(cwd, exclude)) or any(
        (path / ".recall" / LEDGER).exists() and not (path / ".git").exists() for path in between
    ):
        return False
    if not past.cwd or not _folder_name(cwd).startswith(folder):
        return folder == _folder_name(main.root)  # Moved here by the user, or it does not say.
    if not os.path.isdir(past.cwd):
        return cwd.is_relative_to(main.root)
    with suppress(DaemonError):
        return locate(past.cwd, exclude).root == main.root
    return False


def _folder_name(directory: Path) -> str:
    return re.sub(r"[^a-zA-Z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", str(directory))[:_NAME]
