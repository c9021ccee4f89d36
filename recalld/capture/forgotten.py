"""Recognises a forgotten text when it comes again, without keeping it."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import pbkdf2_hmac

import msgspec
import numpy as np
from numpy.typing import NDArray

MARK = "[forgotten]"

_BASE = 0x9E3779B1  # Odd, so it has an inverse modulo 2**32.


class Fingerprint(msgspec.Struct, frozen=True):
    """`hint` is 16 bits of a rolling hash, which finds candidates; the salted, slow `digest` confirms one."""

    length: int
    hint: int
    salt: bytes
    digest: bytes


def fingerprint(text: str, salt: bytes) -> Fingerprint:
    folded = _fold(text)
    return Fingerprint(len(folded), int(_hints(_sums(folded), len(folded))[0]), salt, _digest(folded, salt))


def remove(text: str, forgotten: Sequence[Fingerprint]) -> str:
    """Replace each forgotten text, in any case, with MARK."""
    if not (forgotten := [known for known in forgotten if 0 < known.length <= len(text)]):
        return text
    folded = _fold(text)
    sums = _sums(folded)
    spans = sorted(
        (start, start + known.length)
        for known in forgotten
        for start in np.flatnonzero(_hints(sums, known.length) == known.hint).tolist()
        if _digest(folded[start : start + known.length], known.salt) == known.digest
    )
    kept, position = [], 0
    for start, end in spans:
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    return MARK.join([*kept, text[position:]])


def _fold(text: str) -> str:
    """Lower case, character for character."""
    return text.replace("İ", "I").lower().replace("ς", "σ")


def _sums(text: str) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Running sums of code point × BASE**position, and the powers that shift a stretch back to the start."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    up, down = (np.full(len(codes), b, np.uint32).cumprod(dtype=np.uint32) for b in (_BASE, pow(_BASE, -1, 2**32)))
    return np.concatenate((np.zeros(1, np.uint32), (codes * up * up.dtype.type(_BASE)).cumsum(dtype=np.uint32))), down


def _hints(sums: tuple[NDArray[np.uint32], NDArray[np.uint32]], length: int) -> NDArray[np.uint32]:
    running, down = sums
    return ((running[length:] - running[:-length]) * down[: len(running) - length]) >> np.uint32(16)


@lru_cache(maxsize=64)
def _digest(text: str, salt: bytes) -> bytes:
    return pbkdf2_hmac("sha256", text.encode("utf-8", "surrogatepass"), salt, 5000, 16)
