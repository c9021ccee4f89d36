"""Migrates a memory that release 0.1.0 kept in one worktree of a bare repository."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from recalld.project.locate import worktrees
from recalld.storage.checkout import Checkout
from recalld.storage.folder import Folder
from recalld.storage.output_dirs import TEAM
from recalld.storage.state_dir import StateDir


def take_over_memory(home: Path, main: Checkout, output_dir: str) -> None:
    """If a bare repository has no memory and just one of its worktrees has, move that up for all of them to share.

    Any other such memory stays in its worktree, which remains a project of its own.
    """
    if main.git_dir or os.path.lexists(main.root / output_dir):
        return
    records = [StateDir(home, top).record for top in worktrees(main.root)]
    match [record for record in records if record.original_exists()]:
        case [record]:
            folder = Folder(Path(record.root), *PurePosixPath(output_dir).parts)
            # Only a folder of Recall's own moves, and not with team files, which git may track.
            if record.directory == str(folder.path) and folder.parts == (".recall",) and TEAM not in folder.names():
                with suppress(OSError), folder.locked():
                    folder.path.rename(main.root / output_dir)
