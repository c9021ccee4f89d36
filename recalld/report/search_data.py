"""Exports the words, weights and index with which the page searches as `recall search` does.

The page cannot stem a word. It is given every word of the history with its term, and for other words it is given the
beginnings by which a term can be recognised.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recalld.events import Event
from recalld.history.turns import Turn
from recalld.search import match, ranking
from recalld.search.passages import Kind, passages
from recalld.text import terms, words
from recalld.text.stems import IRREGULAR, stem

# Within a segment, each term is written as one letter. These letters need no escape in JSON, HTML or a pattern, and
# all lie below U+D800, so JavaScript counts each as one character.
_FIRST_LETTER = 0xC0
_DISTINCT_TERMS = 50_000
_CACHED_WORDS = 200_000
_TERMS = 1 << 20  # A segment is also closed once its passages have this many in all, which bounds the memory used here.

# What may follow a term's beginning in a typed word. Without this test, "marzipan" would find "Mar".
_ENGLISH_ENDING = "[bdglmnprt]?(?:[deisy]|ing|ion|a[lt]|[eo]r|ment|ness|i[ctvz]|ful|l[iy]|[ai]bl){0,4}"
_RUSSIAN_ENDING = "[аеиоуыьюяйвгклмнстхцшщ]{1,11}"
_CHANGING_LETTER = re.compile("(?<=..)[eiкц]$")  # The last letter of a term, where proxy and ошибок have another.


def search_rules() -> dict[str, object]:
    """Return what the page needs to split a text into words, and the weights for ranking."""
    return {
        "unspaced": words.UNSPACED,
        "hump": terms.HUMP.pattern,
        "ending": f"^(?:{_ENGLISH_ENDING}|{_RUSSIAN_ENDING})$",
        "spellings": words.SPELLINGS | {"ß": "ss", "ς": "σ"},  # JavaScript has lower case, but no case folding.
        "editKind": Kind.EDIT,
        "bm25": {"passage": match.PASSAGE_BM25, "longer": match.LONGER_BM25, "sample": match.SAMPLE},
        "weights": {
            "kinds": ranking.WEIGHTS.tolist(),
            "turn": ranking.TURN,
            "session": ranking.SESSION,
            "phrase": ranking.PHRASE,
            "sameSession": ranking.SAME_SESSION,
        },
    }


class Passage(NamedTuple):
    """A passage in the page's index. Sessions and turns are numbered from 0, in the order that they are added."""

    session: int
    place: int  # Of its event in the session.
    turn: int
    kind: Kind
    emphasis: float  # The last reply of a turn weighs more.
    text: str  # A letter for each term.


class Segment:
    """Consecutive passages, and the words that they hold."""

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self.letters: dict[str, str] = {}  # By term.
        self._terms: dict[str, str] = {}  # By word.
        self._length = 0
        self._tokenizer = terms.Tokenizer(_CACHED_WORDS, self._letter_of)

    @property
    def is_full(self) -> bool:
        return len(self.letters) >= _DISTINCT_TERMS or self._length >= _TERMS

    def spell(self, text: str) -> str:
        """Return a letter for each term of the text, and remember its words."""
        spelled = self._tokenizer.packed(text).decode()
        self._length += len(spelled)
        return spelled

    def words(self) -> list[tuple[str, str]]:
        """Return each word with its term, the commonest terms first. A stop word's term is empty."""
        counts = Counter("".join(passage.text for passage in self.passages))
        found = sorted(self._terms.items(), key=lambda pair: (-counts[self.letters[pair[1]]], len(pair[0])))
        return found + [(word, "") for word in sorted(words.STOP_WORDS)]

    def beginnings(self) -> list[tuple[str, str]]:
        """Return pairs of a text and the term that a word has if it begins with that text."""
        spelled = [term for term in self.letters if term.isalpha() and len(term) > 1]
        found = {_CHANGING_LETTER.sub("", term): term for term in spelled}
        found |= {form: stem(form) for form in IRREGULAR if stem(form) in self.letters}
        found |= {term: term for term in spelled}
        return list(found.items())

    def _letter_of(self, word: str) -> bytes:
        if word in words.STOP_WORDS:
            return b""
        term = self._terms[word] = stem(word)
        return self.letters.setdefault(term, chr(_FIRST_LETTER + len(self.letters))).encode()


class SegmentBuilder:
    """Builds the page's index in segments. `last` is the one that is being filled."""

    def __init__(self) -> None:
        self.last = Segment()
        self._session = self._turn = -1

    def add(self, turns: Sequence[Turn]) -> Iterator[Segment]:
        """Index one session, and yield the segments that fill up meanwhile."""
        self._session += 1
        first = 0
        for turn in turns:
            self._turn += 1
            for place, event in _searched_events(turn, first):
                if event.kind == "note":
                    self._turn += 1  # Each note is a result of its own.
                emphasis = ranking.CLOSING if event is turn.reply else 1
                for kind, text in passages(event):
                    spelled = self.last.spell(text)
                    self.last.passages.append(Passage(self._session, place, self._turn, kind, emphasis, spelled))
                    if self.last.is_full:
                        yield self.last
                        self.last = Segment()
            first += len(turn.events)


def _searched_events(turn: Turn, first: int) -> Iterator[tuple[int, Event]]:
    """Yield the turn's events with their places, counted from `first`.

    Of one file's edits only the first counts, and a note does not count once it has been replaced or removed.
    """
    notes = sorted((event for event in turn.events if event.kind == "note" and event.ref), key=lambda note: note.at)
    latest = {note.ref: note for note in notes}
    edited: set[str] = set()
    for place, event in enumerate(turn.events, first):
        is_repeated = event.kind == "edit" and event.text in edited
        is_replaced = event.kind == "note" and latest.get(event.ref, event) is not event
        if not is_repeated and not is_replaced:
            yield place, event
        if event.kind == "edit":
            edited.add(event.text)
