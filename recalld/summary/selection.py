"""Fills frames with the passages that tell most for their size."""

import heapq
from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import astuple

from recalld.summary.frame import Frame, Place
from recalld.summary.page import Page
from recalld.summary.passages import Passage
from recalld.summary.terms import share
from recalld.summary.text import size
from recalld.summary.textrank import textrank

WORTH_SAYING = 0.05  # Room is left empty rather than spent on less. A plain sentence of the last reply is about 1.
_SEEN_WORDS = 0.72  # The part of its worth that a passage loses when all its words are on the page already.
_WORDY = 3000  # Bytes taken from one turn that halve the worth of the rest of it.
_SMALLEST = 60  # Bytes.
_NEARLY_FULL = 400


class Offer(msgspec.Struct, gc=False):
    passage: Passage
    weight: float
    frame: Frame
    place: Place
    context: Sequence[tuple[int, Passage]] = ()  # What it must not be shown without, by position in the same turn.


def write_best(offers: Sequence[Offer], frames: Sequence[Frame], page: Page) -> None:
    """Takes the best offer again and again, until the page is full or nothing is worth saying."""
    heap = [(-worth, number, worth) for number, worth in enumerate(_worth(offers)) if worth >= WORTH_SAYING]
    heapq.heapify(heap)
    room = _room(frames, page)
    measured = False
    taken: Counter[int] = Counter()
    while heap and room > _SMALLEST:
        _, number, worth = heapq.heappop(heap)
        passage, _, frame, place, context = astuple(offers[number])
        cost = frame.cost(place, passage) if passage.size < room else None
        if cost is None or cost > room or place in frame:
            continue
        value = worth * (1 - _SEEN_WORDS * share(passage.terms, page.said)) / (1 + taken[place[0]] / _WORDY)
        if value < WORTH_SAYING:
            continue
        if heap and -value > heap[0][0]:
            heapq.heappush(heap, (-value, number, worth))
            continue
        missing = [((place[0], position), before) for position, before in context if (place[0], position) not in frame]
        cost += sum(before.size + len(before.lead) + 8 for _, before in missing)
        if cost > room or page.repeats(passage.terms):
            continue
        if any(page.repeats(before.terms) for _, before in missing):
            if passage.leans or "pointer" in passage.cues:
                continue
            missing = []
        for where, chosen in (*missing, (place, passage)):
            frame.take(where, chosen)
            page.claim(chosen.terms)
        room -= cost
        taken[place[0]] += cost
        if room < _NEARLY_FULL and not measured:  # Costs err on the safe side, and that adds up.
            room, measured = _room(frames, page), True
    for frame in filter(None, frames):
        for line in frame.lines():
            page.add(frame.section, line)


def _room(frames: Sequence[Frame], page: Page) -> int:
    headings = sum(page.opening_cost(section) for section in {frame.section for frame in frames})
    return page.room - headings - sum(size(line) + 1 for frame in filter(None, frames) for line in frame.lines())


def _worth(offers: Sequence[Offer]) -> list[float]:
    """Rounded, so that ties fall the same way on every machine."""
    if not offers:
        return []
    weights = np.array([offer.weight for offer in offers])
    ranks = textrank([offer.passage.vector for offer in offers], weights) * weights.sum()
    sizes = np.array([_size(offer) for offer in offers])
    return list((ranks / np.sqrt(sizes / 100)).round(9).tolist())


def _size(offer: Offer) -> int:
    """A lead or a context may come to be shared, so it counts half."""
    shared = len(offer.passage.lead) + (sum(before.size for _, before in offer.context) if offer.context else 0)
    return offer.passage.size + shared // 2 + 20
