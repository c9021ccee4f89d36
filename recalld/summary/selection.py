"""Fills frames with the passages that tell most for their size."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recalld.summary.frame import Frame, Place
from recalld.summary.page import Page
from recalld.summary.passages import Passage
from recalld.summary.terms import share
from recalld.summary.text import size
from recalld.summary.textrank import textrank

_WORTH_SAYING = 0.02  # Room is left empty rather than spent on less. A plain sentence of the last reply is about 1.
_SEEN_WORDS = 0.87  # The part of its worth that a passage loses when all its words are on the page already.
_WORDY = 4000  # Bytes taken from one turn that halve the worth of the rest of it.
_SMALLEST = 40  # Bytes.
_NEARLY_FULL = 400


class Offer(NamedTuple):
    passage: Passage
    weight: float
    frame: Frame
    place: Place


def write_best(offers: Sequence[Offer], frames: Sequence[Frame], page: Page) -> None:
    """Takes the best offer again and again, until the page is full or nothing is worth saying."""
    heap = [(-worth, number, worth) for number, worth in enumerate(_worth(offers)) if worth >= _WORTH_SAYING]
    heapq.heapify(heap)
    room = _room(frames, page)
    measured = False
    taken: Counter[int] = Counter()
    while heap and room > _SMALLEST:
        _, number, worth = heapq.heappop(heap)
        passage, _, frame, place = offers[number]
        cost = frame.cost(place, passage)
        if cost is None or cost > room:
            continue
        value = worth * (1 - _SEEN_WORDS * share(passage.terms, page.said)) / (1 + taken[place[0]] / _WORDY)
        if value < _WORTH_SAYING:
            continue
        if heap and -value > heap[0][0]:
            heapq.heappush(heap, (-value, number, worth))
        elif not page.repeats(passage.terms):
            frame.take(place, passage)
            page.claim(passage.terms)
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
    sizes = np.array([offer.passage.size + len(offer.passage.lead) // 2 + 20 for offer in offers])
    return list((ranks / np.sqrt(sizes / 100)).round(9).tolist())
