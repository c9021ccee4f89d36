"""The recent turns that a hand-off draws on, and the features by which their passages are ranked."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from recalld.clock import HOUR
from recalld.handoff.passages import PassageKind
from recalld.handoff.turns import StudiedTurn, once_for_each_turn
from recalld.handoff.vocabulary import Floats, Vocabulary
from recalld.history.objections import may_object
from recalld.text.blocks import shortened

_KINDS = get_args(PassageKind)


class Window:
    """The recent turns that may be quoted, with their passages and TF-IDF vectors.

    `turns` are oldest first, and each has a passage. `back` says how many sessions before the last each one is.

    The sessions that are `parallel` back ran beside the last one, so their turns count as nearly as recent.
    Passages are numbered through all turns; those of turn `t` run from `first[t]` to `first[t + 1]`.
    """

    def __init__(
        self, turns: Sequence[StudiedTurn], back: Sequence[int], parallel: Sequence[int], vocabulary: Vocabulary
    ) -> None:
        self.turns, self.back = turns, np.array(back)
        self.passages = [passage for turn in turns for passage in turn.passages.items]
        self.sizes = np.concatenate([turn.passages.sizes for turn in turns])
        counts = [len(turn.passages.items) for turn in turns]
        self.first: list[int] = np.cumsum([0, *counts]).tolist()
        self.turn_of = np.repeat(np.arange(len(turns)), counts)
        self.vectors = vocabulary.vectors({turn: turn.passages.terms for turn in turns})
        self._own = np.concatenate([_own_features(turn) for turn in turns])
        self._age = np.arange(len(turns))[::-1].copy()
        self.parallel_ends: list[int] = []  # The last turn of each parallel session.
        self._is_parallel = np.zeros(len(turns), np.bool_)
        for session in parallel:
            own = np.flatnonzero(self.back == session)
            self._age[own], self._is_parallel[own] = np.arange(len(own), 0, -1), True
            self.parallel_ends += own[-1:].tolist()

    def numbers(self, turn: int, *kinds: PassageKind) -> list[int]:
        """The numbers of a turn's passages: those of these kinds, or else all."""
        numbers = range(self.first[turn], self.first[turn + 1])
        return [number for number in numbers if not kinds or self.passages[number].kind in kinds]

    def goes_on(self, turn: int) -> bool:
        """Whether this turn and the next are in the window, and in one session."""
        return 0 <= turn < len(self.turns) - 1 and bool(self.back[turn] == self.back[turn + 1])

    def is_objected_to(self, turn: int) -> bool:
        """Whether the next request opens by rejecting what this turn did or proposed."""
        return self.goes_on(turn) and may_object(self.turns[turn + 1].events[0])

    def shortened(self, number: int, limit: int) -> str:
        """A passage's text in about `limit` bytes."""
        turn = int(self.turn_of[number])
        known, key = self.turns[turn].passages.shortened, (number - self.first[turn], limit)
        if key not in known:
            known[key] = shortened(self.passages[number].block, limit)
        return known[key]

    def passage_features(self) -> Floats:
        """A row for each passage: what it is, what has happened since, and what it shares with the rest."""
        vectors, turn, turns = self.vectors, self.turn_of, self.turns
        back = np.where(self._is_parallel, 0, self.back)
        commits = np.cumsum([bool(one.commits) for one in turns])
        by_turn = [
            np.log1p(self._age),
            self._age == 0,
            self._age == 1,
            np.log1p(back),
            back == 0,
            np.diff(self.back, prepend=-1) != 0,  # It opens a session.
            np.log1p(np.searchsorted(-self.back, -self.back, "right") - 1 - np.arange(len(turns))),  # Turns to its end.
            np.log1p(commits[-1] - commits),
            np.log1p([max(turns[-1].end - one.end, 0) / HOUR for one in turns]),
            np.log1p(np.append(self.sizes[self.first[1:-1]], 0)),  # The length of the next request.
        ]
        last_seen = np.zeros(vectors.width, np.intp)
        np.maximum.at(last_seen, vectors.columns, turn[vectors.rows])
        asked = self._own[:, : _KINDS.index("answer") + 1].sum(axis=1)
        is_said_again = last_seen[vectors.columns] > turn[vectors.rows]
        by_passage = [
            np.log(vectors.textrank(1 / (1 + self._age[turn]) ** 1.5) * len(self.passages) + 0.01),
            vectors.per_passage(np.where(is_said_again, vectors.squares, 0)),
            np.log1p(vectors.similarity(asked)),
            np.log1p(vectors.similarity(np.where(self._age[turn] <= 1, 1.0, 0.0))),
            np.diff(vectors.starts) / (self.sizes + 10),
        ]
        return np.column_stack([self._own, np.column_stack(by_turn)[turn], *by_passage])


@once_for_each_turn
def _own_features(turn: StudiedTurn) -> Floats:
    """Return the features of a turn's passages that depend on the turn alone: what is true of each, then counts."""
    items, sizes = turn.passages.items, turn.passages.sizes
    flags = [
        (
            *(item.kind == kind for kind in _KINDS),
            item.place == 0,
            item.place == item.blocks - 1,
            item.block.shape == "list",
            "?" in item.text or "？" in item.text,
            bool(turn.commits),
            bool(turn.reply),
            turn.is_users,
            item.block.shape == "table",
            item.only_introduces,
        )
        for item in items
    ]
    of_turn = sizes[0], len(turn.edited), turn.actions
    counts = [
        (sizes[number], item.place, item.blocks, item.text.count("`"), len(items) - number, *of_turn)
        for number, item in enumerate(items)
    ]
    return np.hstack([np.array(flags, np.float64), np.log1p(np.array(counts, np.float64))])
