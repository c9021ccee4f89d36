"""The index file: passages, and for each term the passages that hold it.

Each `add` writes one *block*: its passages' rows and their terms in reading order. Those terms are also kept in memory
and scanned. Once there are `SEGMENT` of them, the open blocks are sealed: joined into one, with their terms inverted
into one `postings` row per term. So a turn costs a few appended rows, and a query one look-up per term and segment.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from recalld.events import Event
from recalld.search.passages import Kind, labelled_passages
from recalld.search.purge import purge
from recalld.search.query import Hit
from recalld.search.table import ROW, Ints, Table
from recalld.text.terms import SHARED, Tokenizer
from recalld.text.words import STOP_WORDS

# Raise the number with any change to the schema, to passages or to terms.
VERSION = zlib.crc32(f"2 {sorted(STOP_WORDS)}".encode()) >> 1
SEGMENT = 1 << 19
DAMAGE = (ValueError, IndexError, TypeError)  # What numpy raises for blobs that were changed on disk.

Mode = Literal["update", "build", "read"]
_OPTIONS = {"update": "mode=rw", "build": "mode=rw", "read": "mode=ro&immutable=1"}
_SETTINGS = {
    "update": "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8000000; PRAGMA synchronous = NORMAL;",
    "build": "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;",
    "read": "",
}
_SCHEMA = f"""
CREATE TABLE sessions (id INTEGER PRIMARY KEY, name TEXT UNIQUE, revision TEXT, turn INTEGER);  -- No name once dropped.
CREATE TABLE passages (id INTEGER PRIMARY KEY, session INTEGER, branch TEXT, speaker TEXT, text TEXT);
CREATE TABLE files (name TEXT, path TEXT, turn INTEGER, edited INTEGER,
    PRIMARY KEY (name, path, turn, edited)) WITHOUT ROWID;
CREATE INDEX folders ON files (path);
CREATE TABLE blocks (first INTEGER PRIMARY KEY, rows BLOB, terms BLOB);  -- No terms once sealed.
CREATE TABLE postings (key INTEGER PRIMARY KEY, passages BLOB);  -- The key is `first << 32 | term`.
CREATE TABLE source AS SELECT '' AS stamp;
PRAGMA user_version = {VERSION};
"""


class PassageRow(NamedTuple):
    """A stored passage. Only a message's first has a `speaker`; their texts, joined, are the message."""

    session: str
    branch: str
    speaker: str
    text: str


# An event's time, branch and its checksum, whether it opens a turn, the path that it touched and whether as an edit,
# and its passages as (kind, speaker, text, checksum, terms). Plain tuples pass between processes fastest.
_CutEvent = tuple[int, str, int, bool, tuple[str, bool] | None, list[tuple[int, str, str, int, bytes]]]


class Addition(NamedTuple):
    """The events that a session has gained, cut into passages, and the revision that it has with them."""

    session: str
    events: list[_CutEvent]
    revision: str

    @classmethod
    def of(cls, session: str, events: Iterable[Event], revision: str, tokenizer: Tokenizer = SHARED) -> "Addition":
        return cls(session, [_cut(event, tokenizer) for event in events], revision)


