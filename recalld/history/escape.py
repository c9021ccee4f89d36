"""Escapes any text so that it is safe in `history.md`, and undoes that.

Escaped text holds no comment opener, so it cannot imitate a marker, and nothing that an editor or a terminal would
act on. The escapes are HTML character references, which a Markdown viewer shows as the characters.
"""

import re

NEWLINE = "⏎"  # Stands for a line break where text must stay on one line.

_MAX_VALUE = 400  # Characters. Escaped, they still fit the longest word that the parser reads in a marker.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff"
_IN_TEXT = re.compile(rf"[{_UNSAFE}{NEWLINE}]")
_IN_VALUE = re.compile(r"[\s>]")
_REFERENCE = re.compile(r"&#x(10[0-9A-F]{4}|[0-9A-F]{1,5});")
_PLAIN = bytes([9, 10, *range(32, 127)])


def _reference(match: re.Match[str]) -> str:
    return f"&#x{ord(match[0]):X};"


def escape(text: str) -> str:
    text = text.replace("&#x", "&#x26;#x").replace("<!--", "&#x3C;!--")
    if text.isascii() and not text.encode().translate(None, _PLAIN):  # Ten times as quick as the pattern.
        return text
    return _IN_TEXT.sub(_reference, text)


def escape_value(text: str) -> str:
    """Escape a value inside a marker, which must also be short and hold no space."""
    text = text[:_MAX_VALUE]
    if text.isascii() and text.isalnum():
        return text
    return _IN_VALUE.sub(_reference, escape(text))


def unescape(text: str) -> str:
    return _REFERENCE.sub(lambda match: chr(int(match[1], 16)), text) if "&#x" in text else text
