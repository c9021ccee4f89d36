"""Finds the project that a directory belongs to, or refuses it. `recall_shim.checkouts` reads git's files."""

import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from recall_shim.checkouts import Checkout, checkout_around, checkout_at, same_folder
from recalld.clients.adapter import SessionRef
from recalld.errors import DaemonError
from recalld.project.config import Config


def locate(directory: str, config: Config, known: Container[Path] = ()) -> Checkout:
    """Return the checkout that holds the directory. Raises DaemonError if it is missing or no project.

    `known` holds the roots of the projects that exist already.
    """
    if not os.path.isabs(directory) or not os.path.isdir(directory):
        raise DaemonError(f"{directory} is not the absolute path of a directory; check --project", "missing")
    checkout = checkout_around(directory, known)
    if checkout.root in (Path.home().resolve(), checkout.root.parent):
        raise DaemonError(
            f"{checkout.top} is not a project; go to a project's folder or pass --project", "not_a_project"
        )
    return _unless_excluded(checkout, Path(directory), config)


def locate_command(directory: str, config: Config, known: Container[Path]) -> Checkout:
    """Like `locate`, but outside git a subfolder means the nearest known project above it."""
    checkout = locate(directory, config, known)
    above = () if checkout.git_dir else (checkout.root, *checkout.root.parents)
    return next((locate(str(folder), config, known) for folder in above if folder in known), checkout)


def locate_session(ref: SessionRef, config: Config, known: Container[Path]) -> Checkout:
    """Return a session's checkout, even if its folder is gone, or `git init` has since been run above it."""
    start = Path(ref.directory)
    if os.path.isdir(ref.root):
        root, top = Path(ref.root), Path(ref.top)
        found = checkout_at(top, known) or Checkout(top, top, None)
        return _unless_excluded(found if same_folder(found.root, root) else main_checkout(root), start, config)
    nearest = next((folder for folder in (start, *start.parents) if os.path.isdir(folder) or folder in known), start)
    if nearest != start and not ref.root and not config.excludes(start):
        with suppress(DaemonError):  # Its subfolder or worktree was removed before any daemon heard of the session.
            if (checkout := locate(str(nearest), config, known)).git_dir:
                return checkout
    return locate(ref.directory, config, known)


def main_checkout(root: Path) -> Checkout:
    """Return the checkout at a project's root. That of a bare repository has no `git_dir`, as it has no files."""
    found = checkout_at(root)
    return Checkout(root, root, found.git_dir if found else None)


def _unless_excluded(checkout: Checkout, start: Path, config: Config) -> Checkout:
    if config.excludes(start) or config.excludes(checkout.root):
        raise DaemonError(f'{start} is under "exclude" in your Recall config', "not_a_project")
    return checkout
