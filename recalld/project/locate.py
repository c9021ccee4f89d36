"""Which project a directory belongs to."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from recalld.errors import DaemonError
from recalld.storage.folder import Folder


class Checkout(NamedTuple):
    """Where a session works. `top` differs from the project's `root` in a linked worktree."""

    root: Path
    top: Path
    git_dir: Path | None


def locate(directory: str, exclude: list[str]) -> Checkout:
    """Raises DaemonError if the directory is missing or no project. Runs no git command."""
    if not os.path.isabs(directory) or not os.path.isdir(directory):
        raise DaemonError(f"{directory} is not the absolute path of a directory; check --project", "missing")
    start, home = Path(directory).resolve(), Path.home().resolve()
    checkout = Checkout(start, start, None)
    for folder in (start, *start.parents):
        if folder in (home, folder.parent):
            break
        if os.path.lexists(folder / ".git") and (found := _checkout(folder)):
            checkout = found
            break
    if checkout.root in (home, checkout.root.parent):
        raise DaemonError(f"{start} is not a project; go to a project's folder or pass --project", "not_a_project")
    return _unless_excluded(checkout, start, exclude)


def relocate(root: Path, top: Path, directory: str, exclude: list[str]) -> Checkout:
    """For a session whose project is settled, though its folder or worktree may be gone or `git init` run above it."""
    found = _checkout(top)
    return _unless_excluded(found if found and found.root == root else main_checkout(root), Path(directory), exclude)


def excluded(directory: Path, exclude: list[str]) -> bool:
    forms = {form(os.path.expanduser(pattern)) for pattern in exclude for form in (os.path.normpath, os.path.realpath)}
    paths = (
        {str(path) for start in (directory, directory.resolve()) for path in (start, *start.parents)} if forms else ()
    )
    return any(path == form or fnmatchcase(path, form) for path in paths for form in forms)


def _unless_excluded(checkout: Checkout, start: Path, exclude: list[str]) -> Checkout:
    if excluded(start, exclude) or excluded(checkout.root, exclude):
        raise DaemonError(f'{start} is under "exclude" in your Recall config', "not_a_project")
    return checkout


def main_checkout(root: Path) -> Checkout:
    found = _checkout(root)
    return Checkout(root, root, found.git_dir if found else None)


def worktrees(main: Checkout) -> list[Path]:
    return [_pointer(folder, "gitdir").parent for folder in main.git_dir.glob("worktrees/*")] if main.git_dir else []


def _checkout(top: Path) -> Checkout | None:
    git = top / ".git"
    if git.is_dir():
        return Checkout(top, top, git) if (git / "HEAD").exists() else None
    git = _pointer(top, ".git")
    if not (git / "HEAD").exists():
        return None
    common = _pointer(git, "commondir")
    # The main checkout must know this worktree, or a stray `.git` file could claim any project's memory.
    linked = common.name == ".git" and git.parent.parent == common and _pointer(git, "gitdir") == top / ".git"
    return Checkout(common.parent if linked else top, top, git)


def _pointer(folder: Path, name: str) -> Path:
    """The path that one of git's one-line files names, or else the file's own."""
    try:
        text = os.fsdecode(Folder(folder).read(name, 4096)).removeprefix("gitdir:").strip()
        return (folder / (text or name)).resolve()
    except (OSError, ValueError, DaemonError):
        return folder / name
