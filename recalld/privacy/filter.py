"""The one gate between what a transcript says and what may be stored."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from recalld.events import USER_KINDS, Event
from recalld.privacy.private import MARK, Private

MAX_TEXT = 1_000_000
MAX_COMMAND = 600  # The rest of a longer one is nearly always a file's content.
_MARGIN = 4000  # Cleaned beyond a cut, so that a secret lying across it is seen whole.
_NEWLINE = re.compile(r"\r\n?")


class PrivacyFilter:
    """Drops one session's paused and private turns, and cleans, then cuts, the text of the others."""

    def __init__(self, clean: Callable[[str], str], paused: Callable[[int], bool]) -> None:
        self._clean = clean
        self._paused = paused
        self._private = Private()
        self._hiding = False
        self._has_hidden = False
        self._hidden_tasks: set[str] = set()

    @property
    def withheld(self) -> bool:
        """Whether the model has seen something that the history has not. A summary could bring it back."""
        return self._has_hidden or self._private.used

    def clean(self, text: str) -> str:
        return self._clean(self._private.strip(text, typed=False))

    def admit(self, event: Event) -> Event | None:
        if event.opens_turn:
            self._hiding = False
            self._private.next_turn()
        text = self._private.strip(event.text, typed=event.kind in USER_KINDS)
        text = self._cut(text, MAX_COMMAND if event.kind == "run" else MAX_TEXT)
        # A turn stays hidden to its end: the reply to a paused prompt is as private as the prompt.
        if self._paused(event.at) or (event.opens_turn and MARK in text and not text.replace(MARK, "").strip()):
            self._hiding = self._has_hidden = True
        if event.kind == "task" and (self._hiding or event.ref in self._hidden_tasks):
            self._hidden_tasks.add(event.ref)
            return None
        if self._hiding or (event.kind == "summary" and self.withheld):
            return None
        detail = event.detail and self._cut(self._private.strip(event.detail, typed=False), MAX_TEXT)
        return replace(event, text=text, detail=detail)

    def _cut(self, text: str, limit: int) -> str:
        window = text[: limit + _MARGIN]
        halved = len(window) < len(text)
        if halved:
            window = window.rsplit(maxsplit=1)[0] if window.strip() else ""
        window = self._clean(_NEWLINE.sub("\n", window) if "\r" in window else window).strip()
        return window[:limit] + "…" if halved or len(window) > limit else window
