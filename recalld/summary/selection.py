"""Fills frames with the passages that tell most for their size."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recalld.summary.frame import Frame, Place
from recalld.summary.page import Page
from recalld.summary.passages import Passage
from recalld.summary.terms import share
from recalld.summary.textrank import textrank

_WORTH_SAYING = 0.03  # Room is left empty rather than spent on less. A plain sentence of the last reply is about 1.
_SEEN_WORDS = 0.87  # The part of its worth that a passage loses when all its words are on the page already.
_SMALLEST = 40  # Bytes.


class Offer(NamedTuple):
    passage: Passage
    weight: float
    frame: Frame
    place: Place


def select(offers: Sequence[Offer], page: Page, room: int) -> None:
    """Takes the best offer again and again, until `room` bytes are spent or nothing is worth saying."""
    if not offers:
        return
    weights = np.array([offer.weight for offer in offers])
    ranks = textrank([offer.passage.vector for offer in offers], weights) * weights.sum()
    sizes = np.array([offer.passage.size + len(offer.passage.lead) // 2 + 20 for offer in offers])
    worth = (ranks / np.sqrt(sizes / 100)).round(9).tolist()
    heap = [(-value, number) for number, value in enumerate(worth) if value >= _WORTH_SAYING]
    heapq.heapify(heap)
    while heap and room > _SMALLEST:
        _, number = heapq.heappop(heap)
        passage, _, frame, place = offers[number]
        cost = frame.cost(place, passage)
        if cost is None or cost > room:
            continue
        value = worth[number] * (1 - _SEEN_WORDS * share(passage.terms, page.said))
        if value < _WORTH_SAYING:
            continue
        if heap and -value > heap[0][0]:
            heapq.heappush(heap, (-value, number))
        elif not page.repeats(passage.terms):
            frame.take(place, passage)
            page.claim(passage.terms)
            room -= cost
