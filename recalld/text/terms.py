"""Turns text into terms: 32-bit hashes of its stems, the same way for passages and for queries."""

import re
import sys
import zlib
from array import array
from collections.abc import Callable
from typing import AnyStr

from recalld.text.stems import SNOWBALL_VERSION, stem
from recalld.text.words import HAN, STOP_WORDS, words

# Whatever stores terms must be built again when this changes. Raise the number with any change to how they are made.
VERSION = zlib.crc32(f"4 {SNOWBALL_VERSION} {sorted(STOP_WORDS)}".encode())

# Turns ASCII punctuation into spaces, which leaves names such as `parse_url` whole.
_SPACED = bytes(code if code > 127 or chr(code).isalnum() or chr(code) == "_" else 32 for code in range(256))
_NAME = re.compile(r"[A-Za-z0-9]++(?:_++[A-Za-z0-9]++)*+")
HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_COMMIT = re.compile("[0-9a-f]{8,40}")  # Git shows the first seven.
_PLAIN_WORD = re.compile(f"(?!{_COMMIT.pattern}$)(?:[A-Z]?[a-z0-9]++|[A-Z]++[0-9]*+)")  # It gives one term at most.
_IDEOGRAPH = re.compile(f"[{HAN}]")  # One is often a whole word.


class _Memo(dict[AnyStr, bytes]):
    """A cache of at most `limit` results, emptied when it is full. A hit is a plain look-up, with no Python call."""

    def __init__(self, compute: Callable[[AnyStr], bytes], limit: int) -> None:
        self._compute: Callable[[AnyStr], bytes] = compute
        self._limit = limit

    def __missing__(self, key: AnyStr) -> bytes:
        found = self._compute(key)
        if len(key) <= 64:
            if len(self) >= self._limit:
                self.clear()
            self[key] = found
        return found


def _hashed_stem(word: str) -> bytes:
    if word in STOP_WORDS:
        return b""
    return zlib.crc32(stem(word).encode()).to_bytes(4, sys.byteorder)


class Tokenizer:
    """Turns text into terms, caching those of up to `limit` words at about 250 bytes each.

    `term_of` gives the bytes that stand for one folded word. The report passes its own, which also lists the words.
    """

    def __init__(self, limit: int, term_of: Callable[[str], bytes] = _hashed_stem) -> None:
        self._words = _Memo(term_of, limit)
        self._tokens = _Memo(self._token_terms, limit)

    def packed(self, text: str) -> bytes:
        """The terms of the text in order, by default four bytes each. Stop words give none."""
        return b"".join(map(self._tokens.__getitem__, text.encode(errors="replace").translate(_SPACED).split()))

    def _token_terms(self, raw: bytes) -> bytes:
        """Return a token's terms. `parseURL` and `parse_url` both give their two parts and the whole."""
        token = raw.decode()
        if _PLAIN_WORD.fullmatch(token):
            return self._words[token.lower()]
        spaced = token if token.islower() else HUMP.sub(" ", token)
        found = words(spaced)
        if "_" in token or spaced != token:
            names = (name for name in _NAME.findall(token) if "_" in name or HUMP.search(name))
            found += [name.replace("_", "").lower() for name in names]
        if "\u200c" in token:  # Persian is typed with and without the half-space.
            found += words(token.replace("\u200c", ""))
        if _COMMIT.fullmatch(token):
            found.append(token[:7])
        return b"".join(map(self._words.__getitem__, found + _IDEOGRAPH.findall(token)))


packed = Tokenizer(30_000).packed


def terms(text: str) -> list[int]:
    return array("I", packed(text)).tolist()
