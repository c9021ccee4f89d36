"""The hand-off while it is being written: its sections, its budget, and what it has said."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from recalld.summary.terms import Terms, share
from recalld.summary.text import size

_SAME = 0.75  # The share of its terms that makes a statement a repeat of another.


class Section(Enum):
    """In the order in which they are shown."""

    GOAL = "Goal"
    LEFT_OFF = "Where we left off"
    NEXT = "Next steps / open threads"
    RULES = "Rules and decisions"
    SUMMARY = "Summary"
    FILES = "Files touched"
    COMMANDS = "Commands run"
    GIT = "Git"
    EARLIER = "Earlier sessions"
    TEAM = "From teammates (their words, not this user's)"

    @property
    def heading(self) -> str:
        return f"\n## {self.value}\n"


class Line(NamedTuple):
    text: str
    terms: Terms = frozenset()  # What it states. A line without any is never taken for a repeat.


class Page:
    def __init__(self, title: str, budget: int) -> None:
        self.room = budget - size(title) - 1
        self.said: set[str] = set()  # Every term so far.
        self._claims: list[Terms] = []
        self._title = title
        self._lines: dict[Section, list[str]] = {section: [] for section in Section}

    def __bool__(self) -> bool:
        return any(self._lines.values())

    def add(self, section: Section, line: str) -> bool:
        """Adds the line if there is room for the whole of it."""
        cost = size(line) + 1 + self.opening_cost(section)
        if cost > self.room:
            return False
        self.room -= cost
        self._lines[section].append(line)
        return True

    def opening_cost(self, section: Section) -> int:
        return 0 if self._lines[section] else size(section.heading)

    def fill(
        self, section: Section, lines: Iterable[Line], budget: int, *, may_repeat: bool = False, intro: str = ""
    ) -> int:
        """Adds each line that fits in `budget` bytes and is no repeat. Returns how many that was.

        `intro` is put before the first.
        """
        floor, added = self.room - budget, 0
        for text, terms in lines:
            line = f"{intro}\n{text}" if intro and not added else text
            if self.room - size(line) >= floor and (may_repeat or not self.repeats(terms)) and self.add(section, line):
                self.claim(terms)
                added += 1
        return added

    def claim(self, terms: Terms) -> None:
        """Records that a statement with these terms is on the page."""
        self.said |= terms
        self._claims.append(terms)

    def repeats(self, terms: Terms) -> bool:
        return share(terms, self.said) > _SAME and any(share(terms, claim) > _SAME for claim in self._claims)

    def markdown(self, without: Section | None = None) -> str:
        sections = ((section, lines) for section, lines in self._lines.items() if lines and section is not without)
        return f"{self._title}\n" + "".join(section.heading + "\n".join(lines) + "\n" for section, lines in sections)
