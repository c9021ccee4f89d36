"""TF-IDF over a project's recent passages, and TextRank over their cosine similarity."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recalld.text.terms import packed

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

DAMPING = 0.7

_BUCKETS = 1 << 16  # Terms are hashed into this many, so the vocabulary holds no words.
_ROUNDS = 5


class TermCounts(NamedTuple):
    """A sparse matrix: text number `rows[i]` holds term `terms[i]`, with the damped frequency `counts[i]`."""

    rows: Indexes
    terms: Indexes
    counts: Floats
    texts: int


def count_terms(texts: Sequence[str]) -> TermCounts:
    found = [packed(text) for text in texts]
    terms = np.frombuffer(b"".join(found), np.uint32) % _BUCKETS
    rows = np.repeat(np.arange(len(texts)), [len(each) // 4 for each in found])
    cells, counts = np.unique(rows * _BUCKETS + terms, return_counts=True)
    return TermCounts(cells // _BUCKETS, cells % _BUCKETS, 1 + np.log(counts), len(texts))


class Vocabulary:
    """Counts how many passages hold each term. Each call counts only the passages added or removed since the last."""

    def __init__(self) -> None:
        self._holding = np.zeros(_BUCKETS, np.int32)
        self._counted: dict[Hashable, TermCounts] = {}

    def vectors(self, groups: Mapping[Hashable, TermCounts]) -> "Vectors":
        """Make these groups of passages the whole vocabulary, and return their TF-IDF vectors in order."""
        for key in self._counted.keys() - groups.keys():
            np.subtract.at(self._holding, self._counted.pop(key).terms, np.int32(1))
        for key in groups.keys() - self._counted.keys():
            self._counted[key] = groups[key]
            np.add.at(self._holding, groups[key].terms, np.int32(1))
        parts = groups.values()
        starts = np.cumsum([0, *(part.texts for part in parts)])
        rows = np.concatenate([part.rows for part in parts]) + np.repeat(starts[:-1], [len(p.rows) for p in parts])
        terms = np.concatenate([part.terms for part in parts])
        rarity = 1 + np.log((1 + starts[-1]) / (1 + self._holding[terms]))
        return Vectors(rows, terms, np.concatenate([part.counts for part in parts]) * rarity, int(starts[-1]))


class Vectors:
    """Unit vectors, one for each passage, as a sparse matrix whose `rows` ascend."""

    def __init__(self, rows: Indexes, terms: Indexes, weights: Floats, count: int) -> None:
        numbers = np.zeros(_BUCKETS, np.intp)
        numbers[terms] = 1
        used = np.flatnonzero(numbers)
        numbers[used] = np.arange(len(used))
        self.rows, self.columns, self.count, self.width = rows, numbers[terms], count, len(used)
        self.starts = np.searchsorted(rows, np.arange(count + 1))
        self.weights = weights / np.sqrt(self.per_passage(weights**2))[rows]
        self.squares = self.weights**2

    def per_passage(self, values: Floats) -> Floats:
        """Sums one value for each term of each passage."""
        return np.bincount(self.rows, values, self.count).astype(np.float64, copy=False)

    def terms_of(self, passage: int) -> slice:
        """Where the passage's terms stand in `columns`, `weights` and `squares`."""
        return slice(self.starts[passage], self.starts[passage + 1])

    def similarity(self, mix: Floats) -> Floats:
        """Each passage's cosine similarities to the others, weighted by `mix` and summed."""
        own = self.weights * mix[self.rows]
        return self.per_passage(self.weights * (np.bincount(self.columns, own, self.width)[self.columns] - own))

    def textrank(self, restart: Floats) -> Floats:
        """Each passage's share of a random walk along similarities, which restarts as `restart` says."""
        restart = restart / restart.sum()
        rank: Floats = restart
        total = self.similarity(np.ones(self.count))
        linked = total > 1e-9
        for _ in range(_ROUNDS):
            walked = self.similarity(np.divide(rank, total, out=np.zeros(self.count), where=linked))
            rank = (1 - DAMPING) * restart + DAMPING * (walked + rank[~linked].sum() * restart)
        return rank
