"""A place on the page that ranked passages compete for, and how they read there."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from recalld.summary.excerpts import TEXTS_APART
from recalld.summary.page import Section
from recalld.summary.passages import Passage
from recalld.summary.text import size

_STOPS = (".", "!", "?", "。", "？", "！", "؟", "…")
_WIDTH = 240  # Characters. A list that is longer takes a line for each item.

Place = tuple[int, int]  # Orders passages as they were said: minus the turn's age, then the position in the turn.
Placed = tuple[Place, Passage]


@dataclass(eq=False)
class Frame:
    """Passages are listed under `head`, each after `mark`. An optional frame is left out while it has none."""

    section: Section
    head: str = ""
    mark: str = "- "
    optional: bool = True
    limit: int = 1000  # Entries: a paragraph or a list counts as one.
    longest: int = 1000  # Passages of one entry.
    _chosen: dict[Place, Passage] = field(default_factory=dict)
    _entries: Counter[tuple[int, object]] = field(default_factory=Counter)

    def __bool__(self) -> bool:
        return bool(self._chosen) or not self.optional

    def __contains__(self, place: Place) -> bool:
        return place in self._chosen

    def cost(self, place: Place, passage: Passage) -> int | None:
        """The most that the passage would add, in bytes; None when the frame is full."""
        cost = passage.size + len(self.mark) + 4
        if taken := self._entries[_entry((place, passage))]:
            return cost + 3 if taken < self.longest else None
        if len(self._entries) >= self.limit:
            return None
        return cost + size(passage.lead) + (0 if self else size(self.head) + 1)

    def take(self, place: Place, passage: Passage) -> None:
        self._chosen[place] = passage
        self._entries[_entry((place, passage))] += 1

    def lines(self) -> list[str]:
        entries = ([passage for _, passage in entry] for _, entry in groupby(sorted(self._chosen.items()), _entry))
        return [
            *filter(None, [self.head]),
            *(line for entry in _without_leads(list(entries)) for line in self._told(entry)),
        ]

    def _told(self, entry: Sequence[Passage]) -> Iterator[str]:
        lead = entry[0].lead
        items = [_paragraph(list(line)) for _, line in groupby(entry, attrgetter("line"))]
        if not lead:
            yield from (self.mark + item for item in items)
        elif len(items) == 1 or len(lead) + sum(map(len, items)) <= _WIDTH:
            yield f"{self.mark}{lead}: " + "; ".join([*(item.rstrip(".") for item in items[:-1]), items[-1]])
        else:
            yield f"{self.mark}{lead}:"
            yield from (f"{' ' * self.mark.index('-')}  - {item}" for item in items)


def _entry(placed: Placed) -> tuple[int, object]:
    (turn, position), passage = placed
    return turn, passage.lead or (position // TEXTS_APART, passage.block)


def _paragraph(sentences: Sequence[Passage]) -> str:
    texts = [passage.text.rstrip(":：") for passage in sentences]
    return " ".join([*(text if text.rstrip('")').endswith(_STOPS) else f"{text}." for text in texts[:-1]), texts[-1]])


def _without_leads(entries: list[list[Passage]]) -> Iterator[list[Passage]]:
    """A passage is not shown by itself when the next entry starts with the very same words, as its lead."""
    for entry, following in zip(entries, [*entries[1:], []], strict=False):
        lead = following[0].lead if following else ""
        is_lead = lead and entry[-1].text.rstrip(":：.。").endswith(lead) and entry[-1].size - size(lead) < 8
        if kept := entry[:-1] if is_lead else entry:
            yield kept
