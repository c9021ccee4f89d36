"""Finds a project's sessions in the agents' own stores."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from recall_shim.checkouts import common_git_dir, same_folder, worktrees
from recalld.clients.adapter import PastSession
from recalld.errors import DaemonError
from recalld.intake import discovery
from recalld.project.config import Config, subfolder_is_off
from recalld.project.locate import locate
from recalld.storage.journal import LEDGER


def sessions_of(
    root: Path, config: Config, homes: Mapping[str, Path] | None = None, errors: list[str] | None = None
) -> list[PastSession]:
    """Return the sessions that ran in the project, oldest first. See `discovery.stored_sessions` for the arguments."""
    return belonging(discovery.stored_sessions([root, *worktrees(root)], homes, errors), root, config)


def sessions_in(paths: Iterable[Path], root: Path, config: Config) -> tuple[list[PastSession], list[str]]:
    """Return the sessions in files that the user names, and the errors.

    A file with several sessions is a database of all projects, so only this project's are taken from it.
    """
    found, errors = discovery.sessions_in(paths)
    counts = Counter(past.path for past in found)
    ours = set(belonging([past for past in found if counts[past.path] > 1], root, config))
    return [past for past in found if counts[past.path] == 1 or past in ours], errors


def project_root(config: Config, known: Container[Path], directory: str) -> Path | None:
    """Return the root of the project that holds a directory, if any does."""
    with suppress(DaemonError, OSError):
        return locate(directory, config, known).root
    return None


def belonging(
    stored: Iterable[PastSession], root: Path, config: Config, root_of: Callable[[str], Path | None] | None = None
) -> list[PastSession]:
    """Return those of the sessions that ran in the project. `root_of` can be a cached `project_root`."""
    find_root, git_dir = root_of or partial(project_root, config, ()), common_git_dir(root)
    traces = discovery.RepositoryTraces(git_dir) if git_dir else None

    @cache  # It reads files.
    def is_excluded(folder: Path) -> bool:
        return config.excludes(folder) or subfolder_is_off(folder, root)

    def ran_here(folder: Path, branch: str, remote: str, commit: str) -> bool:
        if os.path.isdir(folder):
            found = find_root(str(folder))
            return found is not None and same_folder(found, root)
        if folder.is_relative_to(root):
            return True
        return bool(traces and traces.had_worktree(folder, root.name, branch, remote, commit))

    @cache
    def ours(directory: str, branch: str, remote: str, commit: str) -> bool:
        folder = _respelled(directory, root)
        if not ran_here(folder, branch, remote, commit) or is_excluded(folder):
            return False
        between = [path for path in (folder, *folder.parents) if root in path.parents]
        # A folder that was a project before `git init` was run above it has its own record of what to keep out.
        return not any(
            (path / config.output_dir / LEDGER).exists() and not (path / ".git").exists() for path in between
        )

    return [
        past
        for past in stored
        if os.path.isabs(past.directory)
        and "\0" not in past.directory + past.began_in
        and ours(past.directory, past.branch, past.remote, past.commit)
        and not (past.began_in and is_excluded(Path(past.began_in)))
    ]


def _respelled(directory: str, root: Path) -> Path:
    """Return a folder with the root's own spelling of accents, which macOS may store apart from their letters."""
    composed, top = (Path(unicodedata.normalize("NFC", str(path))) for path in (directory, root))
    return root.joinpath(*Path(directory).parts[len(top.parts) :]) if composed.is_relative_to(top) else Path(directory)


def session_ids(root: Path, config: Config) -> set[str]:
    return {past.session for past in sessions_of(root, config)}
