"""Asks git about a project's other work: which branches are merged, and which worktrees have uncommitted files."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recall_shim.checkouts import Checkout, checkout_at, common_git_dir, same_folder, worktrees
from recall_shim.shared import Stamp, stamp
from recalld.handoff.surroundings import MAIN_BRANCHES, BranchState
from recalld.stamps import modified_ns
from recalld.storage import git

_BRANCHES_COMPARED = 6
_WORKTREES_ASKED = 8
_COMMITS_SEARCHED = 500  # Of the main branch, for a squashed copy of a branch.
_STATUS_SECONDS = 30  # Writing a file in a subfolder changes nothing that is cheap to watch.
_MAIN_REFS = [f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in MAIN_BRANCHES if name]
_NO_BRANCH_NAME = re.compile(r"[\x00-\x20\[~^:?*\\]|\.\.")  # As in a name that the privacy filter has changed.
_RENAMED = re.compile(r"(?m)^Branch: renamed refs/heads/(\S+) to ")
_RAW_DIFF = "--raw", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-color"
_NEW_CONTENT = re.compile(r"(?m)^:\d+ \d+ \w+ (\w+) \w+\t(.*)$")


class DirtyWorktree(NamedTuple):
    repository: git.Repository
    uncommitted: int


class _Status(NamedTuple):
    """What git said of a worktree, with the stamps of its files and the monotonic time when it was asked."""

    tree: DirtyWorktree
    stamps: list[Stamp]
    asked_at: float


class Branches:
    """Reads the branches and worktrees of one project, and keeps each answer until git's files change."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._states: tuple[object, dict[str, BranchState]] = None, {}
        self._compared: dict[tuple[str, ...], BranchState] = {}  # By the commits of a branch and the main branches.
        self._statuses: dict[Path, _Status] = {}
        self.watched: list[str] = []  # The files on which the latest answers depend.

    def states(self, names: Sequence[str]) -> dict[str, BranchState]:
        """Return the state of each of these branches, which are in order of importance."""
        git_dir = common_git_dir(self._root)
        names = [name for name in names if not _NO_BRANCH_NAME.search(name)]
        self.watched = []
        if not (git_dir and names):
            return {}
        refs = [f"refs/{place}/{name}" for name in names for place in ("heads", "remotes/origin")]
        self.watched = [f"{git_dir}/{name}" for name in ("packed-refs", "reftable/tables.list", *_MAIN_REFS, *refs)]
        seen = names, [stamp(path) for path in self.watched]
        if seen != self._states[0]:
            self._states = seen, self._read_states(names)
        return self._states[1]

    def dirty_worktrees(self, besides: Checkout) -> list[DirtyWorktree]:
        """Return the project's other checkouts that have uncommitted files, the most recently used first."""
        tops = [top for top in (self._root, *worktrees(self._root)) if not same_folder(top, besides.top)]
        checkouts = [checkout for top in tops if (checkout := checkout_at(top)) and checkout.git_dir]
        checkouts.sort(key=lambda checkout: modified_ns(stamp(f"{checkout.git_dir}/index")), reverse=True)
        return [tree for tree in map(self._status, checkouts[:_WORKTREES_ASKED]) if tree.uncommitted]

    def _status(self, checkout: Checkout) -> DirtyWorktree:
        paths = [*git.git_state_files(checkout), str(checkout.top)]
        self.watched += paths
        stamps = [stamp(path) for path in paths]
        known = self._statuses.get(checkout.top)
        if not known or known.stamps != stamps or time.monotonic() - known.asked_at > _STATUS_SECONDS:
            repository = known.tree.repository if known else git.Repository(checkout)
            known = _Status(DirtyWorktree(repository, len(repository.changed())), stamps, time.monotonic())
            self._statuses[checkout.top] = known
        return known.tree

    def _read_states(self, names: Sequence[str]) -> dict[str, BranchState]:
        fields = "--format=%(refname) %(objectname) %(upstream:track)"
        listed = git.run(self._root, "for-each-ref", fields, "refs/heads", "refs/remotes/origin") or ""
        rows = [line.split(" ", 2) for line in listed.splitlines()]
        tips = {ref: commit for ref, commit, _ in rows}
        deleted_upstream = {ref for ref, _, tracking in rows if tracking == "[gone]"}
        mains = sorted({tips[ref] for ref in _MAIN_REFS if ref in tips})
        if not mains:
            return {}
        states: dict[str, BranchState] = {}
        compared: dict[tuple[str, ...], BranchState] = {}
        for name in names:
            ref = f"refs/heads/{name}"
            if ref not in tips:
                states[name] = "unsure" if f"refs/remotes/origin/{name}" in tips else "gone"
            elif ref in deleted_upstream:
                states[name] = "merged"
            elif len(compared) < _BRANCHES_COMPARED:
                commits = (ref, tips[ref], *mains)
                states[name] = compared[commits] = self._compared.get(commits) or self._compare(ref, mains)
        self._compared = compared
        if "gone" in states.values():  # The work of a renamed branch goes on under its new name.
            moves = git.run(self._root, "log", "--no-show-signature", "--walk-reflogs", "--branches", "--format=%gs")
            states |= {name: "unsure" for name in _RENAMED.findall(moves or "") if states.get(name) == "gone"}
        return states

    def _compare(self, ref: str, mains: list[str]) -> BranchState:
        """Compare a branch with the main ones. After a squash merge, these have had its files but not its commits."""
        log = "log", "--no-show-signature", "--no-notes", "--format=", *_RAW_DIFF
        own_log = git.run(self._root, *log, f"-{_COMMITS_SEARCHED}", ref, "--not", *mains, "--")
        if own_log is None:
            return "unsure"
        own = {path: content for content, path in reversed(_NEW_CONTENT.findall(own_log))}
        if not own:
            moves = git.run(self._root, "rev-list", "--walk-reflogs", "--count", ref, "--") or ""
            return "merged" if moves.strip() not in ("", "0", "1") else "unsure"  # A new branch has no commits either.
        main_log = git.run(self._root, *log, f"-{_COMMITS_SEARCHED}", *mains, "--not", ref, "--")
        if main_log is None:
            return "unsure"
        on_main = {(path, content) for content, path in _NEW_CONTENT.findall(main_log)}
        if on_main.issuperset(own.items()):
            return "merged"
        return "unsure" if own.keys() <= {path for path, _ in on_main} else "unmerged"
