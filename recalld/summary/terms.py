"""The words that say what a text is about, and how far two texts agree."""

import re
from functools import lru_cache

from recalld.history.words import STOP_WORDS, words

Terms = frozenset[str]

_STEM_LENGTH = 6
_ENDING = re.compile(r"(?<=...)(?:ing|e?[ds]|e|[аеиоуыьюя]{1,2}[хмйв]?и?|[аеиоуыя]?ть)$")
_GRAMMAR = re.compile("[ぁ-ゖ]")  # In Japanese, hiragana mostly spells particles and endings.


def stems(text: str) -> list[str]:
    """Content words, cut short so that their inflections agree."""
    return list(filter(None, map(_stem, words(text))))


def terms(text: str) -> Terms:
    return frozenset(stems(text))


def heft(found: Terms) -> float:
    """Roughly how many words these are: a word of an unspaced script makes about two terms."""
    return sum(0.5 if term >= "\u3040" else 1 for term in found)


def share(part: Terms, whole: Terms | set[str]) -> float:
    """How much of `part` is in `whole`, from 0 to 1."""
    return len(part & whole) / len(part) if part else 0.0


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    if word in STOP_WORDS or _GRAMMAR.search(word):
        return ""
    return _ENDING.sub("", word[: _STEM_LENGTH + 4])[:_STEM_LENGTH]
