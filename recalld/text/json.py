"""Decodes JSON that JavaScript wrote."""

import re
from functools import cache
from typing import Any, TypeVar, cast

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


def part(raw: msgspec.Raw | str, shape: type[T]) -> T | None:
    """Decode a part of a record in the given shape; return None if it has another."""
    try:
        return cast(T, _decoder(cast(type, shape)).decode(raw))
    except (ValueError, RecursionError):
        return None


@cache
def _decoder(shape: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)
