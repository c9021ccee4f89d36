"""Pinned notes. They are events in the history like any other, so they need no file of their own."""

import secrets
from collections.abc import Sequence

from msgspec.structs import replace

from recalld import clock
from recalld.errors import DaemonError
from recalld.events import NOTES, Event
from recalld.history.ledger import Take
from recalld.storage.history_store import HistoryStore

MAX_NOTE = 1000


def pin(store: HistoryStore, standing: Sequence[Event], text: str) -> Event:
    """`text` is already clean. Pinning what is pinned gives the same note."""
    text = " ".join(text.split())
    if not 0 < len(text) <= MAX_NOTE:
        raise DaemonError(
            f"a note takes 1 to {MAX_NOTE} characters, not {len(text)}; longer text belongs in CLAUDE.md", "bad_request"
        )
    note = next((note for note in standing if note.text == text), None)
    if not note:
        note = Event("note", clock.now(), text, ref=secrets.token_hex(3), session=NOTES)
        store.record(Take(), [note])
    return note


def unpin(store: HistoryStore, standing: Sequence[Event], id: str) -> Event:
    note = next((note for note in standing if note.ref == id), None)
    if not note:
        raise DaemonError(f"no note has the id {id!r}; `recall note --list` shows them", "not_found")
    store.record(Take(), [replace(note, at=clock.now(), text="", status="removed")])
    return note
