"""What a hand-off is made from besides the history, and the hand-off itself."""

from typing import Literal
from zlib import crc32

import msgspec


class Commit(msgspec.Struct, frozen=True):
    sha: str
    at: int
    subject: str


class Git(msgspec.Struct, frozen=True):
    """`branch` is empty when HEAD is detached, and `moved_at` is 0 when there is no reflog."""

    branch: str = ""
    commits: tuple[Commit, ...] = ()  # Newest first.
    changed: tuple[tuple[str, str], ...] = ()  # Porcelain status and path.
    moved_at: int = 0


class Teammate(msgspec.Struct, frozen=True):
    """A hand-off that someone else shared. Both fields are untrusted."""

    name: str
    text: str


class Situation(msgspec.Struct, frozen=True):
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
        """As it stands on the page."""
        return f"- {self.text} [{self.id}]".replace("\n", "\n  ")


class Handoff(msgspec.Struct, frozen=True):
    markdown: str  # The text of context.md.
    shareable: str  # The same without what teammates wrote.
    at: int  # When the leading work ended; 0 if there is none.
    headline: str
    sessions: int  # 0 if the leading work is not the user's own.
    git_moved: bool = False
    items: tuple[Item, ...] = ()


def item_key(letter: str, identity: str) -> str:
    """The letter, which tells the kind of item, and a hash."""
    return f"{letter}{crc32(identity.encode(errors='replace')):08x}"


def short_id(key: str) -> str:
    """What the user sees of a key: its start, or a note's whole id."""
    return key[:4] if len(key) > 6 else key
