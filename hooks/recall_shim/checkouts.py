"""Says which project a folder belongs to, and which config files apply there. The shim and the daemon both ask here.

Git is never run: the answer comes from its files, which a stranger may have written.
"""

from __future__ import annotations

import os
import re
import stat
import unicodedata
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

CONFIG = "recall.config.json"
DEFAULT_OUTPUT_DIR = ".recall"

_BARE = re.compile(rb"(?im)^\s*bare\s*=\s*true\b")


class Checkout(NamedTuple):
    """Where a session works. `top` differs from the project's `root` in a linked worktree."""

    root: Path
    top: Path
    git_dir: Path | None


def checkout_around(directory: str, known: Container[Path] = ()) -> Checkout:
    """Return the git checkout that holds a folder. Outside git, the folder is its own checkout.

    `known` holds the roots of the projects that exist already. A repository at the home folder does not count, since
    it would make one project of everything below it.
    """
    start, home = Path(os.path.realpath(directory)), Path.home().resolve()
    for folder in (start, *start.parents):
        if folder in (home, folder.parent):
            break
        if found := checkout_at(folder, known):
            return found
    return Checkout(start, start, None)


def checkout_at(top: Path, known: Container[Path] = ()) -> Checkout | None:
    """Return the git checkout whose top folder is `top`, if there is one."""
    if not (git_dir := _git_dir(top)):
        return None
    if git_dir == top / ".git":
        return Checkout(top, top, git_dir)
    common = _pointer(git_dir, "commondir")
    # The repository must know this worktree, or a stray `.git` file could claim any project's memory.
    if git_dir.parent.parent != common or not same_folder(_pointer(git_dir, "gitdir").parent, top):
        return Checkout(top, top, None if _is_bare(git_dir) else git_dir)
    if common.name == ".git":
        return Checkout(common.parent, top, git_dir)
    # Release 0.1.0 gave each worktree of a bare repository its own memory, which stays in use.
    if not _is_bare(common) or top in known or os.path.lexists(top / DEFAULT_OUTPUT_DIR / "ledger"):
        return Checkout(top, top, git_dir)
    return Checkout(common.parent if _git_dir(common.parent) == common else common, top, git_dir)


def common_git_dir(root: Path) -> Path | None:
    """Return the project's repository, bare or not."""
    return _git_dir(root) or (root if _is_bare(root) else None)


def worktrees(root: Path) -> list[Path]:
    """Return the top folders of the project's linked worktrees."""
    git_dir = common_git_dir(root)
    return [_pointer(folder, "gitdir").parent for folder in git_dir.glob("worktrees/*")] if git_dir else []


def user_config(home: Path) -> Path:
    """Return the path of the user's own config, given the state folder."""
    return (home if os.environ.get("RECALL_HOME") else Path.home() / ".config" / "recall") / CONFIG


def local_configs(directory: str, top: Path, root: Path | None) -> list[Path]:
    """Return the config files that, besides the user's and the one at `root`, can stop a session's capture.

    They are those in the folder where the session began, and in each folder above it up to the checkout's `top`.
    """
    start = Path(os.path.realpath(directory))
    above = [start, *start.parents]
    depth = next((number for number, folder in enumerate(above) if same_folder(folder, top)), 0)
    paths = [folder / CONFIG for folder in (top, *reversed(above[:depth])) if folder != root]
    return [path for path in paths if os.path.lexists(path)]


def folded(path: str | Path) -> str:
    """Return a path in a form that all its spellings share. On macOS, case and Unicode form make no difference."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def same_folder(one: Path, other: Path) -> bool:
    """Whether two resolved paths are equal, or are two spellings of one folder."""
    try:
        return one == other or (folded(one) == folded(other) and one.samefile(other))
    except OSError:
        return False


def _git_dir(top: Path) -> Path | None:
    if not os.path.lexists(entry := top / ".git"):
        return None
    git_dir = entry if os.path.isdir(entry) else _pointer(top, ".git")
    return git_dir if os.path.exists(f"{git_dir}/HEAD") else None


def _is_bare(git_dir: Path) -> bool:
    return any(_BARE.search(_start_of(git_dir / name)) for name in ("config", "config.worktree"))


def _pointer(folder: Path, name: str) -> Path:
    """Return the path that one of git's one-line files names, or else the file's own."""
    text = os.fsdecode(_start_of(folder / name)).removeprefix("gitdir:").strip()
    return Path(os.path.realpath(folder / text)) if text and "\0" not in text else folder / name


def _start_of(path: Path) -> bytes:
    """Return the first bytes of a regular file. A link, a pipe or a device gives none."""
    try:
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("rb") as file:
                return file.read(4096)
    except OSError:
        pass
    return b""
