"""Decides what of a session may be stored, and removes secrets and private spans from it."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from recalld.events import USER_KINDS, Event
from recalld.privacy import secret_values
from recalld.privacy.private import MARK, Private
from recalld.privacy.session_secrets import KnownSecrets
from recalld.text.shell import key_lines

MAX_TEXT = 1_000_000
MAX_COMMAND = 600  # The rest of a longer one is nearly always a file's content.
_MARGIN = 4000  # Cleaned beyond a cut, so that a secret lying across it is seen whole.
_TYPED = USER_KINDS | {"message", "paste"}  # In these, a private span that is never closed runs to the end.
_LONGEST_WAIT = 3_600_000  # Milliseconds. After a longer silence within a turn, the time between is not the turn's.
_ACTS = ("run", "edit", "commit")  # The kinds that can leave words in git.
_OFF_SWITCH = re.compile(r"\s*RECALL=off\b", re.IGNORECASE)
_NEWLINE = re.compile(r"\r\n?")


def switches_off(prompt: str) -> bool:
    """Whether a prompt begins with RECALL=off. That works in agents whose hooks cannot see the environment variable."""
    return bool(_OFF_SWITCH.match(prompt))


class SessionFilter:
    """Drops one session's paused and private turns, and cleans, then cuts, the text of the others."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._private = Private()
        self._secrets = KnownSecrets(clean)
        self._hiding = False
        self._has_hidden = False
        self._switched_off = False  # A prompt has turned capture off for the rest of the session.
        self._hidden_tasks: set[str] = set()
        self._branches = {"": ""}
        self._last_reply = ""  # The model's, until the user next speaks.
        self._turn_is_private = False  # It is hidden, or has put a private word into a command or a path.
        self._turn_start = 0
        self._private_times: dict[int, int] = {}  # The start and end of such turns.
        self.last_event_at = 0

    @property
    def hiding(self) -> bool:
        """Whether the latest turn is kept out whole."""
        return self._hiding

    @property
    def private_since(self) -> int:
        """When the latest turn began, if it may leave private words in git; else 0."""
        return self._turn_start if self._turn_is_private else 0

    def take_private_times(self) -> list[tuple[int, int]]:
        """Return the start and end of each such turn that has gone on since the last call."""
        times, self._private_times = self._private_times, {}
        return list(times.items())

    def without_repeats(self, text: str) -> str:
        """Hide this session's private words and secrets in a text from outside it, such as a note by its model."""
        return self._secrets.without_known(self._private.hide_words(text))

    @property
    def withheld(self) -> bool:
        """Whether the model has seen something that the history has not. A summary could bring it back."""
        return self._has_hidden or self._private.used

    def admit(self, event: Event, *, paused: bool = False) -> Event | None:
        """Return the event as it may be stored, or None. Pass every event of the session, in order."""
        if _begins_new_work(event):
            self._hiding = self._turn_is_private = False
            self._turn_start = event.at
            self._private.next_turn()
        if event.kind in ("prompt", "aside", "message") and switches_off(event.text):
            self._switched_off = True
        paused = paused or self._switched_off
        text = self._private.strip(event.text, typed=event.kind in _TYPED)
        if event.kind == "reply":
            self._last_reply = event.text
        elif event.kind in USER_KINDS:
            if self._secrets.add_if_requested(event.detail or self._last_reply, text):
                text = secret_values.MARK
            self._last_reply = ""
        if paused and event.kind == "summary":
            self._has_hidden = True
            return None
        # A turn stays hidden to its end: the reply to a paused prompt is as private as the prompt.
        if paused or (event.is_input and MARK in text and not text.replace(MARK, "").strip()):
            self._hiding = self._has_hidden = True
        self._time_turn(event, is_private=self._hiding or (event.kind in _ACTS and text != event.text))
        if event.kind == "task" and (self._hiding or event.ref in self._hidden_tasks):
            self._hidden_tasks.add(event.ref)
            return None
        if self._hiding or (event.kind == "summary" and self.withheld):
            return None
        text = self._cut(text, MAX_COMMAND if event.kind == "run" else MAX_TEXT)
        detail = event.detail and self._cut(self._private.strip(event.detail, typed=False), MAX_TEXT)
        if detail and event.kind == "run":
            detail = key_lines(detail)
        if (branch := self._branches.get(event.branch)) is None:
            branch = self._branches[event.branch] = self._clean(self._private.strip(event.branch, typed=False))
        if text == event.text and detail == event.detail and branch == event.branch:
            return event
        return replace(event, text=text, detail=detail, branch=branch)

    def _time_turn(self, event: Event, *, is_private: bool) -> None:
        if event.at - self.last_event_at > _LONGEST_WAIT or not self._turn_start:
            self._turn_start = event.at
        self.last_event_at = event.at
        self._turn_is_private = self._turn_is_private or is_private
        if self._turn_is_private:
            self._private_times[self._turn_start] = event.at

    def _cut(self, text: str, limit: int) -> str:
        window = text[: limit + _MARGIN]
        halved = len(window) < len(text)
        if halved:
            window = window.rsplit(maxsplit=1)[0] if window.strip() else ""
        window = self._secrets.clean(_NEWLINE.sub("\n", window) if "\r" in window else window).strip()
        return window[:limit] + "…" if halved or len(window) > limit else window


def _begins_new_work(event: Event) -> bool:
    """Whether an event ends a hidden turn. A message with no `ref` came in mid-turn, so the hidden work goes on."""
    return event.opens_turn and (event.kind != "message" or bool(event.ref))
