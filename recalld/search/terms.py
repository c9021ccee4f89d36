"""Turns text into terms: 32-bit hashes of its stems, the same way for passages and for queries."""

import re
import zlib
from array import array

from recalld.history.words import STOP_WORDS, words
from recalld.search.stems import stem

_NAME = re.compile(r"[A-Za-z0-9]++(?:_++[A-Za-z0-9]++)*+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_COMMIT = re.compile("[0-9a-f]{8,40}")  # Git shows the first seven.
_IDEOGRAPH = re.compile("[\u3400-\u9fff\U00020000-\U0003134f]")


def _hashed(stems: list[str]) -> bytes:
    return array("I", [zlib.crc32(word.encode()) for word in stems]).tobytes()


def _stems(token: str) -> list[str]:
    """`parseURL` and `parse_url` both give their two parts and the whole, so each finds the other."""
    found = [word for word in words(_HUMP.sub(" ", token)) if word not in STOP_WORDS]
    found += [name.replace("_", "").lower() for name in _NAME.findall(token) if "_" in name or _HUMP.search(name)]
    found += [word[:7] for word in found if _COMMIT.fullmatch(word)]
    return [*map(stem, found), *_IDEOGRAPH.findall(token)]  # One ideograph is often a whole word.


class _Tokens(dict[str, bytes]):
    """Remembers the terms of short tokens: most of a history is the same few thousand."""

    def __missing__(self, token: str) -> bytes:
        found = _hashed(_stems(token))
        if len(token) <= 80:
            if len(self) >= 40_000:
                self.clear()
            self[token] = found
        return found


_TOKENS = _Tokens()


def packed(text: str) -> bytes:
    """The terms of the text in order, four bytes each. Stop words give none."""
    return b"".join(map(_TOKENS.__getitem__, text.split()))


def terms(text: str) -> list[int]:
    return array("I", packed(text)).tolist()
