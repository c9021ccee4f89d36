"""Deletes the passages, terms and files of dropped sessions from an index file's tables."""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from recalld.search.table import ROW


def purge(db: sqlite3.Connection, sessions: list[int]) -> None:
    """Empty the sessions' passages, which keep their numbers and turns. The caller commits, then copies the file."""
    turns: set[int] = set()
    for (first,) in db.execute("SELECT first FROM blocks").fetchall():
        blob, terms = db.execute("SELECT rows, terms FROM blocks WHERE first = ?", (first,)).fetchone()
        rows = np.frombuffer(blob, ROW).copy()
        gone = np.isin(rows["session"], sessions)
        if not gone.any():
            continue
        if terms is None:
            _purge_postings(db, first, gone)
        else:
            terms = np.frombuffer(terms, np.uint32)[np.repeat(~gone, rows["length"])].tobytes()
        turns.update(rows["turn"][gone].tolist())
        for name in ("at", "session", "branch", "text", "length", "kind"):
            rows[name][gone] = 0
        db.execute("UPDATE blocks SET rows = ?, terms = ? WHERE first = ?", (rows.tobytes(), terms, first))
        db.executemany("DELETE FROM passages WHERE id = ?", zip((first + np.flatnonzero(gone)).tolist()))
    db.execute(f"DELETE FROM files WHERE turn IN ({','.join(map(str, turns))})")


def _purge_postings(db: sqlite3.Connection, first: int, gone: NDArray[np.bool_]) -> None:
    """Remove passages from the postings of the segment at `first`. `gone` has a flag for each of its passages."""
    span = (first << 32, first + 1 << 32)
    postings = db.execute("SELECT key, passages FROM postings WHERE key >= ? AND key < ?", span).fetchall()
    ends = np.cumsum([len(blob) // 4 for _, blob in postings])
    holders = np.frombuffer(b"".join(blob for _, blob in postings), np.int32)
    for place in np.unique(np.searchsorted(ends, np.flatnonzero(gone[holders - first]), side="right")).tolist():
        key, blob = postings[place]
        held = np.frombuffer(blob, np.int32)
        if kept := held[~gone[held - first]].tobytes():
            db.execute("UPDATE postings SET passages = ? WHERE key = ?", (kept, key))
        else:
            db.execute("DELETE FROM postings WHERE key = ?", (key,))
