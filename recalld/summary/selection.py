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

W = dict(cost=0.5, novelty=1.15, floor=0.0)


class Offer(NamedTuple):
    passage: Passage
    weight: float
    frame: Frame
    place: Place


def select(offers: Sequence[Offer], page: Page, room: int) -> None:
    """Takes the best offer again and again. One is worth less the more of its words the page already has."""
    if not offers:
        return
    weights = np.array([offer.weight for offer in offers])
    ranks = textrank([offer.passage.vector for offer in offers], weights) * weights.sum()
    sizes = np.array([offer.passage.size + len(offer.passage.lead) // 2 + 20 for offer in offers])
    worth = (ranks / (sizes / 100) ** W["cost"]).round(9).tolist()
    heap = [(-value, number) for number, value in enumerate(worth)]
    heapq.heapify(heap)
    while heap and room > 40:
        _, number = heapq.heappop(heap)
        passage, _, frame, place = offers[number]
        cost = frame.cost(place, passage)
        if cost is None or cost > room:
            continue
        value = worth[number] * (1 - share(passage.terms, page.said) / W["novelty"])
        if value < W["floor"]:
            continue
        if heap and -value > heap[0][0]:
            heapq.heappush(heap, (-value, number))
        elif not page.repeats(passage.terms):
            frame.take(place, passage)
            page.claim(passage.terms)
            room -= cost
