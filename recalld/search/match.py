"""Scores how well each passage, turn and session matches some terms, by BM25."""

import math
from collections import Counter
from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recalld.search.index_file import IndexFile
from recalld.search.table import Floats, Ints

PASSAGE_BM25 = (0.8, 0.5)  # BM25's k1 and b. In a short text, having a word matters more than repeating it.
LONGER_BM25 = (1.2, 0.75)  # The usual values, for turns and sessions.
SAMPLE = 300  # Fewer passages than this cannot show that a word is common.
_EVERYDAY = 2.0  # The rarity of a word that one passage in seven holds.


class _Counts(NamedTuple):
    """The passages, turns or sessions that hold a term, and how often each does."""

    holders: Ints
    counts: Floats


def _counted(ascending: Ints) -> _Counts:
    """Count the repeats of each number, several times as fast as `np.unique`."""
    changes = np.ones(len(ascending) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=changes[1:-1])
    bounds = changes.nonzero()[0]
    return _Counts(ascending.take(bounds[:-1]), (bounds[1:] - bounds[:-1]).astype(np.float32))


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def _scores(
    terms: Sequence[_Counts], rarities: Sequence[float], lengths: Ints, mean_length: float, k1: float, b: float
) -> Floats:
    """Return BM25 for each of the texts with these lengths, divided by the sum of the rarities."""
    scores, scale = np.zeros(len(lengths), np.float32), (k1 + 1) / sum(rarities)
    for (holders, counts), rarity in zip(terms, rarities, strict=True):
        damping = lengths.take(holders).astype(np.float32) * (k1 * b / mean_length) + k1 * (1 - b)
        np.add.at(scores, holders, rarity * scale * counts / (counts + damping))
    return scores


class Match:
    """The BM25 scores of every passage and turn for a query.

    A score of 1 is that of a text of average length that holds every term once.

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
        self._total_length = max(1, int(table.session_length.sum()))
        among, repeats = max(len(table), SAMPLE), Counter(query)
        chosen = sorted(repeats, key=lambda term: (term in everyday, -repeats[term]))[:most]
        occurrences = [*map(file.occurrences, chosen), *periods]
        by_passage = list(map(_counted, occurrences))
        self._by_turn = [_counted(np.sort(table.turn.take(found), kind="stable")) for found in occurrences]
        rarities = [_rarity(len(holders), among) for holders, _ in by_passage]
        for place, term in enumerate(chosen):
            if term in everyday:
                rarities[place] = min(rarities[place], _EVERYDAY)
        self.passages = _scores(by_passage, rarities, table.length, self._total_length / len(table), *PASSAGE_BM25)
        mean_turn = self._total_length / len(table.turn_length)
        self.turns = _scores(self._by_turn, rarities, table.turn_length, mean_turn, *LONGER_BM25)
        self._shares = {term: rarity / sum(rarities) for term, rarity in zip(chosen, rarities, strict=False)}
        self._absent = {term for term, found in zip(chosen, occurrences, strict=False) if not len(found)}
        self._subject_terms = sum(term not in everyday for term in chosen)  # These terms come first.
        # How much the query says, counted in words so rare that only one passage has them.
        self.specificity = sum(rarities[: self._subject_terms]) / math.log(among)
        self._pairs = {pair for a, b in pairwise(query) if a != b for pair in ((a, b), (b, a))}

    def sessions(self) -> Floats:
        """Score every session. Rarity is counted by sessions here: a term that most hold cannot tell them apart."""
        lengths, by_session = self._table.session_length, []
        for turns, counts in self._by_turn:
            totals = np.bincount(self._table.turn_session.take(turns), counts)
            holders = np.flatnonzero(totals)
            by_session.append(_Counts(holders, totals[holders].astype(np.float32)))
        among = max(1, int(np.count_nonzero(lengths)))
        rarities = [_rarity(len(holders), among) for holders, _ in by_session]
        return _scores(by_session, rarities, lengths, self._total_length / among, *LONGER_BM25)

    def holds_subject(self, turn: int) -> bool:
        """Whether the query has several terms that are not everyday ones, and the turn has them all."""
        return self._subject_terms > 1 and all(turn in turns for turns, _ in self._by_turn[: self._subject_terms])

    def share(self, terms: Sequence[int] | set[int]) -> float:
        """Return how much of the query is among these terms. A rare term counts for more."""
        return sum(self._shares[term] for term in sorted(self._shares.keys() & terms))

    def most_phrased(self) -> float:
        """Return the largest share of the query that `phrased` can find in any passage here."""
        pairs = [pair for pair in self._pairs if self._absent.isdisjoint(pair)]
        return self.share({term for pair in pairs for term in pair})

    def phrased(self, terms: Sequence[int]) -> set[int]:
        """Return the terms that stand next to each other both in the query and here."""
        return {term for pair in self._pairs.intersection(pairwise(terms)) for term in pair}


def best(numbers: Ints, scores: Floats, count: int) -> Ints:
    """Return the positions of the highest scores, best first. Ties go to the highest of `numbers`."""
    places = np.arange(len(scores))
    if len(scores) > count:
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.lexsort((-numbers[places], -scores[places]))[:count]]
