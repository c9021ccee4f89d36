"""Finds the project that a directory belongs to, from git's files and without running git."""

import os
import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from recalld.clients.adapter import SessionRef
from recalld.errors import DaemonError
from recalld.project.config import Config
from recalld.storage.checkout import Checkout
from recalld.storage.folder import Folder
from recalld.storage.journal import LEDGER

_BARE = re.compile(rb"(?im)^\s*bare\s*=\s*true\b")


def locate(directory: str, config: Config, known: Container[Path] = ()) -> Checkout:
    """Return the checkout that holds the directory. Raises DaemonError if it is missing or no project.

    `known` holds the roots of the projects that exist already.
    """
    if not os.path.isabs(directory) or not os.path.isdir(directory):
        raise DaemonError(f"{directory} is not the absolute path of a directory; check --project", "missing")
    start, home = Path(directory).resolve(), Path.home().resolve()
    checkout = _enclosing(start, home, known) or Checkout(start, start, None)
    if checkout.root in (home, checkout.root.parent):
        raise DaemonError(f"{start} is not a project; go to a project's folder or pass --project", "not_a_project")
    return _unless_excluded(checkout, Path(directory), config)


def locate_command(directory: str, config: Config, known: Container[Path]) -> Checkout:
    """Like `locate`, but outside git a subfolder means the nearest known project above it."""
    checkout = locate(directory, config, known)
    above = () if checkout.git_dir else (checkout.root, *checkout.root.parents)
    return next((locate(str(folder), config, known) for folder in above if folder in known), checkout)


def locate_session(ref: SessionRef, config: Config, known: Container[Path]) -> Checkout:
    """Return a session's checkout, though its folder or worktree may be gone, or `git init` have run above it."""
    start = Path(ref.directory)
    if os.path.isdir(ref.root):
        root, found = Path(ref.root), _checkout(Path(ref.top), known)
        return _unless_excluded(found if found and found.root == root else main_checkout(root), start, config)
    there = next((folder for folder in (start, *start.parents) if os.path.isdir(folder) or folder in known), start)
    if there != start and not ref.root and not config.excludes(start):
        with suppress(DaemonError):  # Its subfolder or worktree was removed before any daemon heard of the session.
            if (checkout := locate(str(there), config, known)).git_dir:
                return checkout
    return locate(ref.directory, config, known)


def main_checkout(root: Path) -> Checkout:
    """Return the checkout at a project's root. That of a bare repository has no `git_dir`, as it has no files."""
    found = _checkout(root, ())
    return Checkout(root, root, found.git_dir if found else None)


def common_git_dir(root: Path) -> Path | None:
    """Return the project's repository, bare or not."""
    return _git_dir(root) or (root if _is_bare(root) else None)


def worktrees(root: Path) -> list[Path]:
    """Return the top folders of the project's linked worktrees."""
    git_dir = common_git_dir(root)
    return [_pointer(folder, "gitdir").parent for folder in git_dir.glob("worktrees/*")] if git_dir else []


def _unless_excluded(checkout: Checkout, start: Path, config: Config) -> Checkout:
    if config.excludes(start) or config.excludes(checkout.root):
        raise DaemonError(f'{start} is under "exclude" in your Recall config', "not_a_project")
    return checkout


def _enclosing(start: Path, home: Path, known: Container[Path]) -> Checkout | None:
    for folder in (start, *start.parents):
        if folder in (home, folder.parent):
            break
        if found := _checkout(folder, known):
            return found
    return None


def _checkout(top: Path, known: Container[Path]) -> Checkout | None:
    if not (git_dir := _git_dir(top)):
        return None
    if git_dir == top / ".git":
        return Checkout(top, top, git_dir)
    common = _pointer(git_dir, "commondir")
    # The repository must know this worktree, or a stray `.git` file could claim any project's memory.
    if git_dir.parent.parent != common or _pointer(git_dir, "gitdir") != top / ".git":
        return Checkout(top, top, None if _is_bare(git_dir) else git_dir)
    if common.name == ".git":
        return Checkout(common.parent, top, git_dir)
    # Release 0.1.0 gave each worktree of a bare repository its own memory, which stays in use.
    if not _is_bare(common) or top in known or os.path.lexists(top / Config().output_dir / LEDGER):
        return Checkout(top, top, git_dir)
    return Checkout(common.parent if _git_dir(common.parent) == common else common, top, git_dir)


def _git_dir(top: Path) -> Path | None:
    if not os.path.lexists(entry := top / ".git"):
        return None
    git_dir = entry if os.path.isdir(entry) else _pointer(top, ".git")
    return git_dir if os.path.exists(f"{git_dir}/HEAD") else None


def _is_bare(git_dir: Path) -> bool:
    return any(_BARE.search(_read(git_dir, name)) for name in ("config", "config.worktree"))


def _pointer(folder: Path, name: str) -> Path:
    """Return the path that one of git's one-line files names, or else the file's own."""
    text = os.fsdecode(_read(folder, name)).removeprefix("gitdir:").strip()
    return Path(os.path.realpath(folder / text)) if text and "\0" not in text else folder / name


def _read(folder: Path, name: str) -> bytes:
    with suppress(OSError, DaemonError):
        return Folder(folder).read(name, 4096)
    return b""
