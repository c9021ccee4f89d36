"""The index file: passages, and for each term the passages that hold it.

Each `add` writes one *block*: its passages' rows and their terms in reading order. Those terms are also kept in memory
and scanned. Once there are `SEGMENT` of them, the open blocks are sealed: joined into one, with their terms inverted
into one `postings` row per term. So a turn costs a few appended rows, and a query one look-up per term and segment.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recalld.events import Event
from recalld.search.passages import Kind, passages
from recalld.search.query import Hit
from recalld.search.table import ROW, Ints, Rows, Table
from recalld.text.terms import packed
from recalld.text.words import STOP_WORDS

# Raise the number with any change to the schema, to passages or to terms.
VERSION = zlib.crc32(f"1 {sorted(STOP_WORDS)}".encode()) >> 1
SEGMENT = 1 << 19
DAMAGE = (ValueError, IndexError, TypeError)  # What numpy raises for blobs that were changed on disk.

_SETTINGS = """
PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8000000; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;
"""
_SCHEMA = f"""
CREATE TABLE sessions (id INTEGER PRIMARY KEY, name TEXT UNIQUE, mark TEXT, turn INTEGER);
CREATE TABLE passages (id INTEGER PRIMARY KEY, session INTEGER, branch TEXT, text TEXT);
CREATE TABLE files (name TEXT, path TEXT, turn INTEGER, edited INTEGER,
    PRIMARY KEY (name, path, turn, edited)) WITHOUT ROWID;
