"""A project's working tree."""

from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    """Where a session works. `top` differs from the project's `root` in a linked worktree."""

    root: Path
    top: Path
    git_dir: Path | None
