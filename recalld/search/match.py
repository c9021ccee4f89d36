"""How well each passage, turn and session matches some terms: BM25 at three scales."""

import math
from collections import Counter
from collections.abc import Sequence, Set
from itertools import pairwise

import numpy as np

from recalld.search.index_file import IndexFile
from recalld.search.table import Floats, Ints

PASSAGE_BM25 = (0.8, 0.5)  # BM25's k1 and b. In a short text, having a word matters more than repeating it.
LONGER_BM25 = (1.2, 0.75)  # The usual values, for turns and sessions.
SAMPLE = 300  # Fewer passages than this cannot show that a word is common.
_EVERYDAY = 2.0  # The rarity of a word that one passage in seven holds.


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def _damping(lengths: Ints, mean: float, k1: float, b: float) -> Floats:
    return lengths.astype(np.float32) * np.float32(k1 * b / mean) + np.float32(k1 * (1 - b))


class Match:
    """The BM25 scores of every passage and turn for a query.

    Scores are shares: 1 is a text of average length that holds every term once.

    Only the `most` terms that the query repeats most, or has first, are looked up. Each of `periods` counts as one more
    term, held by the passages written in it. The `everyday` terms count as common whatever the history says.
    """

    def __init__(
        self,
        file: IndexFile,
        query: Sequence[int],
        most: int,
        periods: Sequence[Ints] = (),
        everyday: Set[int] = frozenset(),
    ) -> None:
        self._table = table = file.table
        total = max(1, int(table.session_length.sum()))
        self._mean_length = total / len(table)
        self._turn_damping = _damping(table.turn_length, total / len(table.turn_length), *LONGER_BM25)
        self._turn_counts: list[tuple[Ints, Floats]] = []
        self.passages: Floats = np.zeros(len(table), np.float32)
        self.turns: Floats = np.zeros(len(table.turn_length), np.float32)
        self._among = max(len(table), SAMPLE)
        counts = Counter(query)
        chosen = sorted(counts, key=lambda term: (term in everyday, -counts[term]))[:most]
        rarities = {term: self._add(file.occurrences(term), term in everyday) for term in chosen}
        whole = sum(rarities.values()) + sum(self._add(passages, False) for passages in periods)
        self.passages *= (PASSAGE_BM25[0] + 1) / whole
        self.turns *= (LONGER_BM25[0] + 1) / whole
        self._shares = {term: rarity / whole for term, rarity in rarities.items()}
        self._subject = sum(term not in everyday for term in chosen)  # These terms come first.
        # How many words found nowhere else would say as much as the query does.
        self.specificity = sum(rarities[term] for term in chosen if term not in everyday) / math.log(self._among)
        self._pairs = {pair for a, b in pairwise(query) if a != b for pair in ((a, b), (b, a))}

    def _add(self, occurrences: Ints, everyday: bool) -> float:
        table = self._table
        bounds = np.ones(len(occurrences) + 1, bool)
        np.not_equal(occurrences[1:], occurrences[:-1], out=bounds[1:-1])
        starts = np.flatnonzero(bounds)
        holders, counts = occurrences.take(starts[:-1]), (starts[1:] - starts[:-1]).astype(np.float32)
        rarity = min(_rarity(len(holders), self._among), _EVERYDAY if everyday else math.inf)
        damping = _damping(table.length.take(holders), self._mean_length, *PASSAGE_BM25)
        np.add.at(self.passages, holders, rarity * counts / (counts + damping))
        by_turn = np.bincount(table.turn.take(occurrences), minlength=len(self.turns))
        turns = np.flatnonzero(by_turn > 0)
        counts = by_turn.take(turns).astype(np.float32)
        np.add.at(self.turns, turns, rarity * counts / (counts + self._turn_damping.take(turns)))
        self._turn_counts.append((turns.astype(np.int32), counts))
        return rarity

    def sessions(self) -> Floats:
        """Score every session. Rarity is counted by sessions here: a term that most hold cannot tell them apart."""
        table = self._table
        lengths = table.session_length
        among = max(1, int(np.count_nonzero(lengths)))
        damping = _damping(lengths, max(1, int(lengths.sum())) / among, *LONGER_BM25)
        scores, rarities = np.zeros(len(lengths)), 0.0
        for turns, by_turn in self._turn_counts:
            counts = np.bincount(table.turn_session.take(turns), by_turn, len(lengths))
            rarity = _rarity(int(np.count_nonzero(counts)), among)
            scores += rarity * counts / (counts + damping)
            rarities += rarity
        return scores * ((LONGER_BM25[0] + 1) / rarities)

    def holds_subject(self, turn: int) -> bool:
        """Whether the query has several terms that are not everyday ones, and the turn has them all."""
        return self._subject > 1 and all(turn in turns for turns, _ in self._turn_counts[: self._subject])

    def share(self, terms: Sequence[int] | set[int]) -> float:
        """How much of the query, by rarity, is among these terms."""
        return sum(self._shares[term] for term in sorted(self._shares.keys() & terms))

    def phrased(self, terms: Sequence[int]) -> set[int]:
        """The terms that stand next to each other both in the query and here."""
        return {term for pair in self._pairs.intersection(pairwise(terms)) for term in pair}


def best(numbers: Ints, scores: Floats, count: int) -> Ints:
    """Positions of the highest scores, best first. Ties go to the highest of `numbers`."""
    places = np.arange(len(scores))
    if len(scores) > count:
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.lexsort((-numbers[places], -scores[places]))[:count]]
