"""Cuts events into the passages that are indexed and shown."""

import enum
import re
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from recalld.events import USER_KINDS, Event
from recalld.history.speakers import speaker_of
from recalld.search.query import PASSAGE
from recalld.text.sentences import sentences

FOREIGN = " (unknown origin)"  # Follows the speaker of what came with a copied memory.

_SPEAKERS = {"answer": "Question and answer", "commit": "Commit", "pr": "Commit", "summary": "Summary", "task": "Task"}
# A `recall search` command is not indexed. It holds the words that were sought, so it would always match them best.
_OWN_LOOKUP = re.compile(r"""(?:^|[;&|(]\s*)(?:[^\s;&|(]{0,200}/)?recall['"]? (?:search|log|show|why|sessions)\b""")


class Kind(enum.IntEnum):
    """What a passage is. A HIDDEN one is never shown: its turn was undone, or it stands for input with no text."""

    HIDDEN = 0
    PROMPT = 1
    REPLY = 2
    COMMAND = 3
    ERROR = 4
    EDIT = 5
    PLAN = 6
    SUMMARY = 7
    COMMIT = 8
    MESSAGE = 9
    PASTE = 10

    @property
    def label(self) -> str:
        """The name that queries and hits use."""
        return {Kind.PLAN: "reply", Kind.SUMMARY: "reply", Kind.COMMIT: "command"}.get(self, self.name.lower())


REQUESTS = (Kind.PROMPT, Kind.PLAN, Kind.MESSAGE)  # The kinds that can be a turn's request.


def by_kind(default: float, weights: Mapping[Kind, float]) -> NDArray[np.float32]:
    """Return an array with a weight for each kind."""
    return np.array([weights.get(kind, default) for kind in Kind], np.float32)


def passages(event: Event) -> list[tuple[Kind, str]]:
    """Return the kind and text of each of the event's passages."""
    return [(kind, piece) for kind, text in _texts(event) for piece in pieces(text)]


def speaker_label(event: Event) -> str:
    """Return the name under which the event's text is quoted."""
    speaker = _SPEAKERS.get(event.kind) or speaker_of(event)
    return speaker + FOREIGN if event.foreign else speaker


def _texts(event: Event) -> Iterator[tuple[Kind, str]]:
    if event.kind in USER_KINDS:
        if event.status != "removed":
            yield Kind.PROMPT, f"{event.detail}\n{event.text}"
    elif event.kind in ("reply", "question"):
        yield Kind.REPLY, f"{event.text}\n{event.detail}"
    elif event.kind == "plan" or (event.kind == "task" and event.status == "pending"):
        yield Kind.PLAN, event.text
    elif event.kind == "summary":
        yield Kind.SUMMARY, event.text
    elif event.kind in ("message", "paste"):
        yield Kind.MESSAGE if event.kind == "message" else Kind.PASTE, event.text
    elif event.kind == "run" and not ("recall" in event.text and _OWN_LOOKUP.search(event.text)):
        yield Kind.COMMAND, event.text
        if event.status == "failed":
            yield Kind.ERROR, f"$ {line_start(event.text, 120)}\n{event.detail}"
    elif event.kind == "commit":
        yield Kind.COMMIT, f"Committed {event.ref}".rstrip() + f": {event.text}"
    elif event.kind == "pr":
        yield Kind.COMMIT, f"Pull request {event.text}"
    elif event.kind == "edit":
        yield Kind.EDIT, event.text
    elif event.kind == "interrupt" and event.status == "error":
        yield Kind.ERROR, event.text


def line_start(text: str, limit: int) -> str:
    """Return the start of the text on one line, in at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def pieces(text: str) -> list[str]:
    """Cut the text into pieces of at most `PASSAGE` characters, each ending at the best break within reach.

    The space at a break starts the next piece, so that joining the pieces gives the text back.
    """
    text = text.strip()
    if len(text) <= PASSAGE:
        return [text] if text else []
    found, start = [], 0
    while len(text) - start > PASSAGE:
        end = start + _break(text[start : start + PASSAGE])
        if not text[start:end].isspace():
            found.append(text[start:end])
        start = end
    return [*found, text[start:]]


def _break(window: str) -> int:
    """Return where to end a piece: before a heading, else after a paragraph, a line, a sentence or a word."""
    for mark in ("\n#", "\n\n", "\n"):
        if (found := window.rfind(mark, PASSAGE // 2)) > 0:
            return found
    last = sentences(window)[-1:]
    if last and (found := window.rfind(last[0])) > PASSAGE // 3:
        return found
    found = window.rfind(" ", PASSAGE // 3)
    return found if found > 0 else PASSAGE
