"""Tells from git's own files which branch was checked out when, for agents that do not record it at each event."""

import os
import re
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path

from recall_shim.checkouts import checkout_around
from recall_shim.shared import stamp
from recalld.clients.files import read_end
from recalld.stamps import modified_at

_LOG_BYTES = 1 << 20  # Read from the reflog's end.
_ENTRY = re.compile(r"(?m)^[^>\n]*+> (\d{1,12}) [+-]\d{4}(?:\tcheckout: moving from (\S+) to (\S+)$)?")
_HEAD = re.compile(r"ref: refs/heads/([^.\s]\S*)")
_DETACHED = re.compile(r"[0-9a-f]{7,64}|.*[~^@].*|(?:\w+_)?HEAD")


class Reflog:
    """Looks up which branch the checkout around `directory` had at a given time."""

    def __init__(self, directory: str) -> None:
        exists = os.path.isabs(directory) and os.path.isdir(directory)
        git_dir = checkout_around(directory).git_dir if exists else None
        self._moves = sorted(_moves(git_dir), key=lambda move: move[0]) if git_dir else []
        self._times = [at for at, _ in self._moves]

    def branch_at(self, moment: int) -> str:
        """Return the branch at a time in milliseconds; "" if there was none, or git no longer knows."""
        earlier = bisect_right(self._times, moment)
        return self._moves[earlier - 1][1] if earlier else ""


def _moves(git_dir: Path) -> list[tuple[int, str]]:
    """Return each time from which another branch was checked out, and that branch."""
    entries = _ENTRY.findall(_end_of(git_dir / "logs/HEAD"))
    checkouts = [(int(seconds) * 1000, old, new) for seconds, old, new in entries if new]
    current = head[1] if (head := _HEAD.match(_end_of(git_dir / "HEAD"))) else ""
    moves = [(int(entries[0][0]) * 1000, checkouts[0][1] if checkouts else current)] if entries else []
    moves += [(at, new) for at, _, new in checkouts]
    moves = [(at, "" if _DETACHED.fullmatch(name) else name) for at, name in moves]
    # A branch that was renamed, or has no commit yet, shows only in HEAD.
    changed = modified_at(stamp(git_dir / "HEAD"))
    return [*moves, (changed, current)] if changed and current else moves


def _end_of(path: Path) -> str:
    with suppress(OSError):
        return read_end(path, _LOG_BYTES).decode(errors="replace")
    return ""