def _cut(event: Event, tokenizer: Tokenizer) -> _CutEvent:
    file = (event.text, event.kind == "edit") if event.kind in ("read", "edit") else None
    found = [
        (int(kind), speaker, text, checksum(text), tokenizer.packed(text))
        for kind, speaker, text in labelled_passages(event)
    ]
    return event.at, event.branch, checksum(event.branch), event.opens_turn or event.kind == "note", file, found


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class IndexFile:
    """Reads and writes the SQLite file, and keeps the in-memory `table` in step with it.

    To "update", a missing, damaged or outdated file is started afresh. To "build", the file must exist and be empty,
    and is of no use after a crash. To "read", no lock is taken: the caller checks that nothing wrote meanwhile.
    """

    def __init__(self, path: Path, mode: Mode = "update") -> None:
        self._path, self._mode = path, mode
        if mode != "update":
            self._open()
            return
        self._spare.unlink(missing_ok=True)
        try:
            self._open()
            self.purge()
        except (sqlite3.DatabaseError, *DAMAGE):
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            self._open()

    @property
    def _spare(self) -> Path:
        return Path(f"{self._path}-new")

    def _open(self) -> None:
        if self._mode == "update":
            self._path.touch(0o600)
        address = f"{self._path.absolute().as_uri()}?{_OPTIONS[self._mode]}"
        self._db = sqlite3.connect(address, uri=True, check_same_thread=False)
        try:
            self._db.executescript(f"PRAGMA page_size = 16384; PRAGMA temp_store = MEMORY; {_SETTINGS[self._mode]}")
            if self._db.execute("PRAGMA user_version").fetchone() != (VERSION,):
                if self._db.execute("SELECT * FROM sqlite_master").fetchone():
                    raise sqlite3.DatabaseError("the index is of another version")
                self._db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
            self._load()
        except BaseException:
            self._db.close()
            raise

    def _load(self) -> None:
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

    def close(self) -> None:
        self._db.close()

    @property
    def stamp(self) -> str:
        """The state of the history that the index matches, as its owner last set it."""
        return str(self._db.execute("SELECT stamp FROM source").fetchone()[0])

    @stamp.setter
    def stamp(self, stamp: str) -> None:
        with self._db:
            self._db.execute("UPDATE source SET stamp = :new WHERE stamp != :new", {"new": stamp})

    def revisions(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, revision FROM sessions WHERE name IS NOT NULL"))

    def session_number(self, session: str) -> int | None:
        found = self._db.execute("SELECT id FROM sessions WHERE name = ?", (session,)).fetchone()
        return int(found[0]) if found else None

    def add(self, additions: Iterable[Addition]) -> None:
        """Add all of them in one transaction."""
        try:
            with self._db:
                batch = _Batch(len(self.table), len(self.table.turn_session))
                for addition in additions:
                    self._add(addition, batch)
                self._write(batch, seal=False)
        except BaseException:
            self._load()  # The transaction was rolled back, so what is in memory is ahead of the file.
            raise

    def _add(self, addition: Addition, batch: "_Batch") -> None:
        self._db.execute("INSERT OR IGNORE INTO sessions (name) VALUES (?)", (addition.session,))
        number, turn = self._db.execute("SELECT id, turn FROM sessions WHERE name = ?", (addition.session,)).fetchone()
        for at, branch, branch_sum, opens_turn, file, found in addition.events:
            if turn is None or opens_turn:
                turn, batch.turns = batch.turns, batch.turns + 1
                found = found or [(Kind.DROPPED, "", "", 0, b"")]  # A turn's number is taken only by a passage.
            if file and not self._note_file(*file, turn):
                continue
            for kind, speaker, text, same, terms in found:
                if file and file[1]:  # Each edit has its own reason.
                    same = checksum(f"{turn} {text}")
                batch.texts.append((batch.first + len(batch.texts), number, branch, speaker, text))
                batch.rows.append((at, number, turn, branch_sum, same, len(terms) // 4, kind))
                batch.terms += terms
            if len(self._open_terms) + len(batch.terms) >= 4 * SEGMENT:
                self._write(batch, seal=True)
        self._db.execute("UPDATE sessions SET revision = ?, turn = ? WHERE id = ?", (addition.revision, turn, number))

    def _note_file(self, path: str, edited: bool, turn: int) -> bool:
        """Record that the turn read or edited the file, and say whether that is new."""
        row = (path.rpartition("/")[2], path, turn, int(edited))
        return self._db.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", row).rowcount > 0

    def _write(self, batch: "_Batch", *, seal: bool) -> None:
        """Write the batch as a block, and empty it."""
        if not batch.rows:
            return
        rows = np.array(batch.rows, ROW)
        self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", batch.texts)
        self._db.execute(
            "INSERT INTO blocks VALUES (?, ?, ?)", (batch.first, rows.tobytes(), None if seal else batch.terms)
        )
        self.table.extend(rows)
        self._open_terms += batch.terms
        self._open_ends = None
        batch.first, batch.texts, batch.rows, batch.terms = len(self.table), [], [], bytearray()
        if seal:
            self._seal()

    def _seal(self) -> None:
        first = self._open_first
        blocks = self._db.execute("SELECT rows FROM blocks WHERE first >= ? ORDER BY first", (first,))
        rows = b"".join(block for (block,) in blocks)
        self._db.execute("DELETE FROM blocks WHERE first >= ?", (first,))
        self._db.execute("INSERT INTO blocks VALUES (?, ?, NULL)", (first, rows))
        # One array, sorted in place: the heap never gives back what a large temporary has taken.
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

    def drop(self, session: str) -> None:
        """Mark the session for `purge`. It can be added again at once."""
        with self._db:
            self._db.execute("UPDATE sessions SET name = NULL, revision = NULL WHERE name = ?", (session,))

    def purge(self) -> None:
        """Remove dropped sessions from the file's bytes, by copying it. After a crash, opening does this again."""
        dropped = [number for (number,) in self._db.execute("SELECT id FROM sessions WHERE name IS NULL")]
        if not dropped:
            return
        with closing(self._db):
            with self._db:
                purge(self._db, dropped)
            self._spare.touch(0o600)
            self._db.execute("VACUUM INTO ?", (str(self._spare),))
        with closing(sqlite3.connect(self._spare)) as copy, copy:
            copy.execute("DELETE FROM sessions WHERE name IS NULL")
        self._spare.replace(self._path)
        self._open()

    def occurrences(self, term: int) -> Ints:
        """The passages that hold the term, ascending, each as many times as it holds it."""
        keys = _listed(first << 32 | term for first in self._segments)
        found = self._db.execute(f"SELECT passages FROM postings WHERE key IN ({keys}) ORDER BY key") if keys else []
        sealed = np.frombuffer(b"".join([blob for (blob,) in found]), np.int32)
        places = np.flatnonzero(np.frombuffer(self._open_terms, np.uint32) == term)
        if self._open_ends is None:
            self._open_ends = np.cumsum(self.table.length[self._open_first :], dtype=np.int64)
        return np.concatenate([sealed, self._open_first + np.searchsorted(self._open_ends, places, side="right")])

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

    def passages_from(self, number: int, count: int) -> list[PassageRow]:
        """Read this passage and those that follow it, as a message's own do."""
        rows = self._db.execute(
            "SELECT name, branch, speaker, text FROM passages JOIN sessions ON session = sessions.id "
            "WHERE passages.id >= ? ORDER BY passages.id LIMIT ?",
            (number, count),
        )
        return list(map(PassageRow._make, rows))

    def hit(self, number: int, passage: PassageRow, score: float) -> Hit:
        at, kind = self.table.at.item(number), Kind(self.table.kind.item(number))
        event = Event("reply", at, session=passage.session)
        return Hit(event.id, passage.session, at, kind.label, passage.branch, passage.text.strip(), round(score, 4))

    def turns_touching(self, path: str, *, edited: bool = False) -> list[int]:
        """Turns that read or edited this path, a path that ends with these components, or a path in this folder."""
        found = self._db.execute(
            "SELECT turn FROM files WHERE name = :name AND substr('/' || path, -length(:tail)) = :tail "
            "AND edited >= :edited "
            "UNION SELECT turn FROM files WHERE path > :path || '/' AND path < :path || '0' AND edited >= :edited",
            {"path": path, "name": path.rpartition("/")[2], "tail": f"/{path}", "edited": edited},
        )
        return [turn for (turn,) in found]


class _Batch:
    """Passages that are not written yet. `first` is the number of the first, and `turns` that of the next new turn."""

    def __init__(self, first: int, turns: int) -> None:
        self.first, self.turns = first, turns
        self.texts: list[tuple[int, int, str, str, str]] = []
        self.rows: list[tuple[int, ...]] = []
        self.terms = bytearray()


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
