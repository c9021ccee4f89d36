"""Migrates a memory that release 0.1.0 kept in one worktree of a bare repository."""

import os
from contextlib import suppress
from pathlib import Path

from recall_shim.checkouts import Checkout, worktrees
from recalld.errors import DaemonError
from recalld.project.config import Config
from recalld.project.locate import locate
from recalld.storage.folder import Folder
from recalld.storage.output_dirs import TEAM
from recalld.storage.state_dir import StateDir


def take_over_memory(state: StateDir, main: Checkout, output_dir: str) -> None:
    """If a bare repository has no memory and just one of its worktrees has, move that up for all of them to share.

    Where several have a memory, each remains a project of its own.
    """
    if main.git_dir or output_dir != Config().output_dir or os.path.lexists(main.root / output_dir):
        return
    states = [StateDir(state.home, top) for top in worktrees(main.root)]
    match [other for other in states if other.record.original_exists()]:
        case [old]:
            folder = Folder(Path(old.record.root), output_dir)
            if old.record.directory == str(folder.path) and TEAM not in folder.names():  # Git may track those.
                with suppress(OSError), folder.locked():
                    folder.path.rename(main.root / output_dir)
                    state.take_over(old)


def refuse_if_taken_over(state: StateDir, main: Checkout) -> None:
    """Raise DaemonError for a worktree whose memory has moved up, so that a late job starts no new one there."""
    linked = main.git_dir and main.git_dir.parent.name == "worktrees"
    if linked and not state.folder.names() and (root := locate(str(main.root), Config()).root) != main.root:
        raise DaemonError(f"the memory of {main.root} has moved to {root}; try again", "missing")
