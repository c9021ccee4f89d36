"""How well each passage, turn and session matches some terms: BM25 at three scales."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from recalld.search.store import Store
from recalld.search.table import Floats, Ints

_PASSAGE = (0.8, 0.5)  # BM25's k1 and b. In a short text, having a word matters more than repeating it.
_LONGER = (1.2, 0.75)  # The usual values, for turns and sessions.


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def _damping(lengths: Ints, mean: float, k1: float, b: float) -> Floats:
    return lengths.astype(np.float32) * np.float32(k1 * b / mean) + np.float32(k1 * (1 - b))


class Match:
    """Scores are shares: 1 is a text of average length that holds every term once.

    Only the `most` terms that the query repeats most, or has first, are looked up. Each of `periods` counts as one more
    term, held by the passages written in it.
    """

    def __init__(self, store: Store, query: Sequence[int], most: int, periods: Sequence[Ints] = ()) -> None:
        self._table = table = store.table
        total = max(1, int(table.session_length.sum()))
        self._mean_length = total / len(table)
        self._turn_damping = _damping(table.turn_length, total / len(table.turn_length), *_LONGER)
        self._turn_counts: list[Floats] = []
        self.passages: Floats = np.zeros(len(table), np.float32)
        self.turns: Floats = np.zeros(len(table.turn_length), np.float32)
        chosen = [term for term, _ in Counter(query).most_common(most)]
        rarities = [self._add(found) for found in [*map(store.occurrences, chosen), *periods]]
        self.rarity = sum(rarities)
        self.passages *= (_PASSAGE[0] + 1) / self.rarity
        self.turns *= (_LONGER[0] + 1) / self.rarity
        self.shares = {term: rarity / self.rarity for term, rarity in zip(chosen, rarities, strict=False)}
        self._pairs = {pair for a, b in pairwise(query) if a != b for pair in ((a, b), (b, a))}

    def _add(self, occurrences: Ints) -> float:
        table = self._table
        starts = np.flatnonzero(np.concatenate([[True], occurrences[1:] != occurrences[:-1], [True]]))
        starts = starts if len(occurrences) else starts[:1]
        holders = occurrences[starts[:-1]].astype(np.intp)
        counts = (starts[1:] - starts[:-1]).astype(np.float32)
        rarity = _rarity(len(holders), len(table))
        damping = _damping(table.length[holders], self._mean_length, *_PASSAGE)
        self.passages[holders] += rarity * counts / (counts + damping)
        by_turn = np.bincount(table.turn[holders], counts, len(self.turns)).astype(np.float32)
        self.turns += rarity * by_turn / (by_turn + self._turn_damping)
        self._turn_counts.append(by_turn)
        return rarity

    def sessions(self) -> Floats:
        """A term that most sessions hold cannot tell them apart, however few passages hold it."""
        table = self._table
        lengths = table.session_length
        among = max(1, int(np.count_nonzero(lengths)))
        damping = _damping(lengths, max(1, int(lengths.sum())) / among, *_LONGER)
        scores, rarities = np.zeros(len(lengths)), 0.0
        for by_turn in self._turn_counts:
            counts = np.bincount(table.turn_session, by_turn, len(lengths))
            rarity = _rarity(int(np.count_nonzero(counts)), among)
            scores += rarity * counts / (counts + damping)
            rarities += rarity
        return scores * ((_LONGER[0] + 1) / rarities)

    def share(self, terms: Sequence[int] | set[int]) -> float:
        """How much of the query, by rarity, is among these terms."""
        return sum(self.shares[term] for term in sorted(self.shares.keys() & terms))

    def phrased(self, terms: Sequence[int]) -> set[int]:
        """The terms that stand next to each other both in the query and here."""
        return {term for pair in self._pairs.intersection(pairwise(terms)) for term in pair}


def best(numbers: Ints, scores: Floats, count: int) -> Ints:
    """Positions of the highest scores, best first. Ties go to the highest of `numbers`."""
    places = np.arange(len(scores))
    if len(scores) > count:
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.lexsort((-numbers[places], -scores[places]))[:count]]
