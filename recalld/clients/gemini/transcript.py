"""Turns a Gemini CLI session into events, record by record."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from msgspec import Raw

from recalld.clients.adapter import Entry, hash_of
from recalld.clients.files import project_path
from recalld.clients.gemini import speakers, tools
from recalld.clients.gemini.records import RECORD, Record, ToolCall, texts
from recalld.clients.gemini.store import project_hash
from recalld.clients.speakers import SessionSpeakers, Words
from recalld.events import Event, milliseconds
from recalld.text.json import decode, part
from recalld.text.lines import Line

AFTER_SUMMARY = "Got it. Thanks for the additional context!"  # The client's own reply to a compression's summary.

_TOUCH = b'{"$set":{"lastUpdated":"'  # Opens a short line after nearly every message.
_AT_ONCE = 2000  # Milliseconds within which one copy follows another.
_PLACEHOLDER = "[The previous response was interrupted"
_CANCELLED = ("Request cancelled.", "User cancelled the request.")


class _Said(NamedTuple):
    """A `user` message. Only the records after it show whether it is new, a copy or a summary."""

    id: str
    key: str
    sent: str
    words: list[Words]
    at: int
    position: int


class Parser:
    """Parses one session from its first record. It does no I/O and removes nothing private.

    A message is written again as its tools progress, so each part is taken when it is first seen finished. Compression,
    `/chat resume` and `/restore` write earlier turns again under new ids. There the replies name no model, which marks
    them and the prompts before them as copies.
    """

    decoder = RECORD

    def __init__(self, session: str, root: str, directory: str) -> None:
        self.skipped: Counter[str] = Counter()
        self.at = 0
        self._session, self._root = session, root
        self._directory = directory if PurePath(directory).is_relative_to(root) else root
        self._project_hash, self._subagent = "", False
        self._position = 0
        self._taken: set[str] = set()
        self._waiting: list[_Said] = []
        self._last_prompt = "", ""  # As it was shown, and as it was sent.
        self._refs: dict[str, str] = {}  # By the id of a prompt.
        self._rewound = ""  # The ref that the next prompt takes over.
        self._running: dict[str, ToolCall] = {}
        self._speakers = SessionSpeakers()
        self._tools = tools.Tools()
        self._entries: list[Entry] = []

    def feed(self, line: Line, position: int = 0) -> list[Entry]:
        """Parse a line or a whole document, and return the events it completes. Counts what it cannot read."""
        if len(line) < 64 and line.startswith(_TOUCH):
            return []
        record = self._decoded(line)
        self._take(record, position)
        end = 0
        for message in record.messages if record else ():
            # A new message can begin before the size that the document had without it, but it ends after.
            end = max(line.find(memoryview(message)[:64], end), end) + len(message)
            self._take(self._decoded(message), position + end - 1)
        return self._drain()

    def finish(self) -> list[Entry]:
        """Return the events that were waiting for a later record, since the session has ended. Feeding may go on."""
        self._emit_waiting()
        # The session may only be waiting. Each command takes its outcome's key, so that it is not logged again then.
        for key, event, at in self._unfinished():
            self._emit(f"{key}.0", event, at, same_as=f"{key}.unfinished")
        return self._drain()

    def _decoded(self, data: Line | Raw) -> Record | None:
        try:
            return decode(RECORD, data)
        except ValueError:
            if bytes(data).strip():
                self.skipped["malformed"] += 1
            return None

    def _take(self, record: Record | None, position: int) -> None:
        self._position = position
        if not record or self._subagent:
            return
        if record.project_hash:
            self._project_hash, self._subagent = record.project_hash, record.kind == "subagent"
        elif record.id and record.type in ("user", "gemini", "info", "warning", "error"):
            self._message(record)
        elif record.patch:
            if removed := record.patch.remove_ids:  # What waits and is not removed has just replaced the rest.
                self._waiting = [said for said in self._waiting if said.id in removed]
            self._emit_waiting()
        elif record.rewind_to:
            self._emit_waiting()
            self._rewound = self._refs.get(record.rewind_to, self._rewound)
        elif record.update:
            if record.update.session_id:
                self._emit_waiting()
        else:
            self.skipped["unknown"] += 1

    def _message(self, record: Record) -> None:
        at, key = milliseconds(record.timestamp) or self.at, f"gemini.{record.id}.{record.timestamp}"
        self.at, parts = at, texts(record.content)
        if self._waiting and at - self._waiting[-1].at > _AT_ONCE:
            self._emit_waiting()
        if record.type == "user":
            if parts:
                self._user(record, speakers.sent(parts), key, at)
            return
        text = "".join(parts).strip()
        if record.type == "gemini" and not (isinstance(record.content, str) or record.model or record.tool_calls):
            if text == AFTER_SUMMARY and self._waiting:
                last = self._waiting[-1]
                self._waiting = [last._replace(words=[speakers.summary(last.sent)])]
            elif not text.startswith(_PLACEHOLDER):
                self._waiting.clear()
            self._emit_waiting()
            return
        self._emit_waiting()
        if record.type == "gemini":
            if text:
                self._emit(key, Event("reply", 0, text), at)
            for number, call in enumerate(record.tool_calls or ()):
                if call.name in tools.KNOWN:
                    self._call(call, f"{key}.{call.id or number}", at)
        elif text in _CANCELLED or (record.type == "error" and text.startswith("[API Error")):
            self._rewound = ""  # The client took back a request that broke off. The user undid nothing.
            self._emit(
                key, Event("interrupt", 0, text, "error") if record.type == "error" else Event("interrupt", 0), at
            )

    def _user(self, record: Record, sent: str, key: str, at: int) -> None:
        shown = speakers.sent(texts(record.display_content))
        words = speakers.attribute(sent, shown)
        if not words or key in self._taken:
            return
        if words[0].kind in ("prompt", "message"):
            # When the client or a hook keeps a turn going, its text is stored with the user's prompt as the one shown.
            repeated = shown == self._last_prompt[0] and sent not in (shown, self._last_prompt[1])
            if record.display_content and (repeated or not shown):
                return
            self._last_prompt = shown or sent, sent
        self._waiting.append(_Said(record.id, key, sent, words, at, self._position))
        if shown:  # Copies have none.
            self._emit_waiting()

    def _call(self, call: ToolCall, key: str, at: int) -> None:
        if call.status not in tools.FINISHED:
            if call.name == tools.SHELL and key not in self._taken:
                self._running[key] = call
        elif key not in self._taken:
            self._taken.add(key)
            self._running.pop(key, None)
            if not (given := part(call.args, tools.Arguments)):
                if call.status == "success":  # Else the client refused the model's arguments too.
                    self.skipped["malformed"] += 1
                return
            self.at = at = milliseconds(call.timestamp) or at
            for number, event in enumerate(self._tools.finished(call, given)):
                self._emit(f"{key}.{number}", event, at)

    def _emit_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for id, key, _, words, at, position in waiting:
            kind, text, status = words[0]
            if kind == "summary":  # A saved chat repeats it under a new id.
                self._emit(f"gemini.summary.{hash_of(text, 16)}", Event(kind, 0, text, status), at, position)
            elif kind == "aside":
                self._emit(key, Event(kind, 0, text), at, position)
            else:
                for call, event, ran_at in self._unfinished():
                    self._emit(f"{call}.unfinished", event, ran_at)
                self._refs[id], self._rewound = self._rewound or hash_of(key, 4), ""
                main, *pastes = self._speakers.events(words, self._refs[id])
                self._emit(key, main, at, position)
                for number, paste in enumerate(pastes):
                    self._emit(f"{key}.paste{number}", paste, at, position, same_as=key)

    def _unfinished(self) -> Iterator[tuple[str, Event, int]]:
        """Stop waiting for the commands that have no outcome, and yield the key, event and time of each."""
        running, self._running = self._running, {}
        for key, call in running.items():
            if given := part(call.args, tools.Arguments):
                yield key, Event("run", 0, given.command, "unfinished"), milliseconds(call.timestamp) or self.at

    def _emit(self, key: str, draft: Event, at: int, position: int | None = None, same_as: str = "") -> None:
        """Give an event its time and session, and add it to those that `feed` returns, unless it has been there.

        The event counts as taken already if the key `same_as` has been.
        """
        if key not in self._taken:
            self._taken.add(key)
            text = self._relative(draft.text) if draft.kind in ("read", "edit") else draft.text
            said = draft.kind, at, text, draft.status, draft.ref, draft.detail
            event = Event(*said, self._session, headless=self._speakers.headless, client="gemini")
            self._entries.append(Entry(key, event, self._position if position is None else position, same_as))

    def _relative(self, path: str) -> str:
        """Return a tool's path, which is absolute or relative to the session's folder, relative to the root."""
        path = project_path(path, self._directory, self._root)
        if not os.path.isabs(path):
            return path
        # The session may have run elsewhere. Its header names that folder by a hash.
        folders = (str(folder) for folder in PurePath(path).parents[-32:])
        began_in = next((folder for folder in folders if project_hash(folder) == self._project_hash), "")
        return os.path.relpath(path, began_in) if began_in else path

    def _drain(self) -> list[Entry]:
        entries, self._entries = self._entries, []
        return entries
