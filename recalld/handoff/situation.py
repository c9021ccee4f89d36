"""The types of a hand-off and of its inputs other than the history."""

from typing import Literal
from zlib import crc32

import msgspec


class Commit(msgspec.Struct, frozen=True, array_like=True):
    at: int
    sha: str  # Of one that a session made: short, or "" if unknown.
    subject: str


class Git(msgspec.Struct, frozen=True):
    """The state of a checkout. `branch` is empty when HEAD is detached, and `moved_at` is 0 without a reflog."""

    branch: str = ""
    commits: tuple[Commit, ...] = ()  # Newest first.
    changed: tuple[tuple[str, str], ...] = ()  # Porcelain status and path.
    moved_at: int = 0


class Teammate(msgspec.Struct, frozen=True):
    """A hand-off that someone else shared. Both fields are untrusted."""

    name: str
    text: str


class Situation(msgspec.Struct, frozen=True):
    """The inputs of a hand-off other than the history: git, teammates, config and the user's choice of lead."""

    project: str
    branch: str = ""
    git: Git | None = None
    team: tuple[Teammate, ...] = ()
    sentences: int | None = None  # The most in the Summary section.
    max_input_chars: int = 200_000
    last_heard: str = ""  # The session whose turns a hook brought last.
    lead_branch: str = ""  # The branch whose work is to lead, whatever is checked out.
    lead_session: str = ""  # The session that is to lead.


class Item(msgspec.Struct, frozen=True):
    """A next step, standing instruction or note. Its `key` is the same on every page that has it."""

    kind: Literal["step", "rule", "note"]
    key: str
    text: str

    @property
    def id(self) -> str:
        return short_id(self.key)

    @property
    def line(self) -> str:
        """The item as a Markdown list entry that ends with its id."""
        return f"- {self.text} [{self.id}]".replace("\n", "\n  ")


class Handoff(msgspec.Struct, frozen=True):
    """A finished page, with what hooks and commands need to know about it."""

    markdown: str  # The text of context.md.
    shareable: str  # The same without what teammates wrote.
    at: int  # When the leading work ended; 0 if there is none.
    headline: str
    sessions: int  # 0 if the leading work is not the user's own.
    git_moved: bool = False
    items: tuple[Item, ...] = ()


def item_key(letter: str, identity: str) -> str:
    """Return an item's key: the letter, which tells its kind, and a hash of `identity`."""
    return f"{letter}{crc32(identity.encode(errors='replace')):08x}"


def short_id(key: str) -> str:
    """Return the id that the user sees: the key's start, or a note's whole id."""
    return key[:4] if len(key) > 6 else key
