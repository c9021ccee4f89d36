"""A place on the page that ranked passages compete for, and how they read there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from recalld.summary.page import Section
from recalld.summary.passages import Passage
from recalld.summary.text import size

_STOPS = (".", "!", "?", "。", "？", "！", "؟", "…")
_COLONS = (":", "：")

Place = tuple[int, int]  # Orders passages as they were said: minus the turn's age, then the position in the turn.


@dataclass(eq=False)
class Frame:
    """Passages follow `head` on its line, or as a list. An optional frame is left out while it has none."""

    section: Section
    head: str = ""
    as_list: bool = False
    optional: bool = True
    limit: int = 1000  # Sentences; the items of a list count as one.
    _chosen: dict[Place, Passage] = field(default_factory=dict)
    _sentences: set[tuple[int, str]] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self._chosen) or not self.optional

    def cost(self, place: Place, passage: Passage) -> int | None:
        """The most that the passage would add, in bytes; None when the frame is full."""
        if _sentence(place, passage) in self._sentences:
            return passage.size + 2
        if len(self._sentences) >= self.limit:
            return None
        return passage.size + size(passage.lead) + 6 + (0 if self else size(self.head) + 4)

    def take(self, place: Place, passage: Passage) -> None:
        self._chosen[place] = passage
        self._sentences.add(_sentence(place, passage))

    def lines(self) -> list[str]:
        told = list(_told([self._chosen[place] for place in sorted(self._chosen)]))
        if self.as_list:
            return [*filter(None, [self.head]), *(f"- {line}" for line in told)]
        prose = " ".join(line if line.rstrip('")').endswith(_STOPS) else f"{line}." for line in told)
        return [f"{self.head} {prose}" if self.head.endswith(":") else " → ".join(filter(None, [self.head, prose]))]


def _sentence(place: Place, passage: Passage) -> tuple[int, str]:
    return place[0], passage.lead if passage.lead and passage.shape != "prose" else passage.text


def _told(found: Sequence[Passage]) -> Iterator[str]:
    """One line for each run of passages that belong together."""
    line, previous = "", None
    for passage in found:
        text = passage.text.rstrip("".join(_COLONS))
        if previous and passage.lead and passage.lead == previous.lead:
            line += f" {text}" if line.endswith(_STOPS) else f"; {text}"
        elif previous and passage.lead and _stands_over(previous, passage):
            line += f" {text}" if line.endswith(_STOPS) else f": {text}"
        else:
            yield from filter(None, [line])
            line = f"{passage.lead}: {text}" if passage.lead else text
        previous = passage
    yield from filter(None, [line])


def _stands_over(passage: Passage, item: Passage) -> bool:
    return item.block - passage.block in (0, 1) and item.lead.strip("`…")[-16:] in passage.text
