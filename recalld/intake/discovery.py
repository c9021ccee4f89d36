"""Finds the past sessions that belong to a project, whichever agent ran them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from recalld.clients.adapter import PastSession, Unreadable
from recalld.clients.files import read_text
from recalld.clients.registry import ADAPTERS
from recalld.errors import reported
from recalld.storage.identity import hash_address

_COMMON_BRANCHES = frozenset({"main", "master", "trunk", "develop", "dev", "HEAD"})
_MAX_GIT_FILE = 8 << 20  # Characters read of one of git's files.
_MERGED = re.compile(r"\tmerge (\S+):")
_REMOTE = re.compile(r"(?m)^\s*url\s*=\s*(\S+)")
_PACKED = re.compile(r"(?m) refs/(?:heads|remotes/[^/\s]+)/(\S+)$")


def stored_sessions(
    roots: Sequence[Path] = (), homes: Mapping[str, Path] | None = None, errors: list[str] | None = None
) -> list[PastSession]:
    """Return the sessions of every agent and project, oldest first. `homes` overrides where an agent keeps them.

    A store that cannot be read hides no other. It adds a line to `errors`, with the remedy.
    """
    found: list[PastSession] = []
    for name, adapter in ADAPTERS.items():
        problems: list[str] = []
        try:
            found += adapter.discover((homes or {}).get(name) or adapter.default_home(), roots, problems)
        except Exception as error:  # No agent's format is a stable interface.
            problems.append(str(reported(error)))
        if errors is not None:
            errors += [f"left out sessions of {adapter.title}: {problem}" for problem in problems]
    return sorted(found)


def sessions_in(paths: Iterable[Path]) -> tuple[list[PastSession], list[str]]:
    """Return the sessions in the given files, oldest first, and an error for each file that no agent wrote."""
    found, errors = [], []
    for path in dict.fromkeys(paths):
        refusals = []
        for adapter in reversed(ADAPTERS.values()):  # Claude Code's transcripts have no header to tell them by.
            try:
                found += adapter.describe(path)
                break
            except Unreadable as error:
                refusals.append(str(error))
        else:
            errors.append(refusals[-1])
    return sorted(found), errors


class RepositoryTraces:
    """What a repository's files tell of its branches, remotes and commits. They are read when they are first needed."""

    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir

    def had_worktree(self, folder: Path, project: str, branch: str, remote: str, commit: str) -> bool:
        """Whether a folder that is gone was one of its worktrees. Git keeps no record, so two signs must agree.

        `branch`, `remote` and `commit` are what a session in that folder recorded, where its agent records them.
        """
        has_commit = len(commit) >= 40 and commit in self._log_and_refs
        same_repository = has_commit or hash_address(remote) in self._remotes
        # Only with that evidence may the session have run deep inside the worktree, far below the project's name.
        names = folder.parts if same_repository else folder.parts[-3:]
        candidates = self._branches & {branch} if branch else self._branches
        signs = [
            same_repository or branch in self._branches,
            f"-{_slug(project)}-" in f"-{_slug('/'.join(names))}-",
            any(f"-{_slug(str(folder))}".endswith(f"-{_slug(name.rpartition('/')[2])}") for name in candidates),
        ]
        return signs.count(True) >= 2

    @cached_property
    def _branches(self) -> set[str]:
        """The names of its branches, remote and merged ones included, except those that every project has."""
        folders = [self._git_dir / "refs/heads", *self._git_dir.glob("refs/remotes/*")]
        names = {str(path.relative_to(folder)) for folder in folders for path in folder.rglob("*") if path.is_file()}
        return names.union(_PACKED.findall(self._log_and_refs), _MERGED.findall(self._log_and_refs)) - _COMMON_BRANCHES

    @cached_property
    def _remotes(self) -> set[str]:
        return {hash_address(url) for url in _REMOTE.findall(read_text(self._git_dir / "config"))}

    @cached_property
    def _log_and_refs(self) -> str:
        return "\n".join(read_text(self._git_dir / name, _MAX_GIT_FILE) for name in ("logs/HEAD", "packed-refs"))


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", name)).strip("-")
