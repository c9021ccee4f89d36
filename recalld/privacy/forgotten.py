"""Recognises a forgotten text when it comes again, without keeping it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import pbkdf2_hmac

import msgspec
import numpy as np
from numpy.typing import NDArray

MARK = "[forgotten]"
MAX_TEXT = 100_000

Codes = NDArray[np.uint32]

_WINDOW = 1_000_000  # Characters hashed at once, which bounds the memory.
_SPACE = np.uint32(32)
_BASE = 0x9E3779B1  # Odd, so it has an inverse modulo 2**32.


class Fingerprint(msgspec.Struct, frozen=True):
    """Stands for a text. `hint`, 16 bits of a rolling hash, finds candidates; the salted, slow `digest` confirms."""

    length: int
    hint: int
    salt: bytes
    digest: bytes


def fingerprint(text: str, salt: bytes) -> Fingerprint:
    codes, _ = _folded(text.strip())
    return Fingerprint(len(codes), int(_hints(_sums(codes), len(codes))[0]), salt, _digest(codes.tobytes(), salt))


def remove(text: str, forgotten: Sequence[Fingerprint]) -> str:
    """Replace each forgotten text, in any case and with any spacing, with MARK."""
    kept, position = [], 0
    for start, end in sorted(_spans(text, forgotten)):
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    return MARK.join([*kept, text[position:]])


def find(text: str, forgotten: Sequence[Fingerprint]) -> list[str]:
    """Return the forgotten texts as they stand in `text`, the longest first."""
    found = dict.fromkeys(text[start:end] for start, end in _spans(text, forgotten))
    return sorted(found, key=len, reverse=True)


def _spans(text: str, forgotten: Sequence[Fingerprint]) -> Iterator[tuple[int, int]]:
    if not any(0 < known.length <= len(text) for known in forgotten):
        return
    for offset in range(0, len(text), _WINDOW):
        codes, places = _folded(text[offset : offset + _WINDOW + 2 * MAX_TEXT])
        sums = _sums(codes)
        for known in (known for known in forgotten if 0 < known.length <= len(codes)):
            for start in np.flatnonzero(_hints(sums, known.length) == known.hint).tolist():
                if _digest(codes[start : start + known.length].tobytes(), known.salt) == known.digest:
                    yield offset + int(places[start]), offset + int(places[start + known.length - 1]) + 1


def _folded(text: str) -> tuple[Codes, NDArray[np.intp]]:
    """Return the code points in lower case, with each run of white space as one, and where in `text` each stands."""
    lower = text.replace("İ", "I").lower().replace("ς", "σ")  # As long as `text`.
    codes = np.maximum(np.frombuffer(lower.encode("utf-32-le", "surrogatepass"), "<u4"), _SPACE)
    places = np.flatnonzero((codes != _SPACE) | (np.roll(codes, 1) != _SPACE))
    return codes[places], places


def _sums(codes: Codes) -> tuple[Codes, Codes]:
    """Return running sums of code point × BASE**position, and the powers that shift a stretch back to the start."""
    up, down = (np.full(len(codes), b, np.uint32).cumprod(dtype=np.uint32) for b in (_BASE, pow(_BASE, -1, 2**32)))
    return np.concatenate((np.zeros(1, np.uint32), (codes * up * np.uint32(_BASE)).cumsum(dtype=np.uint32))), down


def _hints(sums: tuple[Codes, Codes], length: int) -> Codes:
    running, down = sums
    return ((running[length:] - running[:-length]) * down[: len(running) - length]) >> np.uint32(16)


@lru_cache(maxsize=64)
def _digest(codes: bytes, salt: bytes) -> bytes:
    return pbkdf2_hmac("sha256", codes, salt, 5000, 16)
