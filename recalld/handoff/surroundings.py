"""The inputs of a hand-off other than the history: git, teammates, the config and the user's choice of work."""

from typing import Literal

import msgspec

MAIN_BRANCHES = ("", "main", "master", "trunk", "develop", "dev")

BranchState = Literal["unmerged", "merged", "gone", "unsure"]


class Commit(msgspec.Struct, frozen=True, array_like=True):
    at: int
    sha: str  # Of one that a session made: short, or "" if unknown.
    subject: str


class Worktree(msgspec.Struct, frozen=True):
    """Another checkout of the project that has uncommitted files."""

    path: str  # Relative to this checkout.
    branch: str
    uncommitted: int


class Git(msgspec.Struct, frozen=True):
    """The state of a checkout. `branch` is empty when HEAD is detached, and `moved_at` is 0 without a reflog."""

    branch: str = ""
    commits: tuple[Commit, ...] = ()  # Newest first.
    changed: tuple[tuple[str, str], ...] = ()  # Porcelain status and path.
    moved_at: int = 0
    branches: dict[str, BranchState] = {}  # The other side branches that recent sessions worked on.
    worktrees: tuple[Worktree, ...] = ()


class Teammate(msgspec.Struct, frozen=True):
    """A hand-off that someone else shared. Both fields are untrusted."""

    name: str
    text: str


class Surroundings(msgspec.Struct, frozen=True):
    """All that a hand-off depends on besides the history."""

    project: str
    branch: str = ""
    git: Git | None = None
    team: tuple[Teammate, ...] = ()
    sentences: int | None = None  # The most in the Summary section.
    max_input_chars: int = 200_000
    last_heard: str = ""  # The session whose turns a hook brought last.
    lead_branch: str = ""  # The branch whose work is to lead, whatever is checked out.
    lead_session: str = ""  # The session that is to lead.
    reserved_bytes: int = 0  # Of what a session is given at its start, these are needed beside the page.

    def state_of(self, branch: str) -> BranchState:
        return self.git.branches.get(branch, "unsure") if self.git else "unsure"
