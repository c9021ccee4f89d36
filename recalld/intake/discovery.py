"""Finds the past sessions that belong to a project, whichever agent ran them."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from recalld.clients.adapter import PastSession, Unreadable
from recalld.clients.registry import ADAPTERS
from recalld.storage.journal import LEDGER

_COMMON_BRANCHES = frozenset({"main", "master", "trunk", "develop", "dev", "HEAD"})
_MERGED = re.compile(r"\tmerge (\S+):")
_PACKED = re.compile(r"(?m) refs/(?:heads|remotes/[^/\s]+)/(\S+)$")


def stored_sessions(roots: Sequence[Path] = (), homes: Mapping[str, Path] | None = None) -> list[PastSession]:
    """Return the sessions of every agent and project, oldest first. `homes` overrides where an agent keeps them."""
    return sorted(past for name, each in ADAPTERS.items() for past in each.discover(roots, (homes or {}).get(name)))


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


def belonging(
    sessions: Iterable[PastSession],
    root: Path,
    git_dir: Path | None,
    *,
    root_of: Callable[[str], Path | None],
    excluded: Callable[[Path], bool],
    output_dir: str,
) -> list[PastSession]:
    """Return the sessions that ran in the project at `root`. `root_of` gives an existing folder's project, if any."""
    branches = _branches(git_dir) - _COMMON_BRANCHES if git_dir else set()

    @cache
    def ours(directory: str, branch: str) -> bool:
        folder = _respelled(directory, root)
        between = [path for path in (folder, *folder.parents) if root in path.parents]
        # A folder that was a project before `git init` was run above it has its own record of what to keep out.
        if any((path / output_dir / LEDGER).exists() and not (path / ".git").exists() for path in between):
            return False
        if excluded(folder):
            return False
        if os.path.isdir(folder):
            return root_of(str(folder)) == root
        return folder.is_relative_to(root) or _was_worktree(folder, branch, root.name, branches)

    return [
        past
        for past in sessions
        if os.path.isabs(past.directory)
        and "\0" not in past.directory + past.began_in
        and ours(past.directory, past.branch)
        and not (past.began_in and excluded(Path(past.began_in)))
    ]


def _respelled(directory: str, root: Path) -> Path:
    """Return a folder with the root's own spelling of accents, which macOS may store apart from their letters."""
    composed, top = (Path(unicodedata.normalize("NFC", str(path))) for path in (directory, root))
    return root.joinpath(*Path(directory).parts[len(top.parts) :]) if composed.is_relative_to(top) else Path(directory)


def _was_worktree(folder: Path, branch: str, project: str, branches: set[str]) -> bool:
    """Whether a folder that is gone was a worktree of the project. Git keeps no record, so two signs must agree.

    The signs are that the session's branch is one of the project's, that the path names the project, and that the
    path names one of its branches.
    """
    path = f"-{_slug(str(folder))}-"
    named_for_project = f"-{_slug(project)}-" in f"-{_slug('/'.join(folder.parts[-3:]))}-"
    candidates = branches & {branch} if branch else branches
    named_for_branch = any(path.endswith(f"-{_slug(name.rpartition('/')[2])}-") for name in candidates)
    return (branch in branches) + named_for_project + named_for_branch >= 2


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", name)).strip("-")


def _branches(git_dir: Path) -> set[str]:
    """Return the names of a repository's branches, remote and merged ones included."""
    folders = [git_dir / "refs/heads", *git_dir.glob("refs/remotes/*")]
    names = {str(path.relative_to(folder)) for folder in folders for path in folder.rglob("*") if path.is_file()}
    for path, pattern in ((git_dir / "packed-refs", _PACKED), (git_dir / "logs/HEAD", _MERGED)):
        with suppress(OSError):
            names.update(pattern.findall(path.read_text(errors="replace") if path.is_file() else ""))
    return names