CREATE INDEX folders ON files (path);
CREATE TABLE blocks (first INTEGER PRIMARY KEY, rows BLOB, terms BLOB);  -- No terms once sealed.
CREATE TABLE postings (key INTEGER PRIMARY KEY, passages BLOB);  -- The key is `first << 32 | term`.
PRAGMA user_version = {VERSION};
"""


class PassageRow(NamedTuple):
    session: str
    branch: str
    text: str


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class IndexFile:
    """Owns the file, and the `table` that mirrors it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spare = Path(f"{path}-new")
        self._spare.unlink(missing_ok=True)
        try:
            self._open()
        except (sqlite3.DatabaseError, *DAMAGE):
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            self._open()

    def _open(self) -> None:
        self._path.touch(0o600)
        self._db = sqlite3.connect(self._path, check_same_thread=False)
        try:
            self._db.executescript(_SETTINGS)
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

    def marks(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, mark FROM sessions"))

    def session_number(self, session: str) -> int | None:
        found = self._db.execute("SELECT id FROM sessions WHERE name = ?", (session,)).fetchone()
        return int(found[0]) if found else None

    def add(self, session: str, events: Sequence[Event], mark: str) -> None:
        try:
            self._add(session, events, mark)
        except BaseException:
            self._load()  # The transaction was rolled back, so what is in memory is ahead of the file.
            raise

    def _add(self, session: str, events: Sequence[Event], mark: str) -> None:
        with self._db:
            self._db.execute("INSERT OR IGNORE INTO sessions (name) VALUES (?)", (session,))
            number, turn = self._db.execute("SELECT id, turn FROM sessions WHERE name = ?", (session,)).fetchone()
            turns = len(self.table.turn_session)
            batch = _Batch(len(self.table))
            for event in events:
                found = passages(event)
                if turn is None or event.opens_turn or event.kind == "note":
                    turn, turns = turns, turns + 1
                    found = found or [(Kind.DROPPED, "")]  # A turn's number is taken only by a passage.
                if event.kind in ("read", "edit") and not self._note_file(event, turn):
                    continue
                for kind, text in found:
                    terms = packed(text)
                    batch.texts.append((batch.first + len(batch.texts), number, event.branch, text))
                    same = checksum(f"{turn} {text}" if kind == Kind.EDIT else text)  # Each edit has its own reason.
                    batch.rows.append((event.at, number, turn, checksum(event.branch), same, len(terms) // 4, kind))
                    batch.terms += terms
                    if len(self._open_terms) + len(batch.terms) >= 4 * SEGMENT:
                        self._write(batch)
                        self._seal()
                        batch = _Batch(len(self.table))
            self._write(batch)
            self._db.execute("UPDATE sessions SET mark = ?, turn = ? WHERE id = ?", (mark, turn, number))

    def _note_file(self, event: Event, turn: int) -> bool:
        """Whether this is the turn's first read, or first edit, of the file."""
        row = (event.text.rpartition("/")[2], event.text, turn, event.kind == "edit")
        return self._db.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", row).rowcount > 0

    def _write(self, batch: "_Batch") -> None:
        if batch.rows:
            rows = np.array(batch.rows, ROW)
            self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", batch.texts)
            self._db.execute("INSERT INTO blocks VALUES (?, ?, ?)", (batch.first, rows.tobytes(), batch.terms))
            self.table.extend(rows)
            self._open_terms += batch.terms
            self._open_ends = None

    def _seal(self) -> None:
        first = self._open_first
        blocks = self._db.execute("SELECT rows FROM blocks WHERE first >= ? ORDER BY first", (first,))
        rows = b"".join(block for (block,) in blocks)
        self._db.execute("DELETE FROM blocks WHERE first >= ?", (first,))
        self._write_segment(first, np.frombuffer(rows, ROW), bytes(self._open_terms))
        self._segments.append(first)
        self._open_first, self._open_terms = len(self.table), bytearray()

    def _write_segment(self, first: int, rows: Rows, terms: bytes) -> None:
        holders = np.repeat(np.arange(first, first + len(rows), dtype=np.int64), rows["length"])
        pairs = np.sort(np.frombuffer(terms, np.uint32).astype(np.uint64) << 32 | holders.astype(np.uint64))
        keys, starts = np.unique((pairs >> 32).astype(np.int64) | first << 32, return_index=True)
        numbers, bounds = pairs.astype(np.int32).tobytes(), (starts * 4).tolist()
        lists = map(numbers.__getitem__, map(slice, bounds, [*bounds[1:], None]))
        self._db.executemany("INSERT INTO postings VALUES (?, ?)", zip(keys.tolist(), lists, strict=False))
        self._db.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, NULL)", (first, rows.tobytes()))

    def drop(self, session: str) -> None:
        """Its passages keep their numbers but become empty. The file is then copied, which leaves no stray bytes."""
        number = self.session_number(session)
        if number is None:
            return
        with self._db:
            self._db.execute("DELETE FROM sessions WHERE id = ?", (number,))
            turns = np.flatnonzero(self.table.turn_session == number).tolist()
            self._db.execute(f"DELETE FROM files WHERE turn IN ({_listed(turns)})")
            for (first,) in self._db.execute("SELECT first FROM blocks").fetchall():
                self._drop_from_block(first, number)
        self._spare.touch(0o600)
        self._db.execute("VACUUM INTO ?", (str(self._spare),))
        self._db.close()
        self._spare.replace(self._path)
        self._open()

    def _drop_from_block(self, first: int, session: int) -> None:
        blob, sealed = self._db.execute("SELECT rows, terms IS NULL FROM blocks WHERE first = ?", (first,)).fetchone()
        rows = np.frombuffer(blob, ROW).copy()
        gone = rows["session"] == session
        if not gone.any():
            return
        span = (first, first + len(rows) - 1)
        for name in ("at", "session", "branch", "text", "length", "kind"):
            rows[name][gone] = 0
        self._db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ? AND session = ?", (*span, session))
        texts = self._db.execute("SELECT text FROM passages WHERE id BETWEEN ? AND ? ORDER BY id", span)
        terms = b"".join(packed(text) for (text,) in texts)
        if sealed:
            self._db.execute("DELETE FROM postings WHERE key >= ? AND key < ?", (first << 32, first + 1 << 32))
            self._write_segment(first, rows, terms)
        else:
            self._db.execute("UPDATE blocks SET rows = ?, terms = ? WHERE first = ?", (rows.tobytes(), terms, first))

    def occurrences(self, term: int) -> Ints:
        """The passages that hold the term, ascending, each as many times as it holds it."""
        keys = _listed(first << 32 | term for first in self._segments)
        found = self._db.execute(f"SELECT passages FROM postings WHERE key IN ({keys}) ORDER BY key")
        sealed = np.frombuffer(b"".join([blob for (blob,) in found]), np.int32)
        places = np.flatnonzero(np.frombuffer(self._open_terms, np.uint32) == term)
        if self._open_ends is None:
            self._open_ends = np.cumsum(self.table.length[self._open_first :], dtype=np.int64)
        return np.concatenate([sealed, self._open_first + np.searchsorted(self._open_ends, places, side="right")])

    def scan(self, numbers: Ints, holding: str = "") -> Iterator[tuple[int, PassageRow]]:
        """Reads passages lazily, in the order given, leaving out those without the text `holding`."""
        for start in range(0, len(numbers), 64):
            some = numbers[start : start + 64].tolist()
            rows = self._db.execute(
                "SELECT passages.id, name, branch, text FROM passages JOIN sessions ON session = sessions.id "
                f"WHERE passages.id IN ({_listed(some)}) AND (:text = '' OR instr(lower(text), lower(:text)))",
                {"text": holding},
            )
            found = {row[0]: PassageRow(*row[1:]) for row in rows}
            yield from ((number, found[number]) for number in some if number in found)

    def hit(self, number: int, passage: PassageRow, score: float) -> Hit:
        at, kind = self.table.at.item(number), Kind(self.table.kind.item(number))
        event = Event("reply", at, session=passage.session)
        return Hit(event.id, passage.session, at, kind.label, passage.branch, passage.text, round(score, 4))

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
    def __init__(self, first: int) -> None:
        self.first = first
        self.texts: list[tuple[int, int, str, str]] = []
        self.rows: list[tuple[int, ...]] = []
        self.terms = bytearray()


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
