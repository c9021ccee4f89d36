"""A project's derived file: the one SQLite file that holds everything which is computed from the history.

It has the catalog, the hand-off's digests, the overview and the search index. It only grows, and it is never repaired.
When the history changes in any other way than by an append, the file is deleted and built again.

There is one test for staleness. Closing the file marks it with its *source*: the version of this code and the stamp of
`history.md`. The first write after that removes the mark. A file that lacks the right mark is deleted, so one that a
crash has left open is never read, and SQLite needs no journal.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from recall_shim import VERSION
from recall_shim.shared import Stamp, stamp
from recalld.errors import RetryLater
from recalld.handoff.memory import DIGEST_VERSION
from recalld.history.catalog import Catalog
from recalld.search import index_file
from recalld.storage.journal import HISTORY
from recalld.storage.state_dir import ProjectRecord, StateDir, caches_of
from recalld.text import terms

T = TypeVar("T")

NAME = "derived.db"  # In the project's folder of caches.

_FORMAT = 7  # Raise it with any change to what the file holds. Each release also starts a new file.
_CATALOG = "catalog"
_SETTINGS = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
_SCHEMA = f"""
CREATE TABLE mark AS SELECT '' AS source;
CREATE TABLE parts (name TEXT PRIMARY KEY, source TEXT, value BLOB);  -- No source if the part was behind the history.
CREATE TABLE overview (session TEXT PRIMARY KEY, summary BLOB, episodes BLOB);
{index_file.SCHEMA}
"""
_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


def source_of(record: ProjectRecord, history: Stamp | None = None) -> str:
    """Return a value that differs whenever what is derived from the project's history would differ."""
    if history is None:
        history = stamp(f"{record.directory}/{HISTORY}")
    return f"{VERSION} {_FORMAT} {DIGEST_VERSION} {terms.VERSION} {history} {len(record.foreign)}"


class DerivedFile:
    """The derived file of an open project. It connects on first use, and again after `close`.

    With `in_memory`, nothing is written to the disk: that keeps search working while the disk is full.
    """

    def __init__(self, state: StateDir, source: str, *, in_memory: bool) -> None:
        """Keep the file on disk if it is marked with `source`, and otherwise delete it."""
        self._state, self._in_memory = state, in_memory
        self._db: sqlite3.Connection | None = None
        self._mark = ""
        self.is_deleted = False
        self.found_disk_full = False
        if not in_memory and _ask(state.caches.path / NAME, source, lambda _: True):
            self._mark = source
        else:
            state.caches.remove(NAME)

    @property
    def db(self) -> sqlite3.Connection:
        """The connection. Use it inside `reading` or `writing`."""
        if self._db is None:
            self._db = sqlite3.connect(self._address(), isolation_level=None, check_same_thread=False)
            self._db.executescript(_SETTINGS)
            if not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._mark = ""
                self._db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        return self._db

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Give the connection. If the file turns out to be damaged, delete it and raise RetryLater."""
        try:
            yield self.db
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            self.found_disk_full |= getattr(error, "sqlite_errorcode", 0) & 0xFF in _CANNOT_WRITE
            self.delete()
            raise RetryLater(f"{self._state.caches.path / NAME} cannot be built: {error}") from None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Like `reading`, in a transaction. There is no rollback, so any error deletes the file."""
        with self.reading() as db:
            try:
                if self._mark:
                    self._set_mark("")
                    self._flush()
                db.execute("BEGIN")
                yield db
                db.execute("COMMIT")
            except BaseException:
                self.delete()
                raise

    def load(self, part: str, kind: type[T]) -> T | None:
        """Return the value that was saved for a part; None if there is none."""
        if not (self._mark or self._db):  # There is no file, and none need be made yet.
            return None
        with self.reading() as db:
            return saved_value(db, part, kind)

    def is_current(self, part: str, source: str) -> bool:
        with self.reading() as db:
            return part in _current_parts(db, source)

    def save(self, part: str, value: Any, source: str) -> None:
        """Save a part's value. `source` is empty unless the part has taken in the whole history."""
        with self.writing() as db:
            db.execute("REPLACE INTO parts VALUES (?, ?, ?)", (part, source, msgspec.msgpack.encode(value)))

    def close(self, catalog: Catalog, source: str) -> None:
        """Save the catalog, and mark the file as made from `source`. Every part must have been saved."""
        if self._in_memory:
            self.delete()
            return
        if self._mark != source:
            self.save(_CATALOG, catalog, source)
            with self.reading():
                self._flush()
                self._set_mark(source)
        self._disconnect()

    def abandon(self) -> None:
        """Close the file without saving. If it was written to, it is of no use any more."""
        if self._mark:
            self._disconnect()
        else:
            self.delete()

    def delete(self) -> None:
        self._disconnect()
        self.is_deleted, self._mark = True, ""
        self._state.caches.remove(NAME)

    def _address(self) -> str | Path:
        if self._in_memory:
            return ":memory:"
        with self._state.unless_full():
            if not self._state.make(self._state.caches).stamp(NAME):
                (self._state.caches.path / NAME).touch(0o600)
        return self._state.caches.path / NAME

    def _flush(self) -> None:
        """Wait until the disk has all that was written, so that a power cut cannot leave a mark on a partial file."""
        # SQLite flushes the whole file at the end of any write, however small.
        self.db.executescript("PRAGMA synchronous = FULL; PRAGMA user_version = 0; PRAGMA synchronous = OFF;")

    def _set_mark(self, source: str) -> None:
        self.db.execute("UPDATE mark SET source = ?", (source,))
        self._mark = source

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
            self._db = None


def saved_value(db: sqlite3.Connection, part: str, kind: type[T]) -> T | None:
    row = db.execute("SELECT value FROM parts WHERE name = ?", (part,)).fetchone()
    return msgspec.msgpack.decode(row[0], type=kind) if row else None


def saved_catalog(state: StateDir, history: Stamp) -> Catalog | None:
    """Return the catalog of the history with this stamp, if the derived file has it. That saves reading the history."""
    source = source_of(state.record, history)
    return _ask(state.caches.path / NAME, source, lambda db: saved_value(db, _CATALOG, Catalog))


def ask_closed(
    home: Path, record: ProjectRecord, parts: Iterable[str], question: Callable[[sqlite3.Connection], T]
) -> T | None:
    """Answer from a project's derived file without opening the project, and without a write. Any thread may call it.

    Returns None unless the file is closed, and the parts have taken in the whole history.
    """
    source = source_of(record)

    def if_current(db: sqlite3.Connection) -> T | None:
        return question(db) if _current_parts(db, source).issuperset(parts) else None

    return _ask(caches_of(home, record.root).path / NAME, source, if_current)


def _current_parts(db: sqlite3.Connection, source: str) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM parts WHERE source = ?", (source,))}


def _ask(path: Path, source: str, question: Callable[[sqlite3.Connection], T]) -> T | None:
    """Answer from the file if it is marked with `source`. No lock is taken, so a change meanwhile also gives None."""
    if not (before := stamp(path)):
        return None
    address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    with suppress(sqlite3.DatabaseError, *index_file.DAMAGE), closing(sqlite3.connect(address, uri=True)) as db:
        if db.execute("SELECT source FROM mark").fetchone() == (source,):
            answer = question(db)
            return answer if stamp(path) == before else None
    return None
