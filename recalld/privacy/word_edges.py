"""Decides whether a forgotten text stands by itself, or is only some letters of another word."""

import re
import unicodedata

from recalld.privacy.secret_values import is_random
from recalld.text.words import UNSPACED

_LONG = 16  # Characters without a space. A text this long is never part of a word by chance.
_RANDOM = 10  # The same, for a text that looks drawn by a machine.
_HASH = 7  # Hexadecimal digits in the shortest commit id.
_UNSPACED = re.compile(f"[{UNSPACED}]")
_ESCAPE = re.compile(r"(?:\\[nrt]|%[0-9A-F]{2})\Z")
_WORD = re.compile(r"[^\W_]+")
_HEXADECIMAL = re.compile(f"[0-9a-f]{{{_HASH},}}")


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is made of whole words, numbers or parts of an identifier, or is a long secret.

    "Ann" stands alone in "Ann's", "mailAnnToday" and "ann_2", but not in "planning" or "Anna".
    """
    if _is_edge(text, start) and _is_edge(text, end):
        return True
    found = text[start:end]
    return len(found.split()) == 1 and (len(found) >= _LONG or is_random(found, _RANDOM))


def _is_edge(text: str, at: int) -> bool:
    """Whether a word, a number or a part of an identifier begins or ends just before `text[at]`."""
    if not 0 < at < len(text):
        return True
    before, after = text[at - 1], text[at]
    if not (_is_in_spaced_word(before) and _is_in_spaced_word(after)) or _ESCAPE.search(text, max(at - 3, 0), at):
        return True
    if before.isdigit() != after.isdigit():
        return not _is_in_hash(text, at)
    # A capital begins a part in "getName", and the last of several does in "HTTPName".
    return after.isupper() and (not before.isupper() or text[at + 1 : at + 2].islower())


def _is_in_spaced_word(character: str) -> bool:
    """Whether it is a letter, an accent or a digit of a script that puts spaces between its words."""
    return unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)


def _is_in_hash(text: str, at: int) -> bool:
    """Whether the place is inside a commit id or the like, whose runs of digits are not numbers."""
    words = _WORD.finditer(text, max(at - _LONG, 0), at + _LONG)
    return any(word.start() < at < word.end() and _HEXADECIMAL.fullmatch(word[0]) for word in words)
