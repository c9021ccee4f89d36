"""Prepares a session's events for the index file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recalld.events import Event
from recalld.search.passages import Kind, passages, speaker_label
from recalld.search.table import ROW, Rows, checksum
from recalld.text.terms import packed

_EVENTS = 1000  # In one addition, which bounds its memory.


class Addition(NamedTuple):
    """Consecutive passages of a session.

    Turn 0 is the session's latest in the file, and new turns count from 1. The file fills in the rows' session.
    """

    rows: Rows
    texts: list[tuple[str, str, str]]  # For each row: branch, speaker and text.
    terms: bytes  # Those of all rows, in order.
    files: list[tuple[str, int, bool]]  # Path, turn, and whether it was edited or only read.


def additions(events: Sequence[Event], edited: set[str] | None) -> Iterator[Addition]:
    """Cut the events into passages. An edit of one file counts once in a turn.

    `edited` has the paths that the session's latest turn has edited, and is None for a new session.
    """
    for start in range(0, len(events), _EVENTS):
        rows, texts, terms, files, turn = [], [], [], [], 0
        for event in events[start : start + _EVENTS]:
            found = passages(event)
            if edited is None or event.opens_turn or event.kind == "note":
                turn, edited = turn + 1, set()
                found = found or [(Kind.DROPPED, "")]  # Every turn needs a passage.
            if event.kind in ("read", "edit"):
                files.append((event.text, turn, event.kind == "edit"))
            before = None
            for kind, text in found:
                if kind is Kind.EDIT:
                    if text in edited:
                        continue
                    edited.add(text)
                terms.append(its_terms := packed(text))
                texts.append((event.branch, "" if kind is before else speaker_label(event), text))
                rows.append((event.at, 0, turn, checksum(event.branch), checksum(text), len(its_terms) // 4, kind))
                before = kind
        yield Addition(np.array(rows, ROW), texts, b"".join(terms), files)
