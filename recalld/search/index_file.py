"""The index's tables in the derived file: the passages, and for each term the passages that hold it.

Each addition is written as one *block*, which has its passages' rows and their terms in reading order. The terms of
such *open* blocks are also kept in memory, where a query scans them. Once there are `SEGMENT` of those terms, the open
blocks are joined into one *segment*, and each term gets a row in `postings` that lists its passages. So adding a turn
writes only a few rows, and a query needs one look-up for each term and segment.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from recalld.events import Event, event_id
from recalld.history.objections import only_declines
from recalld.search.additions import Addition, additions
from recalld.search.passages import Kind, line_start
from recalld.search.query import Hit
from recalld.search.standing import Opening, standing
from recalld.search.table import ROW, Ints, Table

SEGMENT = 1 << 19  # Terms.
DAMAGE = (ValueError, LookupError, TypeError)  # What reading a file that was changed on disk can raise.
_OBJECTION_CHARACTERS = 240
_OPENINGS = msgspec.msgpack.Decoder(list[Opening])

SCHEMA = """
CREATE TABLE sessions (id INTEGER PRIMARY KEY, name TEXT UNIQUE);
CREATE TABLE openings (session INTEGER PRIMARY KEY, packed BLOB);  -- A list with an `Opening` for each turn.
CREATE TABLE marks (turn INTEGER PRIMARY KEY, overruled_by INTEGER);  -- NULL if the turn was undone.
CREATE TABLE passages (id INTEGER PRIMARY KEY, session INTEGER, branch TEXT, speaker TEXT, text TEXT);
CREATE TABLE files (name TEXT, path TEXT, turn INTEGER, edited INTEGER,
    PRIMARY KEY (name, path, turn, edited)) WITHOUT ROWID;
CREATE INDEX folders ON files (path);
CREATE TABLE blocks (first INTEGER PRIMARY KEY, rows BLOB, terms BLOB);  -- A segment has no terms.
CREATE TABLE postings (key INTEGER PRIMARY KEY, passages BLOB);  -- The key is `first << 32 | term`.
"""


class PassageRow(NamedTuple):
    """A stored passage. Only a message's first has a `speaker`; their texts, joined, are the message."""

    session: str
    branch: str
    speaker: str
    text: str


