"""Passes git's lines through the privacy filter: commit subjects, the branch, and the paths of changed files."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from recall_shim.checkouts import Checkout
from recalld.handoff.surroundings import Commit, Git, Worktree
from recalld.privacy import private
from recalld.privacy.text_filter import TextFilter, private_branch
from recalld.storage import branches
from recalld.storage.git import Repository

_LAST_MILLISECOND = 999  # Git dates in whole seconds.


@dataclass(frozen=True)
class GitFilter:
    """Withholds the commits, branches and files that were made while nothing was recorded, and cleans the rest.

    A commit that was made for a private prompt may repeat it in other words. Only its time can give it away.
    """

    privacy: TextFilter
    repository: Repository
    hidden_times: Sequence[tuple[int, int]]  # The start and end of each pause, and each private or capture-off turn.

    def state(self, side_branches: Sequence[str]) -> Git | None:
        """Return what the hand-off says of this checkout, these branches and the other worktrees; None outside git."""
        repository = self.repository
        if not repository.checkout.git_dir:
            return None
        commits = tuple(
            Commit(commit.at, commit.sha, self.subject(commit.subject, commit.at, commit.authored_at))
            for commit in repository.commits()
        )
        changed = tuple((status, self._path(path)) for status, path in repository.changed())
        branch = self.current_branch()
        states = branches.states_of(repository.checkout.root, [name for name in side_branches if name != branch])
        dirty = tuple(filter(None, map(self._worktree, branches.other_checkouts(repository.checkout))))
        in_use = {tree.branch for tree in dirty}  # Work goes on there, whatever has been merged.
        states = {name: state for name, state in states.items() if name not in in_use or state == "unmerged"}
        return Git(branch, commits, changed, repository.moved_at(), states, dirty)

    def _worktree(self, checkout: Checkout) -> Worktree | None:
        """Describe a worktree that has uncommitted files, unless it was made or its branch named at a hidden time."""
        if not (uncommitted := branches.uncommitted(checkout)):
            return None
        branch = Repository(checkout).branch()
        made_at = _changed_at(checkout.top / ".git") if checkout.top != checkout.root else 0
        if self._is_hidden(made_at, made_at) or self.branch(branch) != branch:
            return None
        path = os.path.relpath(checkout.top, self.repository.checkout.top)
        return Worktree(self.privacy.clean(path), self.privacy.clean(branch), uncommitted)

    def subject(self, subject: str, *times: int) -> str:
        """Filter a commit's subject. A rebase gives a commit a second time, and either may be a hidden one."""
        is_hidden = any(self._is_hidden(at, at + _LAST_MILLISECOND) for at in times)
        return private.MARK if is_hidden else self.privacy.clean(subject)

    def current_branch(self) -> str:
        return self.privacy.clean(self.branch(self.repository.branch()))

    def branch(self, name: str) -> str:
        """Return the name of a branch, or a stand-in if it was named at a hidden time."""
        named_at = self.repository.named_at(name) if self.hidden_times else 0
        return private_branch(name) if named_at and self._is_hidden(named_at, named_at + _LAST_MILLISECOND) else name

    def _path(self, path: str) -> str:
        changed_at = _changed_at(self.repository.checkout.top / path)
        return private.MARK if self._is_hidden(changed_at, changed_at) else self.privacy.clean(path)

    def _is_hidden(self, earliest: int, latest: int) -> bool:
        """Whether something that happened between these two times may have happened at a hidden one."""
        return any(start <= latest and earliest <= end for start, end in self.hidden_times)


def _changed_at(path: Path) -> int:
    """Return when a file was last written or renamed. For a deleted one, the nearest folder that is left tells."""
    for place in (path, *path.parents):
        with suppress(OSError):
            return place.lstat().st_ctime_ns // 1_000_000
    return 0
