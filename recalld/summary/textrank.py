"""TextRank over TF-IDF cosine similarity, in time and memory linear in the number of words."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

DAMPING = 0.4  # Low, because who said a sentence and when tells more than how central it is.
_ROUNDS = 15  # Leaves an error below DAMPING ** _ROUNDS.


def vector(stems: Iterable[str]) -> bytes:
    """A sentence's (term, count) pairs. Terms are numbered by checksum, so no vocabulary grows with the history."""
    pairs = ((crc32(stem.encode()), count) for stem, count in Counter(stems).items())
    return array("I", [number for pair in pairs for number in pair]).tobytes()


def textrank(vectors: Sequence[bytes], restart: Floats) -> Floats:
    """Each sentence's share of a walk that follows similarity, and starts afresh in proportion to `restart`.

    With unit rows X, the similarities are S = XXᵀ - I, so S·y is X(Xᵀy) - y and S is never built.
    """
    count = len(vectors)
    pairs = np.frombuffer(b"".join(vectors), dtype=np.uint32).reshape(-1, 2)
    rows = np.repeat(np.arange(count), [len(packed) // 8 for packed in vectors])
    _, columns, frequency = np.unique(pairs[:, 0], return_inverse=True, return_counts=True)
    values = pairs[:, 1] * (np.log((1 + count) / (1 + frequency)) + 1)[columns]
    values /= np.sqrt(np.bincount(rows, values**2, count))[rows]

    # A term that only one sentence has links it to nothing.
    shared = frequency[columns] > 1
    rows, columns, values = rows[shared], columns[shared], values[shared]
    itself = np.bincount(rows, values**2, count)

    def similar(y: Floats) -> Floats:
        by_term = np.bincount(columns, values * y[rows])
        return np.bincount(rows, values * by_term[columns], count) - itself * y

    degree = similar(np.ones(count))
    alone = itself == 0
    degree[alone] = np.inf
    restart = restart / restart.sum()
    rank: Floats = restart
    for _ in range(_ROUNDS):
        rank = DAMPING * similar(rank / degree) + (1 - DAMPING + DAMPING * rank[alone].sum()) * restart
    return np.asarray(rank)
