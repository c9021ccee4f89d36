"""Decodes JSON that JavaScript wrote. A field that is declared as `msgspec.Raw` stays undecoded until it is needed."""

import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Raw

T = TypeVar("T")
FilePath = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^[^\x00]*$")]  # For a field that names a file.

NULL = Raw(b"null")  # The default of an undecoded field.

# Escaped backslashes and whole pairs are matched too, so that the group holds only a lone half.
_SURROGATE = re.compile(rb"(?i)\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")
_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


class Text(msgspec.Struct, gc=False):
    text: str = ""


def decode(data: bytes | bytearray | Raw, shape: type[T]) -> T:
    """Decode JSON, with U+FFFD for half an emoji or invalid UTF-8. Raises ValueError, and nothing else."""
    decoder: msgspec.json.Decoder[T] = _decoder(shape)
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            whole = _SURROGATE.sub(lambda match: rb"\ufffd" if match[1] else match[0], data)
            return decoder.decode(whole.decode("utf-8-sig", "replace"))
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None


def part(raw: Raw | bytes | bytearray | str, shape: type[T], *path: str) -> T | None:
    """Decode a part of a record in the given shape; return None if it has another.

    A `path` leads into nested objects: `part(raw, str, "commit", "sha")` is the hash in `{"commit": {"sha": …}}`.
    """
    data = raw.encode(errors="replace") if isinstance(raw, str) else raw
    try:
        for name in path:
            data = decode(data, dict[str, Raw])[name]
        return decode(data, shape)
    except (KeyError, ValueError):
        return None


def text_of(*fields: Raw) -> str:
    """Return the text of the first of these fields that is a string or a list of text parts."""
    for field in fields:
        if (first := memoryview(field)[0]) == ord('"'):
            return decode(field, str)
        if first == ord("["):
            return "\n".join(each.text for each in part(field, list[Text]) or () if each.text)
    return ""
