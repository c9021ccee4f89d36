"""Which project a directory belongs to."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from recalld.project.faults import Fault
from recalld.project.folder import Folder


class Checkout(NamedTuple):
    """Where a session works. `top` differs from the project's `root` in a linked worktree."""

    root: Path
    top: Path
    git_dir: Path | None


def locate(directory: str, exclude: list[str]) -> Checkout:
    """Raises Fault if the directory is missing or no project. Runs no git command."""
    if not os.path.isabs(directory) or not os.path.isdir(directory):
        raise Fault(f"{directory} is not the absolute path of a directory; check --project", "missing")
    start, home = Path(directory).resolve(), Path.home().resolve()
    checkout = Checkout(start, start, None)
    for folder in (start, *start.parents):
        if folder in (home, folder.parent):
            break
        if os.path.lexists(folder / ".git") and (found := _checkout(folder)):
            checkout = found
            break
    if checkout.root in (home, checkout.root.parent):
        raise Fault(f"{start} is not a project; go to a project's folder or pass --project", "not_a_project")
    for pattern in exclude:
        forms = {os.path.normpath(os.path.expanduser(pattern)), os.path.realpath(os.path.expanduser(pattern))}
        paths = {start, *start.parents, checkout.root, *checkout.root.parents}
        if any(str(path) == form or fnmatchcase(str(path), form) for path in paths for form in forms):
            raise Fault(f'{start} matches "{pattern}" in the exclude list of your Recall config', "not_a_project")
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
    except (OSError, ValueError, Fault):
        return folder / name
