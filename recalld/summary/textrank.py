"""TextRank over TF-IDF cosine similarity, in time and memory linear in the number of words."""

from array import array
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

DAMPING = 0.25  # Low, because who said a sentence and when tells more than how central it is.
_ROUNDS = 10  # Leaves an error below DAMPING ** _ROUNDS.


def vector(stems: Iterable[str]) -> bytes:
    """A sentence's terms. They are numbered by checksum, so no vocabulary grows with the history."""
    return array("I", map(crc32, map(str.encode, stems))).tobytes()


def textrank(vectors: Sequence[bytes], restart: Floats) -> Floats:
    """Each sentence's share of a walk that follows similarity, and starts afresh in proportion to `restart`.

    With unit rows X, the similarities are S = XXᵀ - I, so S·y is X(Xᵀy) - y and S is never built.
    """
    count = len(vectors)
    terms = np.frombuffer(b"".join(vectors), dtype=np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(count), [len(packed) // 4 for packed in vectors])
    pairs, repeats = np.unique(terms * count + owners, return_counts=True)
    terms, rows = np.divmod(pairs, count)
    columns = np.cumsum(np.diff(terms, prepend=terms[:1]) > 0)
    frequency = np.bincount(columns)
    values = repeats * (np.log((1 + count) / (1 + frequency)) + 1)[columns]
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
