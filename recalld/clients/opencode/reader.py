"""Follows one OpenCode session, while its rows are added, changed and deleted."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from recalld.clients.adapter import Batch, Cursor, SessionReader, SessionRef, native_id
from recalld.clients.opencode import stores
from recalld.clients.opencode.conversation import Conversation

_STEP = 500  # Messages read at once.
_AHEAD = 20  # Messages read past them, which show whether the last ones are finished.


class _Cursor(msgspec.Struct):
    count: int = 0  # Of the session's first messages.
    last: str = ""  # The id of the last of them.

    def fits(self, ids: list[str]) -> bool:
        return self.count == 0 or (0 < self.count <= len(ids) and ids[self.count - 1] == self.last)


class Reader(SessionReader):
    """Holds nothing open between reads, and starts over after an undo. Its position is a number of messages."""

    def __init__(self, root: str, after: Cursor | None) -> None:
        super().__init__()
        self._root = root
        self._conversation: Conversation | None = None
        self._known = _Cursor()  # What the caller has already.
        with suppress(msgspec.ValidationError):
            self._known = msgspec.convert(after or {}, _Cursor)

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        if not os.path.exists(ref.path):
            return None
        with stores.opened(Path(ref.path)) as store:
            return self._read(store, ref, finish_before)

    def _read(self, store: stores.Store, ref: SessionRef, finish_before: int) -> Batch | None:
        sessions = store.sessions(native_id(ref.client, ref.session))
        if not sessions:  # It was deleted.
            return None
        ids = store.index(sessions[0].id)
        if not self._known.fits(ids):
            self._known, self._conversation = _Cursor(), None
        first = not self._conversation
        if first and self._known.count == len(ids):
            return None
        conversation = self._conversation or Conversation(ref.session, sessions[0], self._root)
        start = 0 if first else self.position
        replaying = start < self._known.count
        end = min(start + _STEP, self._known.count if replaying else len(ids))
        messages = store.load(ids[start : end + _AHEAD])
        entries, taken = conversation.feed(messages, end - start, finished=replaying)
        count = self.position = start + taken
        self._conversation, self.skipped = conversation, conversation.skipped.copy()
        if replaying:
            return Batch(entries, None, True, first, conversation.at)
        self._known, more = _Cursor(count, ids[count - 1] if count else ""), count == end < len(ids)
        if not more:
            entries += conversation.finish(messages[taken:], finish_before)
        return Batch(entries, msgspec.to_builtins(self._known), more, first, conversation.at)
