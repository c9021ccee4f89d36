"""Where OpenCode keeps a session: its database, the JSON files of before 1.2, or an exported file."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol
from zlib import crc32

import msgspec
from msgspec import Raw

from recalld.clients.adapter import Unreadable
from recalld.clients.files import find
from recalld.clients.opencode.records import SessionInfo, Stored, Times
from recalld.text.json import decode, part

_SQLITE = b"SQLite format 3\0"
_LOGGED = b"\2"  # In the header: the database has a write-ahead log while it is open.
_EXPORT = re.compile(r'(?:Exporting session: \S+)?\s*(?=\{\s*"info"\s*:)')  # The notice is there after `2>&1`.
_MESSAGES = {  # By the table of sessions.
    "session": "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id",
    "session_v2": "SELECT id FROM session_message WHERE session_id = ? ORDER BY seq",
}
_LOCKED_SECONDS = 0.2


class Store(Protocol):
    def sessions(self, only: str = "") -> list[SessionInfo]:
        """Return its sessions. A store with many returns just the one named by `only`."""

    def index(self, session: str) -> list[str]:
        """Return the ids of a session's messages, in order."""

    def load(self, ids: Sequence[str]) -> list[Stored]:
        """Return these messages of the session that was last indexed."""


class Database:
    """The `Store` for OpenCode's SQLite file. Queries name the session tables alone: the others hold credentials."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._query, connection.text_factory = connection.execute, bytes
        self._query("BEGIN")  # All that is read is of one moment.
        names = {name.decode() for (name,) in self._query("SELECT name FROM sqlite_master WHERE type = 'table'")}
        self._tables = [table for table in _MESSAGES if table in names]
        self._table_of: dict[str, str] = {}
        self._version_2 = False
        if not self._tables:
            raise ValueError("it has no table of sessions")

    def sessions(self, only: str = "") -> list[SessionInfo]:
        """Return the sessions. Version 2 copies those of version 1, so of two with one id the later updated counts."""
        select = " UNION ALL ".join(self._select(table, "id = ?" if only else "id > ?") for table in self._tables)
        found = {}
        for row in self._query(f"{select} ORDER BY time_updated", [only] * len(self._tables)):
            table, _, id, created, directory, parent, permission = row
            info = SessionInfo(os.fsdecode(id), Times(int(created or 0)), os.fsdecode(directory or b""))
            info.parent, info.permission = parent and os.fsdecode(parent), Raw(permission or b"null")
            found[info.id], self._table_of[info.id] = info, table.decode()
        return list(found.values())

    def _select(self, table: str, condition: str) -> str:
        columns = {row[1] for row in self._query(f"PRAGMA table_info({table})")}
        permission = "CAST(permission AS BLOB)" if b"permission" in columns else "NULL"
        fields = f"'{table}', time_updated, id, time_created, directory, parent_id, {permission}"
        return f"SELECT {fields} FROM {table} WHERE {condition}"

    def index(self, session: str) -> list[str]:
        table = self._table_of[session]
        self._version_2 = table == "session_v2"
        return [os.fsdecode(id) for (id,) in self._query(_MESSAGES[table], [session])]

    def load(self, ids: Sequence[str]) -> list[Stored]:
        among = f"IN ({','.join('?' * len(ids))})"
        source = "type FROM session_message" if self._version_2 else "'' FROM message"
        rows = self._query(f"SELECT id, CAST(data AS BLOB), {source} WHERE id {among}", ids)
        found = {id: Stored(data or b"", [], os.fsdecode(kind or b"")) for id, data, kind in rows}
        if not self._version_2:
            select = f"SELECT message_id, time_created, CAST(data AS BLOB) FROM part WHERE message_id {among}"
            for id, created, data in self._query(f"{select} ORDER BY message_id, id", ids):
                message = found[id]
                message.parts.append(data or b"")
                message.written = message.written or int(created or 0)
        return [found[os.fsencode(id)] for id in ids]


class _Exported(msgspec.Struct):
    info: SessionInfo
    messages: list[Raw]


class Export:
    """The output of `opencode export`, or of version 2's `opencode session export`."""

    def __init__(self, data: bytes) -> None:
        self._document = decode(data, _Exported)

    def sessions(self, only: str = "") -> list[SessionInfo]:
        return [self._document.info]

    def index(self, session: str) -> list[str]:
        """Return a checksum of each message's start, where its id or time tells it from one that has replaced it."""
        return [f"{number} {crc32(memoryview(each)[:512])}" for number, each in enumerate(self._document.messages)]

    def load(self, ids: Sequence[str]) -> list[Stored]:
        return [self._split(self._document.messages[int(id.split()[0])]) for id in ids]

    @staticmethod
    def _split(record: Raw) -> Stored:
        """Return a message with its parts. Version 2 exports a message as itself, so it has neither field."""
        return Stored(part(record, Raw, "info") or record, [*(part(record, list[Raw], "parts") or ())])


