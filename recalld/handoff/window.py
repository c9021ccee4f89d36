"""The recent turns that a hand-off draws on, and the features by which their passages are ranked."""

from collections.abc import Sequence
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np

from recalld.handoff.passages import Kind
from recalld.handoff.turns import Turn
from recalld.handoff.vocabulary import Floats, Vocabulary
from recalld.text.blocks import CODE, LOG, shortened

_KINDS = get_args(Kind)
_OWN_FEATURES: WeakKeyDictionary[Turn, Floats] = WeakKeyDictionary()


class Window:
    """The recent turns that may be quoted, with their passages and TF-IDF vectors.

    `turns` are oldest first, and each has a passage. `back` says how many sessions before the last each one is.

    The sessions that are `parallel` back ran beside the last one, so their turns count as nearly as recent.
    Passages are numbered through all turns; those of turn `t` run from `first[t]` to `first[t + 1]`.
    """

    def __init__(
        self, turns: Sequence[Turn], back: Sequence[int], parallel: Sequence[int], vocabulary: Vocabulary
    ) -> None:
        self.turns, self.back = turns, np.array(back)
        self.passages = [passage for turn in turns for passage in turn.passages.items]
        self.sizes = np.concatenate([turn.passages.sizes for turn in turns])
        counts = [len(turn.passages.items) for turn in turns]
        self.first: list[int] = np.cumsum([0, *counts]).tolist()
        self.turn_of = np.repeat(np.arange(len(turns)), counts)
        self.vectors = vocabulary.vectors({turn: turn.passages.terms for turn in turns})
        self._own = np.concatenate([_own_features(turn) for turn in turns])
        ages = np.arange(len(turns))[::-1].copy()
        self.parallel_ends: list[int] = []  # The last turn of each parallel session.
        self._is_parallel = np.isin(self.back, parallel)
        for session in parallel:
            own = np.flatnonzero(self.back == session)
            ages[own] = np.arange(len(own), 0, -1)
            self.parallel_ends += own[-1:].tolist()
        self._age = ages[self.turn_of]
        self._asked = self._own[:, : _KINDS.index("answer") + 1].any(axis=1)
        self._rank = np.log(self.vectors.textrank(1 / (1 + self._age) ** 1.5) * len(self.passages) + 0.01)

    def numbers(self, turn: int) -> range:
        """The numbers of a turn's passages."""
        return range(self.first[turn], self.first[turn + 1])

    def shortened(self, number: int, limit: int) -> str:
        """A passage's text in about `limit` bytes."""
        turn = int(self.turn_of[number])
        known, key = self.turns[turn].passages.shortened, (number - self.first[turn], limit)
        if key not in known:
            known[key] = shortened(self.passages[number].block, limit)
        return known[key]

    def passage_features(self) -> Floats:
        """A row for each passage: what it is, where it stands, and what it shares with the rest."""
        vectors, turn, age = self.vectors, self.turn_of, self._age
        back = np.where(self._is_parallel[turn], 0, self.back[turn])
        last_seen = np.zeros(vectors.width, np.intp)
        np.maximum.at(last_seen, vectors.columns, turn[vectors.rows])
        requests = np.where(self._asked, turn, -1)
        columns = [
            np.log1p(age),
            age == 0,
            age == 1,
            np.log1p(back),
            back == 0,
            np.diff(self.back, prepend=-1).astype(bool)[turn],  # Its turn opens a session.
            np.diff(self.back, append=-1).astype(bool)[turn],  # Its turn closes one.
            np.log1p(np.append(self.sizes[self.first[1:-1]], 0))[turn],  # The length of the next request.
            self._rank,
            vectors.per_passage(
                vectors.squares * (last_seen[vectors.columns] > turn[vectors.rows])
            ),  # Said again later.
            np.log1p(vectors.similarity((age <= 1).astype(np.float64))),
            np.log1p(vectors.similarity(np.where(self._asked, 1.0, 0.0))),
            vectors.shared(requests, turn) * ~self._asked,
            vectors.shared(requests, turn + 1),
            vectors.shared(turn, turn - 1),
        ]
        return np.column_stack([self._own, *columns])


def _own_features(turn: Turn) -> Floats:
    """Return the features of a turn's passages that depend on the turn alone."""
    if turn not in _OWN_FEATURES:
        items, sizes = turn.passages.items, turn.passages.sizes
        rows = [
            (
                *(item.kind == kind for kind in _KINDS),
                item.place == 0,
                item.place == item.of - 1,
                bool(item.block.heading),
                item.block.shape == "list",
                item.block.shape == "table",
                "?" in item.text or "？" in item.text,
                CODE in item.text or LOG in item.text,
                bool(turn.commits),
                bool(turn.reply),
                *(size, item.place, item.of, item.text.count("`"), len(items) - number, sizes[0]),
                *(len(turn.edited), turn.actions),
            )
            for number, (item, size) in enumerate(zip(items, sizes, strict=True))
        ]
        table = _OWN_FEATURES[turn] = np.array(rows, np.float64)
        table[:, -8:] = np.log1p(table[:, -8:])
    return _OWN_FEATURES[turn]
