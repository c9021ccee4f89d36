"""The words that say what a text is about, and how far two texts agree."""

import re

from recalld.summary.languages import GRAMMAR_WORDS
from recalld.text.words import STOP_WORDS, fold, words

Terms = frozenset[str]

_STEM_LENGTH = 6
_STOP_WORDS = STOP_WORDS | frozenset(fold(GRAMMAR_WORDS).split())
_RUSSIAN_ENDING = re.compile(r"(?<=...)(?:[аеиоуыьюя]{1,2}[хмйв]?и?|[аеиоуыя]?ть)$")
_HIRAGANA = re.compile("[ぁ-ゖ]")  # In Japanese, it mostly spells particles and endings.


def stems(text: str) -> list[str]:
    """Content words, cut short so that their inflections agree."""
    content = [word for word in words(text) if word not in _STOP_WORDS]
    if not text.isascii():
        content = [word for word in content if word.isascii() or not _HIRAGANA.search(word)]
    return [
        (_stem(word) if len(word) > 3 and (word[-1] in "degs" or word[0] > "z") else word)[:_STEM_LENGTH]
        for word in content
    ]


def terms(text: str) -> Terms:
    return frozenset(stems(text))


def heft(found: Terms) -> float:
    """Roughly how many words these are: a word of an unspaced script makes about two terms."""
    if max(found, default="") < "\u3040":
        return len(found)
    return sum(0.5 if term >= "\u3040" else 1 for term in found)


def share(part: Terms, whole: Terms | set[str]) -> float:
    """How much of `part` is in `whole`, from 0 to 1."""
    return len(part & whole) / len(part) if part else 0.0


def _stem(word: str) -> str:
    if word[0] > "z":
        return _RUSSIAN_ENDING.sub("", word[: _STEM_LENGTH + 4])
    if word[-1] == "g":
        return word.removesuffix("ing") if len(word) > 5 else word
    return word[:-2] if word[-2] == "e" != word[-1] and len(word) > 4 else word[:-1]