class Files:
    """`storage/session/PROJECT/SESSION.json`, with `message/SESSION/MESSAGE.json` and `part/MESSAGE/PART.json`."""

    def __init__(self, path: Path) -> None:
        self._path, self._storage = path, path.parents[2]
        self._messages: dict[str, bytes] = {}

    def sessions(self, only: str = "") -> list[SessionInfo]:
        return [decode(self._path.read_bytes(), SessionInfo)]

    def index(self, session: str) -> list[str]:
        files = (self._storage / "message" / self._path.stem).glob("*.json")
        self._messages = {path.stem: path.read_bytes() for path in files}
        return sorted(self._messages, key=lambda id: (self._created(id), id))

    def load(self, ids: Sequence[str]) -> list[Stored]:
        parts = self._storage / "part"
        return [Stored(self._messages[id], [p.read_bytes() for p in sorted((parts / id).glob("*.json"))]) for id in ids]

    def _created(self, id: str) -> int:
        return part(self._messages[id], int, "time", "created") or 0


@contextmanager
def opened(path: Path) -> Iterator[Store]:
    """Open a store for reading only. Whatever goes wrong with it inside the block raises Unreadable."""
    try:
        if not path.is_file():
            raise Unreadable(f"{path} is not a file")
        with path.open("rb") as file:
            head = file.read(256)
        encoding = json.detect_encoding(head)
        if head.startswith(_SQLITE):
            # Without a log nobody has it open, and a reader that takes locks would leave a new log behind.
            at_rest = head[18:19] == _LOGGED and not os.path.exists(log_of(str(path)))
            address = f"{path.absolute().as_uri()}?mode=ro&immutable={'yes' if at_rest else 'no'}"
            connection = sqlite3.connect(address, timeout=_LOCKED_SECONDS, uri=True, isolation_level=None)
            with closing(connection):
                yield Database(connection)
        elif start := _EXPORT.match(head.decode(encoding, "replace")):
            data = path.read_bytes()
            yield Export((data if encoding == "utf-8" else data.decode(encoding, "replace").encode())[start.end() :])
        elif path.match("*/session/*/ses_*.json"):
            yield Files(path)
        else:
            raise Unreadable(f"{path} is not an OpenCode database or export")
    except OSError as error:
        raise Unreadable.because(error) from None
    except (sqlite3.Error, TypeError, ValueError) as error:
        is_locked = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
        remedy = "try again when OpenCode is idle or closed" if is_locked else "check that OpenCode itself can open it"
        raise Unreadable(f"{path} cannot be read as OpenCode's sessions: {error}; {remedy}") from None


def log_of(database: str) -> str:
    return f"{os.path.realpath(database)}-wal"


def stores_in(folder: Path, errors: list[str]) -> list[Path]:
    """Return the stores from the oldest format to the newest. Builds of other channels name their own database."""
    patterns = "storage/session/*/ses_*.json", "opencode-*.db", "opencode.db"
    return [path for pattern in patterns for path in find(folder, pattern, errors)]
