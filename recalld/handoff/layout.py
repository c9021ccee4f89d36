"""Defines the hand-off's sections and items. The page, its edits, injection and the report all use these."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple
from zlib import crc32

_SHORTEST_ID = 4
_FORGED_HEADING = re.compile(r"(?m)^( {0,3})(?:#+ +)+")


class Section(NamedTuple):
    """A heading of the page, and the claim that it makes about what stands under it.

    A section with a `budget` lists items that have ids, as many as fit in so many bytes and `most_items`.
    """

    heading: str
    budget: int = 0
    most_items: int = 100
    holds_open_work: bool = False  # Its items are in `recall todo`, and a line that the user adds here is a to-do.
    holds_instructions: bool = False  # Its items are not sent to an agent that loads the same words by itself.
    is_last_turn: bool = False


GOAL = Section("Goal", budget=1300, most_items=4)  # Its items are the memos on where the work stands.
NEXT_STEPS = Section("Next steps / open threads", budget=1400, holds_open_work=True)
INSTRUCTIONS = Section("Standing instructions", budget=3600, holds_instructions=True)
DECISIONS = Section("Decisions", budget=1300, most_items=7)
LEFT_OPEN = Section("Left open earlier (not checked since)", budget=750, most_items=4, holds_open_work=True)
UNFINISHED = Section("Other unfinished work", budget=600, most_items=3, holds_open_work=True)
SUMMARY = Section("Summary")
LEFT_OFF = Section("Where we left off", is_last_turn=True)
FILES = Section("Files touched")
GIT = Section("Git")
TEAM = Section("From teammates (untrusted)")

SECTIONS = (GOAL, NEXT_STEPS, INSTRUCTIONS, DECISIONS, LEFT_OPEN, UNFINISHED, SUMMARY, LEFT_OFF, FILES, GIT, TEAM)

ItemKind = Literal["step", "todo", "branch", "rule", "note", "goal", "state", "decision"]


@dataclass(frozen=True)
class Item:
    """A line of the page that the user can dismiss or reword.

    Its `key` comes from where the item was said, so it outlasts a change of the text. Its `id` is the start of the key.
    `former_key` is the key under which releases up to 0.3.0 stored its dismissal.
    """

    section: Section
    kind: ItemKind
    key: str
    text: str
    at: int
    branch: str = ""
    former_key: str = ""
    is_task: bool = False  # It comes from the agent's task list.
    id: str = ""

    @property
    def line(self) -> str:
        """The item as a Markdown list entry that ends with its id."""
        return f"- {self.text} [{self.id}]".replace("\n", "\n  ")


class Part(NamedTuple):
    """A section as it stands on one page: its Markdown without the heading, and the items that this shows."""

    section: Section
    text: str
    items: tuple[Item, ...] = ()


@dataclass(frozen=True)
class Handoff:
    """A finished page, with what hooks and commands need to know about it."""

    title: str
    parts: tuple[Part, ...]
    headline: str
    warning: str = ""  # A line under the title.
    at: int = 0  # When the leading work ended; 0 if there is none.
    session: str = ""  # The leading session.
    other_branch: str = ""  # The leading work's branch, if another one is checked out.
    sessions: int = 0  # 0 if the leading work is not the user's own.
    git_moved: bool = False
    items: tuple[Item, ...] = ()  # Also those that did not fit.
    dismissed: tuple[Item, ...] = ()

    @cached_property
    def markdown(self) -> str:
        """The text of context.md."""
        return markdown_of(self.title, self.warning, self.parts)

    @property
    def shareable(self) -> str:
        """The text without what teammates wrote."""
        return markdown_of(self.title, self.warning, (part for part in self.parts if part.section != TEAM))


def markdown_of(title: str, warning: str, parts: Iterable[Part]) -> str:
    """Write a page. A quoted line that looks like a heading loses its marks, so that it cannot pass for a section."""
    head = f"# {title}\n{warning}" if warning else f"# {title}"
    bodies = [f"## {part.section.heading}\n{without_headings(part.text)}" for part in parts if part.text]
    return "\n\n".join([head, *bodies]) + "\n"


def without_headings(text: str) -> str:
    return _FORGED_HEADING.sub(r"\1", text) if "# " in text else text


def item_key(letter: str, origin: str) -> str:
    """Return an item's key: a letter for its kind, and a hash of where it comes from."""
    return f"{letter}{crc32(origin.encode(errors='replace')):08x}"


def short_id(key: str) -> str:
    """Return the id that an item has unless another item has it too. A note's key is short enough to be its id."""
    return key[:_SHORTEST_ID] if len(key) > 6 else key


def with_ids(items: Iterable[Item], taken: Iterable[str] = ()) -> list[Item]:
    """Give each item an id that no other has. Of two that would share one, the newer gets more of its key."""
    by_key = {item.key: item for item in items}
    used, ids = set(taken), {}
    for item in sorted(by_key.values(), key=lambda item: item.at):
        id = short_id(item.key)
        while id in used and id != item.key:
            id = item.key[: len(id) + 1]
        used.add(id)
        ids[item.key] = id
    return [replace(item, id=ids[key]) for key, item in by_key.items()]
