"""Finds a project's sessions in the agents' own stores."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from recall_shim.checkouts import common_git_dir, same_folder, worktrees
from recalld.clients.adapter import PastSession
from recalld.errors import DaemonError
from recalld.intake import discovery
from recalld.project.config import Config, subfolder_is_off
from recalld.project.locate import locate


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
    find_root = root_of or partial(project_root, config, ())

    def as_this_project_spells_it(directory: str) -> Path | None:
        found = find_root(directory)
        return root if found and same_folder(found, root) else found

    return discovery.belonging(
        stored,
        root,
        common_git_dir(root),
        root_of=as_this_project_spells_it,
        excluded=lambda folder: config.excludes(folder) or subfolder_is_off(folder, root),
        output_dir=config.output_dir,
    )


def session_ids(root: Path, config: Config) -> set[str]:
    return {past.session for past in sessions_of(root, config)}
