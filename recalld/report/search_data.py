"""Exports the word rules, weights and index with which the page searches as `recall search` does."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import msgspec
import numpy as np

from recalld.events import Event
from recalld.search import match, ranking
from recalld.search.everyday import EVERYDAY
from recalld.search.passages import Kind, passages
from recalld.text import scripts, stems, terms, words

_PASSAGES = 1 << 16  # In a segment at most, so that a passage's number takes two bytes.
_TERMS = 1 << 19  # A segment is sealed once it has this many, which bounds the memory used here.


def search_rules() -> dict[str, object]:
    """Return the tokenizer's rules and the ranking weights. The patterns must mean the same in JavaScript."""
    return {
        "unspaced": scripts.UNSPACED,
        "indic": scripts.INDIC,
        "hump": terms.HUMP.pattern,
        "ideograph": terms.IDEOGRAPH.pattern,
        "spellings": words.SPELLINGS | {"ß": "ss", "ς": "σ"},  # JavaScript has lower case, but no case folding.
        "stopWords": sorted(words.STOP_WORDS),
        "everyday": sorted(EVERYDAY),
        "irregular": stems.IRREGULAR,
        "english": [(ending.pattern, replacement.replace("\\", "$")) for ending, replacement in stems.ENGLISH],
        "russian": stems.RUSSIAN.pattern,
        "editKind": Kind.EDIT,
        "bm25": {"passage": match.PASSAGE_BM25, "longer": match.LONGER_BM25, "sample": match.SAMPLE},
        "weights": {
            "kinds": ranking.WEIGHTS.tolist(),
            "turn": ranking.TURN,
            "session": ranking.SESSION,
            "phrase": ranking.PHRASE,
            "closing": ranking.CLOSING,
            "sameSession": ranking.SAME_SESSION,
        },
    }


class Segment(msgspec.Struct):
    """The index of consecutive passages, as little-endian arrays. JSON has them in base64."""

    rows: bytes  # Six uint32 for each passage: session, event, turn, number of terms, kind, whether it closes its turn.
    terms: bytes  # uint32, ascending.
    starts: bytes  # uint32: where each term's part of `holders` starts.
    holders: bytes  # uint16: passages, ascending, each as many times as it holds the term.


class SegmentBuilder:
    """Builds the page's index in segments. Sessions and turns are numbered from 0 as they are added."""

    def __init__(self) -> None:
        self._tokenizer = terms.Tokenizer(terms.BULK_WORDS)
        self._session = self._turn = -1
        self._rows: list[tuple[int, ...]] = []
        self._terms = bytearray()

    def add(self, events: Sequence[Event]) -> Iterator[Segment]:
        """Index one session, and yield the segments that fill up meanwhile."""
        self._session += 1
        turns = accumulate(event.opens_turn for event in events)
        closing = set({turn: place for place, turn in enumerate(turns) if events[place].kind == "reply"}.values())
        edited: set[str] = set()
        for place, event in enumerate(events):
            if place == 0 or event.opens_turn or event.kind == "note":
                self._turn += 1
                edited.clear()
            if event.kind == "edit":
                if event.text in edited:
                    continue
                edited.add(event.text)
            for kind, text in passages(event):
                packed = self._tokenizer.packed(text)
                self._rows.append((self._session, place, self._turn, len(packed) // 4, kind, place in closing))
                self._terms += packed
                if len(self._rows) == _PASSAGES or len(self._terms) >= 4 * _TERMS:
                    yield self.seal()

    def seal(self) -> Segment:
        """Return the passages added since the last segment as a new one."""
        rows = np.array(self._rows, "<u4").reshape(-1, 6)
        holders = np.repeat(np.arange(len(rows), dtype=np.uint64), rows[:, 3])
        pairs = np.sort(np.frombuffer(self._terms, np.uint32).astype(np.uint64) << 16 | holders)
        distinct, starts = np.unique(pairs >> 16, return_index=True)
        self._rows, self._terms = [], bytearray()
        columns = rows, distinct.astype("<u4"), starts.astype("<u4"), pairs.astype("<u2")
        return Segment(*(column.tobytes() for column in columns))