class IndexFile:
    """Reads and writes the index's tables, and keeps the in-memory `table` in step with them.

    The caller owns the connection and its transactions. After an error in `add`, neither is of any use.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        """Read the table and the open blocks' terms into memory."""
        self._db = db
        (size,) = self._db.execute("SELECT total(length(rows)) FROM blocks").fetchone()
        self.table = Table(int(size) // ROW.itemsize)
        self._segments: list[int] = []
        self._open_terms = bytearray()
        self._open_first = 0
        self._open_ends: Ints | None = None  # Where each open passage's terms end.
        open_rows = []
        for first, rows, terms in self._db.execute("SELECT * FROM blocks ORDER BY first"):
            if terms is None:
                self.table.extend(np.frombuffer(rows, ROW))
                self._segments.append(first)
                self._open_first = len(self.table)
            else:
                open_rows.append(rows)
                self._open_terms += terms
        self.table.extend(np.frombuffer(b"".join(open_rows), ROW))
        self.overruled_by: dict[int, int] = {}  # For each turn that the user overruled, the turn that did so.
        self._apply_marks(dict(self._db.execute("SELECT turn, overruled_by FROM marks")))

    def session_number(self, session: str) -> int | None:
        found = self._db.execute("SELECT id FROM sessions WHERE name = ?", (session,)).fetchone()
        return int(found[0]) if found else None

    def add(self, session: str, events: Sequence[Event]) -> None:
        """Take the events appended to a session since the last call."""
        self._db.execute("INSERT OR IGNORE INTO sessions (name) VALUES (?)", (session,))
        [(number,)] = self._db.execute("SELECT id FROM sessions WHERE name = ?", (session,))
        saved = self._db.execute("SELECT packed FROM openings WHERE session = ?", (number,)).fetchone()
        openings = _OPENINGS.decode(saved[0]) if saved else []
        known = len(openings)
        for addition in additions(events, self._edited_in(openings[-1].turn) if openings else None):
            next_turn = len(self.table.turn_session)
            self._write(addition, number, openings[-1].turn if openings else -1)
            openings += (Opening.of(turn, event) for turn, event in enumerate(addition.openers, next_turn))
        if len(openings) > known:
            self._db.execute("REPLACE INTO openings VALUES (?, ?)", (number, msgspec.msgpack.encode(openings)))
            self._mark_turns(openings)

    def _edited_in(self, turn: int) -> set[str]:
        numbers = self.table.in_turns(np.array([turn]))
        return {edit.text for _, edit in self.scan(numbers[self.table.kind[numbers] == Kind.EDIT])}

    def _mark_turns(self, openings: Sequence[Opening]) -> None:
        """Record which of the session's turns were undone, and which were overruled by the next."""
        stand = standing(openings)
        marks: dict[int, int | None] = dict.fromkeys({each.turn for each in openings} - {each.turn for each in stand})
        for earlier, later in pairwise(stand):
            if later.may_object and not only_declines(self._first_words(later.turn), self._last_words(earlier.turn)):
                marks[earlier.turn] = later.turn
        if marks:  # An objection can only be taken back by a rewind, which is a mark too.
            for opening in openings:
                if self.overruled_by.pop(opening.turn, None):
                    self._db.execute("DELETE FROM marks WHERE turn = ?", (opening.turn,))
            self._db.executemany("REPLACE INTO marks VALUES (?, ?)", marks.items())
            self._apply_marks(marks)

    def _apply_marks(self, marks: Mapping[int, int | None]) -> None:
        self.overruled_by |= {turn: later for turn, later in marks.items() if later is not None}
        if undone := [turn for turn, later in marks.items() if later is None]:
            self.table.hide(np.array(undone))

    def _first_words(self, turn: int) -> str:
        [(_, passage)] = self.scan(self.table.turn_first[turn : turn + 1])
        return passage.text

    def _last_words(self, turn: int) -> str:
        numbers = self.table.in_turns(np.array([turn]))
        replies = numbers[self.table.kind[numbers] == Kind.REPLY]
        return "".join(passage.text for _, passage in self.scan(replies[-1:]))

    def _write(self, addition: Addition, session: int, latest_turn: int) -> None:
        """Write the addition as a block. It continues the session's `latest_turn`."""
        rows, first, next_turn = addition.rows, len(self.table), len(self.table.turn_session)
        turns = [latest_turn, *range(next_turn, next_turn + len(addition.openers))]
        files = [(path.rpartition("/")[2], path, turns[turn], edited) for path, turn, edited in addition.files]
        self._db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", files)
        if len(rows):
            rows["session"], rows["turn"] = session, np.take(turns, rows["turn"])
            rows["text"] ^= np.where(rows["kind"] == Kind.EDIT, rows["turn"], 0).astype(np.uint32)  # See `ROW`.
            texts = [(number, session, *text) for number, text in enumerate(addition.texts, first)]
            self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", texts)
            self._db.execute("INSERT INTO blocks VALUES (?, ?, ?)", (first, rows.tobytes(), addition.terms))
            self.table.extend(rows)
            self._open_terms += addition.terms
            self._open_ends = None
        if len(self._open_terms) // 4 >= SEGMENT:
            self._make_segment()

    def _make_segment(self) -> None:
        """Join the open blocks into a segment, and write its postings."""
        first = self._open_first
        blocks = self._db.execute("SELECT rows FROM blocks WHERE first >= ? ORDER BY first", (first,))
        rows = b"".join(block for (block,) in blocks)
        self._db.execute("DELETE FROM blocks WHERE first >= ?", (first,))
        self._db.execute("INSERT INTO blocks VALUES (?, ?, NULL)", (first, rows))
        # Sorting (passage, term) pairs as 64-bit numbers groups the passages by term. It is done in place, because the
        # heap never gives back what a large temporary array has taken.
        pairs = np.empty((len(self._open_terms) // 4, 2), "<u4")
        holders, terms = pairs.T
        holders[:] = np.repeat(np.arange(first, len(self.table), dtype=np.uint32), self.table.length[first:])
        terms[:] = np.frombuffer(self._open_terms, np.uint32)
        pairs.view("<u8").ravel().sort()
        starts = np.flatnonzero(np.append(True, terms[1:] != terms[:-1]))
        numbers, bounds = bytearray(holders.astype(np.int32)), (starts * 4).tolist()  # A bytearray is bound fastest.
        lists = map(numbers.__getitem__, map(slice, bounds, [*bounds[1:], None]))
        keys = (terms[starts].astype(np.int64) | first << 32).tolist()
        self._db.executemany("INSERT INTO postings VALUES (?, ?)", zip(keys, lists, strict=False))
        self._segments.append(first)
        self._open_first, self._open_terms = len(self.table), bytearray()

    def occurrences(self, term: int) -> Ints:
        """Return the passages that hold the term, ascending, each as many times as it holds it."""
        keys = _listed(first << 32 | term for first in self._segments)
        found = self._db.execute(f"SELECT passages FROM postings WHERE key IN ({keys}) ORDER BY key") if keys else []
        in_segments = np.frombuffer(b"".join([blob for (blob,) in found]), np.int32)
        places = np.flatnonzero(np.frombuffer(self._open_terms, np.uint32) == term)
        if self._open_ends is None:
            self._open_ends = np.cumsum(self.table.length[self._open_first :], dtype=np.int64)
        return np.concatenate([in_segments, self._open_first + np.searchsorted(self._open_ends, places, side="right")])

    def scan(self, numbers: Ints, holding: str = "") -> Iterator[tuple[int, PassageRow]]:
        """Read passages lazily, in the order given, leaving out those without the text `holding`."""
        for start in range(0, len(numbers), 64):
            some = numbers[start : start + 64].tolist()
            rows = self._db.execute(
                "SELECT passages.id, name, branch, speaker, text FROM passages JOIN sessions ON session = sessions.id "
                f"WHERE passages.id IN ({_listed(some)}) AND (:text = '' OR instr(lower(text), lower(:text)))",
                {"text": holding},
            )
            found = {row[0]: PassageRow(*row[1:]) for row in rows}
            yield from ((number, found[number]) for number in some if number in found)

    def is_overruled(self, number: int) -> bool:
        """Whether the passage is of a plan, an edit or a closing reply in a turn that the user overruled."""
        if self.table.turn.item(number) not in self.overruled_by:
            return False
        return self.table.kind.item(number) in (Kind.PLAN, Kind.EDIT) or self.table.closing(np.array([number])).item()

    def hit(self, number: int, passage: PassageRow, score: float) -> Hit:
        at, kind = self.table.at.item(number), Kind(self.table.kind.item(number))
        objection = (
            self._first_words(self.overruled_by[self.table.turn.item(number)]) if self.is_overruled(number) else ""
        )
        return Hit(
            event_id(passage.session, at),
            passage.session,
            at,
            kind.label,
            passage.branch,
            passage.text.strip(),
            round(score, 4),
            line_start(objection, _OBJECTION_CHARACTERS),
        )

    def turns_touching(self, path: str, *, edited: bool = False) -> list[int]:
        """Return the turns that read or edited a path. `path` may be all of it, its last components or its folder."""
        found = self._db.execute(
            "SELECT turn FROM files WHERE name = :name AND substr('/' || path, -length(:tail)) = :tail "
            "AND edited >= :edited "
            "UNION SELECT turn FROM files WHERE path > :path || '/' AND path < :path || '0' AND edited >= :edited",
            {"path": path, "name": path.rpartition("/")[2], "tail": f"/{path}", "edited": edited},
        )
        return [turn for (turn,) in found]


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
