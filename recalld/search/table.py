"""Holds in memory, as arrays, what ranking needs to know of every passage, turn and session."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recalld.search.passages import Kind

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Rows = NDArray[np.void]

# One passage as stored. `length` counts its terms; `branch` and `text` are checksums.
# An edit's `text` depends on its turn too, since edits of one file for different reasons are not repeats.
ROW = np.dtype(
    [
        ("at", "i8"),
        ("session", "i4"),
        ("turn", "i4"),
        ("branch", "u4"),
        ("text", "u4"),
        ("length", "u2"),
        ("kind", "u1"),
    ]
)
_REPLY_OR_INPUT = np.array([kind in (Kind.REPLY, Kind.MESSAGE, Kind.HIDDEN) for kind in Kind])


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _grown(values: Ints, size: int) -> Ints:
    """Return the values, padded with zeros to `size`. Spare room is allocated, so that few calls have to copy."""
    if size <= len(values):
        return values
    room = values.base
    if room is None or len(room) < size:
        room = np.zeros(size + size // 4, values.dtype)
        room[: len(values)] = values
    return room[:size]


class Table:
    """The columns that ranking reads. Passages, turns and sessions are each numbered as they are added.

    A column whose name begins with `turn_` or `session_` has a value for each of those; the others, for each passage.
    """

    def __init__(self, expected: int) -> None:
        """Allocate for `expected` passages at once, since growing in steps would leave holes in the heap."""
        room = expected + expected // 4
        self.at: Ints = np.zeros(room, np.int64)[:0]
        self.turn: Ints = np.zeros(room, np.int32)[:0]
        self.branch: Ints = np.zeros(room, np.uint32)[:0]
        self.text: Ints = np.zeros(room, np.uint32)[:0]
        self.length: Ints = np.zeros(room, np.uint16)[:0]
        self.kind: Ints = np.zeros(room, np.uint8)[:0]
        self.turn_session: Ints = np.zeros(0, np.intp)
        self.turn_length: Ints = np.zeros(0, np.int64)
        self.turn_first: Ints = np.zeros(0, np.int64)
        self.turn_last: Ints = np.zeros(0, np.int64)
        self.session_length: Ints = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self.at)

    def extend(self, rows: Rows) -> None:
        """Append passages, and update their turns and sessions."""
        if not len(rows):
            return
        start = len(self)
        for name in ("at", "turn", "branch", "text", "length", "kind"):
            column = _grown(getattr(self, name), start + len(rows))
            column[start:] = rows[name]
            setattr(self, name, column)
        turns, lengths = int(rows["turn"].max()) + 1, rows["length"].astype(np.int64)
        if turns > len(self):
            raise ValueError("more turns than passages")  # Only damage can cause that.
        self.turn_session = _grown(self.turn_session, turns)
        self.turn_session[rows["turn"]] = rows["session"]
        self.turn_length = _grown(self.turn_length, turns)
        np.add.at(self.turn_length, rows["turn"], lengths)
        numbers, known = np.arange(start, len(self)), len(self.turn_first)
        self.turn_first, self.turn_last = _grown(self.turn_first, turns), _grown(self.turn_last, turns)
        self.turn_first[known:] = len(self)
        np.minimum.at(self.turn_first, rows["turn"], numbers)
        np.maximum.at(self.turn_last, rows["turn"], numbers)
        self.session_length = _grown(self.session_length, int(rows["session"].max()) + 1)
        np.add.at(self.session_length, rows["session"], lengths)

    def hide(self, turns: Ints) -> None:
        """Keep the passages of these turns out of every answer."""
        self.kind[self.in_turns(turns)] = Kind.HIDDEN

    def closing(self, passages: Ints) -> NDArray[np.bool_]:
        """Tell which passages are of a reply after which the model waited for input. Such a reply tells an outcome."""
        is_reply: NDArray[np.bool_] = self.kind[passages] == Kind.REPLY
        around = self.in_turns(np.unique(self.turn[passages[is_reply]]))
        around = around[_REPLY_OR_INPUT[self.kind[around]]]
        kinds, turns = self.kind[around], self.turn[around]
        another_reply_follows = np.append((kinds[1:] == Kind.REPLY) & (turns[1:] == turns[:-1]), False)[: len(around)]
        last_passages = around[(kinds == Kind.REPLY) & ~another_reply_follows]
        return is_reply & np.isin(self._message_keys(passages), self._message_keys(last_passages))

    def distinct(self, passages: Ints) -> Ints:
        """Return the positions in `passages` at which a text occurs for the first time."""
        return np.sort(np.unique(self.text[passages], return_index=True)[1])

    def in_turns(self, turns: Ints) -> Ints:
        """Return the passages of these turns, a turn at a time."""
        firsts = self.turn_first[turns]
        sizes = self.turn_last[turns] - firsts + 1
        spanned: Ints = np.arange(sizes.sum()) + np.repeat(firsts - (sizes.cumsum() - sizes), sizes)
        # Passages of a parallel session may lie between a turn's first and last.
        return spanned.compress(self.turn[spanned] == np.repeat(turns, sizes))

    def _message_keys(self, passages: Ints) -> Ints:
        """Return numbers that are equal for the passages of one message, which share their turn and time."""
        return self.at[passages] ^ (self.turn[passages].astype(np.int64) << 42)
