"""Prepares a session's events for the index: cuts them into passages, and numbers their turns."""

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

    Turn 0 is the session's latest turn in the index, and new turns count from 1. The index gives them their real
    numbers, and fills in the rows' session.
    """

    rows: Rows
    texts: list[tuple[str, str, str]]  # For each row: branch, speaker and text.
    terms: bytes  # Those of all rows, in order.
    files: list[tuple[str, int, bool]]  # Path, turn, and whether it was edited or only read.
    openers: list[Event]  # The first event of each new turn.


def additions(events: Sequence[Event], edited: set[str] | None) -> Iterator[Addition]:
    """Cut the events into passages. Several edits of one file in one turn give one passage.

    `edited` has the paths that the session's latest turn has edited, and is None for a new session.
    """
    for start in range(0, len(events), _EVENTS):
        rows, texts, terms, files, openers = [], [], [], [], []
        for event in events[start : start + _EVENTS]:
            found = passages(event)
            if edited is None or event.opens_turn or event.kind == "note":
                edited = set()
                openers.append(event)
            if not found and (event.is_input or (openers and openers[-1] is event)):
                found = [(Kind.HIDDEN, "")]  # Every turn needs a passage, and any input ends the reply before it.
            turn = len(openers)
            if event.kind in ("read", "edit"):
                files.append((event.text, turn, event.kind == "edit"))
            previous_kind = None
            for kind, text in found:
                if kind is Kind.EDIT:
                    if text in edited:
                        continue
                    edited.add(text)
                its_terms = packed(text)
                terms.append(its_terms)
                texts.append((event.branch, "" if kind is previous_kind else speaker_label(event), text))
                rows.append((event.at, 0, turn, checksum(event.branch), checksum(text), len(its_terms) // 4, kind))
                previous_kind = kind
        yield Addition(np.array(rows, ROW), texts, b"".join(terms), files, openers)
