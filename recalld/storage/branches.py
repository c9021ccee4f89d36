"""Asks git about a project's other work: which branches are merged, and which worktrees have uncommitted files."""

import re
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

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


def states_of(root: Path, names: Sequence[str]) -> dict[str, BranchState]:
    """Return the state of each of these branches, which are in order of importance."""
    files = _ref_files(root, names)
    return _read_states(root, _valid(names), git.stamps(files)) if files else {}


def other_checkouts(checkout: Checkout) -> list[Checkout]:
    """Return the project's other checkouts, the most recently used first."""
    tops = [top for top in (checkout.root, *worktrees(checkout.root)) if not same_folder(top, checkout.top)]
    others = [other for top in tops if (other := checkout_at(top)) and other.git_dir]
    others.sort(key=lambda other: modified_ns(stamp(f"{other.git_dir}/index")), reverse=True)
    return others[:_WORKTREES_ASKED]


def uncommitted(checkout: Checkout) -> int:
    """Return how many uncommitted files a checkout has. The answer may be `_STATUS_SECONDS` old."""
    return _count_changed(checkout, git.stamps(_status_files(checkout)), time.monotonic() // _STATUS_SECONDS)


def files_behind(checkout: Checkout, names: Sequence[str]) -> list[str]:
    """Return the files on which the states of these branches and of the other checkouts depend."""
    of_checkouts = [path for other in other_checkouts(checkout) for path in _status_files(other)]
    return _ref_files(checkout.root, names) + of_checkouts


def _valid(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in names if not _NO_BRANCH_NAME.search(name))


def _ref_files(root: Path, names: Sequence[str]) -> list[str]:
    git_dir = common_git_dir(root)
    if not (git_dir and names):
        return []
    refs = [f"refs/{place}/{name}" for name in _valid(names) for place in ("heads", "remotes/origin")]
    return [f"{git_dir}/{name}" for name in ("packed-refs", "reftable/tables.list", *_MAIN_REFS, *refs)]


def _status_files(checkout: Checkout) -> list[str]:
    return [*git.git_state_files(checkout), str(checkout.top)]


@lru_cache(maxsize=64)
def _count_changed(checkout: Checkout, _stamps: tuple[Stamp, ...], _period: float) -> int:
    return len(git.Repository(checkout).changed())


@lru_cache(maxsize=64)
def _read_states(root: Path, names: tuple[str, ...], _stamps: tuple[Stamp, ...]) -> dict[str, BranchState]:
    fields = "--format=%(refname) %(objectname) %(upstream:track)"
    listed = git.run(root, "for-each-ref", fields, "refs/heads", "refs/remotes/origin") or ""
    rows = [line.split(" ", 2) for line in listed.splitlines()]
    tips = {ref: commit for ref, commit, _ in rows}
    deleted_upstream = {ref for ref, _, tracking in rows if tracking == "[gone]"}
    mains = tuple(sorted({tips[ref] for ref in _MAIN_REFS if ref in tips}))
    if not mains:
        return {}
    states: dict[str, BranchState] = {}
    compared = 0
    for name in names:
        ref = f"refs/heads/{name}"
        if ref not in tips:
            states[name] = "unsure" if f"refs/remotes/origin/{name}" in tips else "gone"
        elif ref in deleted_upstream:
            states[name] = "merged"
        elif compared < _BRANCHES_COMPARED:
            states[name] = _compare(root, ref, tips[ref], mains)
            compared += 1
    if "gone" in states.values():  # The work of a renamed branch goes on under its new name.
        moves = git.run(root, "log", "--no-show-signature", "--walk-reflogs", "--branches", "--format=%gs")
        states |= {name: "unsure" for name in _RENAMED.findall(moves or "") if states.get(name) == "gone"}
    return states


@lru_cache(maxsize=256)
def _compare(root: Path, ref: str, tip: str, mains: tuple[str, ...]) -> BranchState:
    """Compare a branch with the main ones. After a squash merge, these have had its files but not its commits."""
    log = "log", "--no-show-signature", "--no-notes", "--format=", *_RAW_DIFF
    own_log = git.run(root, *log, f"-{_COMMITS_SEARCHED}", tip, "--not", *mains, "--")
    if own_log is None:
        return "unsure"
    own = {path: content for content, path in reversed(_NEW_CONTENT.findall(own_log))}
    if not own:
        moves = git.run(root, "rev-list", "--walk-reflogs", "--count", ref, "--") or ""
        return "merged" if moves.strip() not in ("", "0", "1") else "unsure"  # A new branch has no commits either.
    main_log = git.run(root, *log, f"-{_COMMITS_SEARCHED}", *mains, "--not", tip, "--")
    if main_log is None:
        return "unsure"
    on_main = {(path, content) for content, path in _NEW_CONTENT.findall(main_log)}
    if on_main.issuperset(own.items()):
        return "merged"
    return "unsure" if own.keys() <= {path for path, _ in on_main} else "unmerged"
