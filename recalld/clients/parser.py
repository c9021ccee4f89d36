"""What the parsers of all clients share: giving events their time, session and key, and waiting for commands."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from typing import ClassVar, TypeVar

from msgspec import Raw
from msgspec.structs import replace

from recalld.clients.adapter import Entry
from recalld.clients.speakers import SessionSpeakers
from recalld.clients.tools import TaskList
from recalld.events import Event
from recalld.text.json import decode
from recalld.text.lines import Line

T = TypeVar("T")


class SessionParser:
    """Turns one session's records into entries, from the first record on. It removes nothing private.

    A subclass keeps the attributes up to date as it reads, and calls `_emit` for each event.
    """

    client: ClassVar[str]

    def __init__(self, session: str, root: str, directory: str = "") -> None:
        self.skipped: Counter[str] = Counter()  # The number of records that it could not use, by reason.
        self.at = 0  # The time of the latest record that has one.
        self._position = 0  # Of the record being parsed.
        self._session, self._branch = session, ""
        self._root, self._directory = root, directory or root  # The project's folder, and the session's.
        self._speakers = SessionSpeakers()
        self._tasks = TaskList()
        self._copying = False  # See `Entry.copied`.
        self._entries: list[Entry] = []

    def _decode(self, data: Line | Raw, shape: type[T]) -> T | None:
        """Decode a record. If it has another shape, count it and return None."""
        try:
            return decode(data, shape)
        except ValueError:
            if bytes(data).strip():
                self.skipped["malformed"] += 1
            return None

    def _emit(self, key: str, draft: Event, position: int | None = None, same_as: str = "") -> None:
        """Give an event its session, and the latest time unless it has one, and add it to the entries.

        The event counts as taken already if the key `same_as` has been.
        """
        text = self._relative(draft.text) if draft.kind in ("read", "edit") else draft.text
        event = replace(
            draft,
            at=draft.at or self.at,
            text=text,
            session=self._session,
            branch=self._branch,
            headless=self._speakers.headless,
            client=self.client,
        )
        position = self._position if position is None else position
        self._entries.append(Entry(key, event, position, same_as, self._copying))

    def _emit_each(self, key: str, drafts: list[Event]) -> None:
        """Emit the events of one tool call, each with its number after the call's key."""
        for number, draft in enumerate(drafts):
            self._emit(f"{key}.{number}", draft)

    def _emit_words(self, key: str, drafts: list[Event], position: int) -> None:
        """Emit a request or a message, and then what was pasted into it."""
        self._emit(key, drafts[0], position)
        for number, paste in enumerate(drafts[1:]):
            self._emit(f"{key}.paste{number}", paste, position, same_as=key)

    def _relative(self, path: str) -> str:
        """Return a path that a tool was given: relative to the root if it lies inside the project, else absolute."""
        path = os.path.normpath(os.path.join(self._directory, path)).removeprefix(f"{self._root}/")
        has_moved = not f"{self._directory}/".startswith(f"{self._root}/")  # The session ran in its earlier folder.
        return path.removeprefix(f"{self._directory}/") if has_moved else path

    def _take_entries(self) -> list[Entry]:
        entries, self._entries = self._entries, []
        return entries


class LineParser(SessionParser, ABC):
    """A parser for a session that has a record on each line."""

    record: ClassVar[type]  # The shape of a line.
    _UNFINISHED = "unfinished"  # Follows a call's key in that of a command which got no outcome.

    def __init__(self, session: str, root: str, directory: str = "") -> None:
        super().__init__(session, root, directory)
        self._running: dict[str, Event] = {}  # The commands without an outcome so far, by their calls' keys.

    def feed(self, line: Line, position: int = 0) -> list[Entry]:
        """Return the entries that a line completes. Never raises."""
        self._position = position
        self._parse(line)
        return self._take_entries()

    def finish(self) -> list[Entry]:
        """Return the entries that were waiting for a later record, since the session has ended. Feeding may go on."""
        self._emit_waiting()
        # The session may only be waiting. Each command takes its outcome's key, so that it is not logged again then.
        for key, event in self._take_running().items():
            self._emit(f"{key}.0", event, same_as=f"{key}.{self._UNFINISHED}")
        return self._take_entries()

    @abstractmethod
    def _parse(self, line: Line) -> None:
        """Emit the events that a line completes."""

    def _emit_waiting(self) -> None:
        """Emit the words that were held back, because only a later record could show what they are."""

    def _end_commands(self) -> None:
        """Report the commands that have no outcome, since their turn is over."""
        for key, event in self._take_running().items():
            self._emit(f"{key}.{self._UNFINISHED}", event)

    def _take_running(self) -> dict[str, Event]:
        running, self._running = self._running, {}
        return running
