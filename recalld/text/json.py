"""Decodes JSON that JavaScript wrote."""

import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

# Escaped backslashes and whole pairs are matched too, so that the group holds only a lone half.
_SURROGATE = re.compile(rb"(?i)\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")


def decode(decoder: msgspec.json.Decoder[T], data: bytes | bytearray | msgspec.Raw) -> T:
    """Decode JSON, with U+FFFD for half an emoji or invalid UTF-8. Raises ValueError, and nothing else."""
    try:
        try:
            return decoder.decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            whole = _SURROGATE.sub(lambda match: rb"\ufffd" if match[1] else match[0], data)
            return decoder.decode(whole.decode("utf-8-sig", "replace"))
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None
