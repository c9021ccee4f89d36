"""Finds a project's sessions in the agents' own stores."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from recalld.clients.adapter import PastSession
from recalld.errors import DaemonError
from recalld.intake import discovery
from recalld.project.config import Config
from recalld.project.locate import common_git_dir, locate, worktrees


def sessions_of(root: Path, config: Config, homes: Mapping[str, Path] | None = None) -> list[PastSession]:
    """Return the sessions that ran in the project, oldest first. `homes` overrides where an agent keeps them."""

    def root_of(directory: str) -> Path | None:
        with suppress(DaemonError):
            return locate(directory, config).root
        return None

    stored = discovery.stored_sessions([root, *worktrees(root)], homes)
    return discovery.belonging(
        stored, root, common_git_dir(root), root_of=root_of, excluded=config.excludes, output_dir=config.output_dir
    )


def session_ids(root: Path, config: Config) -> set[str]:
    return {past.session for past in sessions_of(root, config)}
