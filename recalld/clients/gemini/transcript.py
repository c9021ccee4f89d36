"""Turns a Gemini CLI session into events, record by record."""

import os
from collections.abc import Callable
from pathlib import PurePath
from typing import NamedTuple

from recalld.clients.adapter import hash_of
from recalld.clients.gemini import speakers, tools
from recalld.clients.gemini.records import Record, ToolCall, texts
from recalld.clients.gemini.store import project_hash
from recalld.clients.parser import LineParser
from recalld.clients.speakers import Words
from recalld.events import Event, milliseconds
from recalld.text.json import NULL, part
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


class Parser(LineParser):
    """Parses one session, from its lines or from the one document of the older format.

    A message is written again as its tools progress, so each part is taken when it is first seen finished. Compression,
    `/chat resume` and `/restore` write earlier turns again under new ids. There the replies name no model, which marks
    them and the prompts before them as copies.
    """

    client, record = "gemini", Record

    def __init__(self, session: str, root: str, directory: str, was_typed: Callable[[], bool]) -> None:
        """`was_typed` is asked at the first prompt, since the client has no record of that before."""
        super().__init__(session, root, directory if PurePath(directory).is_relative_to(root) else root)
        self._was_typed = was_typed
        self._project_hash, self._subagent = "", False
        self._taken: set[str] = set()
        self._waiting: list[_Said] = []
        self._last_prompt = "", ""  # As it was shown, and as it was sent.
        self._refs: dict[str, str] = {}  # By the id of a prompt.
        self._rewound = ""  # The ref that the next prompt takes over.
        self._plans: dict[str, str] = {}

    def _parse(self, line: Line) -> None:
        if len(line) < 64 and line.startswith(_TOUCH):
            return
        record, start, end = self._decode(line, Record), self._position, 0
        self._take(record)
        for message in record.messages if record else ():
            # A new message can begin before the size that the document had without it, but it ends after.
            end = max(line.find(memoryview(message)[:64], end), end) + len(message)
            self._position = start + end - 1
            self._take(self._decode(message, Record))

    def _take(self, record: Record | None) -> None:
        if not record or self._subagent:
            return
        if record.project_hash:
            self._project_hash, self._subagent = record.project_hash, record.kind == "subagent"
        elif record.id and record.type in ("user", "gemini", "info", "warning", "error"):
            self._message(record)
        elif record.patch != NULL:
            if removed := part(record.patch, list[str], "removeIds"):
                # What waits and is not removed has just replaced the rest.
                self._waiting = [said for said in self._waiting if said.id in removed]
            self._emit_waiting()
        elif record.rewind_to:
            self._emit_waiting()
            self._rewound = self._refs.get(record.rewind_to, self._rewound)
        elif record.update != NULL:
            if part(record.update, str, "sessionId"):  # The client has opened the session again.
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
                self._emit(key, Event("reply", at, text))
            for number, call in enumerate(record.tool_calls or ()):
                if call.name in tools.KNOWN:
                    self._call(call, f"{key}.{call.id or number}", at)
        elif text in _CANCELLED or (record.type == "error" and text.startswith("[API Error")):
            self._rewound = ""  # The client took back a request that broke off. The user undid nothing.
            self._emit(key, Event("interrupt", at, text, "error") if record.type == "error" else Event("interrupt", at))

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
        if key in self._taken:
            return
        given = part(call.args, tools.Arguments)
        if call.status in tools.FINISHED:
            self._taken.add(key)
            self._running.pop(key, None)
            if given:
                self.at = milliseconds(call.timestamp) or at
                self._emit_each(key, tools.finished(call, given, self._tasks, self._plans))
            elif call.status == "success":  # Else the client refused the model's arguments too.
                self.skipped["malformed"] += 1
        elif call.name == tools.SHELL and given:
            self._running[key] = Event("run", milliseconds(call.timestamp), given.command, "unfinished")

    def _emit_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for id, key, _, words, at, position in waiting:
            kind, text, status = words[0]
            if kind == "summary":  # A saved chat repeats it under a new id.
                self._emit(f"gemini.summary.{hash_of(text, 16)}", Event(kind, at, text, status), position)
            elif kind == "aside":
                self._emit(key, Event(kind, at, text), position)
            else:
                self._end_commands()
                self._speakers.maybe_piped = not (self._refs or self._was_typed())
                self._refs[id], self._rewound = self._rewound or hash_of(key, 4), ""
                self._emit_words(key, self._speakers.events(words, self._refs[id], at), position)

    def _emit(self, key: str, draft: Event, position: int | None = None, same_as: str = "") -> None:
        if key not in self._taken:
            self._taken.add(key)
            super()._emit(key, draft, position, same_as)

    def _relative(self, path: str) -> str:
        path = super()._relative(path)
        if not os.path.isabs(path):
            return path
        # The session may have run elsewhere. Its header names that folder by a hash.
        folders = (str(folder) for folder in PurePath(path).parents[-32:])
        began_in = next((folder for folder in folders if project_hash(folder) == self._project_hash), "")
        return os.path.relpath(path, began_in) if began_in else path
