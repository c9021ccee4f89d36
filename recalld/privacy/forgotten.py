"""Recognises a forgotten text when it comes again, without keeping it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import pbkdf2_hmac

import msgspec
import numpy as np
from numpy.typing import NDArray

from recalld.privacy.spans import Span, replace_spans
from recalld.privacy.word_edges import stands_alone

MARK = "[forgotten]"
MAX_TEXT = 100_000

Codes = NDArray[np.uint32]
Places = NDArray[np.intp]

_WINDOW = 1_000_000  # Characters hashed at once, which bounds the memory.
_SPACE = np.uint32(32)
_BASE = 0x9E3779B1  # Odd, so it has an inverse modulo 2**32.
_ASCII = re.compile("[\0-\x7f]+")
_NOT_ASCII = re.compile("[^\0-\x7f]+")
_PLAIN = {"İ": "I", "’": "'", "\u2010": "-", "\u2011": "-", **dict.fromkeys("\x85\u2028\u2029", " ")}


class Fingerprint(msgspec.Struct, frozen=True):
    """Stands for a text. `hint`, 16 bits of a rolling hash, finds candidates; the salted `slow_hash` confirms."""

    length: int
    hint: int
    salt: bytes
    slow_hash: bytes = msgspec.field(name="digest")


def fingerprint(text: str, salt: bytes) -> Fingerprint:
    codes = _whole(text)
    return Fingerprint(len(codes), int(_hints(_sums(codes), len(codes))[0]), salt, _slow_hash(codes.tobytes(), salt))


def remove(text: str, forgotten: Sequence[Fingerprint]) -> str:
    """Replace each forgotten text that stands alone, in any case, spacing or Unicode form, with MARK."""
    return replace_spans(text, _spans(text, forgotten), MARK)


def find(text: str, forgotten: Sequence[Fingerprint]) -> list[str]:
    """Return the forgotten texts as they stand in `text`, the longest first."""
    found = dict.fromkeys(text[start:end] for start, end in _spans(text, forgotten))
    return sorted(found, key=len, reverse=True)


def spellings(wanted: str, text: str) -> list[str]:
    """Return the other Unicode forms in which `wanted` stands in `text`. Quicker than `find`, as it hashes nothing."""
    needle, found = _whole(wanted).tobytes(), set()
    for window in (text[offset : offset + _WINDOW + 2 * MAX_TEXT] for offset in range(0, len(text), _WINDOW)):
        if (forms := _forms(window)) or not wanted.isascii():
            codes, places = _folded(window, forms)
            data, at = codes.tobytes(), -1
            while needle and (at := data.find(needle, at + 1)) >= 0:
                if at % 4 == 0 and (span := _span(places, at // 4, len(needle) // 4)):
                    found.add(window[slice(*span)])
    return sorted(found, key=len, reverse=True)


def _spans(text: str, forgotten: Sequence[Fingerprint]) -> Iterator[Span]:
    if not forgotten or (text.isascii() and all(known.length > len(text) for known in forgotten)):
        return
    for offset in range(0, len(text), _WINDOW):
        window = text[offset : offset + _WINDOW + 2 * MAX_TEXT]
        # Release 0.1.0 made its fingerprints without the plain forms.
        for forms in ({}, plain) if (plain := _forms(window)) else ({},):
            codes, places = _folded(window, forms)
            sums = _sums(codes)
            for known in (known for known in forgotten if 0 < known.length <= len(codes)):
                for start in np.flatnonzero(_hints(sums, known.length) == known.hint).tolist():
                    span = _span(places, start, known.length)
                    if not (span and stands_alone(text, offset + span[0], offset + span[1])):
                        continue
                    if _slow_hash(codes[start : start + known.length].tobytes(), known.salt) == known.slow_hash:
                        yield offset + span[0], offset + span[1]


def _span(places: Places, start: int, length: int) -> Span | None:
    """Return where a run of codes stands in the text; None if it ends within a character, as "e" does in "é"."""
    end = start + length
    if end < len(places) and places[end] == places[end - 1]:
        return None
    return int(places[start]), int(places[end - 1]) + 1


def _whole(text: str) -> Codes:
    """Return the codes by which a text is looked for."""
    plain = text.translate(_forms(text)).strip()
    return _folded(plain, {})[0]


def _forms(text: str) -> dict[int, str]:
    """Return the plain form of each character in the text that has one: decomposed, and empty if it is invisible."""
    forms = {}
    for character in () if text.isascii() else set(_ASCII.sub("", text)):
        form = "" if unicodedata.category(character) == "Cf" else unicodedata.normalize("NFKD", character)
        if (form := _PLAIN.get(character, form)) != character:
            forms[ord(character)] = form
    return forms


def _folded(text: str, forms: dict[int, str]) -> tuple[Codes, Places]:
    """Return the code points in these `forms` and in lower case, with each run of white space as one.

    Also returns where in `text` each stands.
    """
    plain = _NOT_ASCII.sub(lambda found: found[0].translate(forms), text) if forms else text
    lower = plain.replace("İ", "I").lower().replace("ς", "σ")  # As long as `plain`.
    codes = np.maximum(_codes(lower), _SPACE)
    places = np.flatnonzero((codes != _SPACE) | (np.roll(codes, 1) != _SPACE))
    if not forms:
        return codes[places], places
    widths = np.ones(max(forms) + 2, np.uint8)  # The last is for all higher code points.
    widths[list(forms)] = [len(form) for form in forms.values()]
    return codes[places], np.repeat(np.arange(len(text)), widths.take(_codes(text), mode="clip"))[places]


def _codes(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _sums(codes: Codes) -> tuple[Codes, Codes]:
    """Return running sums of code point × BASE**position, and the powers that shift a stretch back to the start."""
    up, down = (np.full(len(codes), b, np.uint32).cumprod(dtype=np.uint32) for b in (_BASE, pow(_BASE, -1, 2**32)))
    return np.concatenate((np.zeros(1, np.uint32), (codes * up * np.uint32(_BASE)).cumsum(dtype=np.uint32))), down


def _hints(sums: tuple[Codes, Codes], length: int) -> Codes:
    running, down = sums
    return ((running[length:] - running[:-length]) * down[: len(running) - length]) >> np.uint32(16)


@lru_cache(maxsize=64)
def _slow_hash(codes: bytes, salt: bytes) -> bytes:
    return pbkdf2_hmac("sha256", codes, salt, 5000, 16)
