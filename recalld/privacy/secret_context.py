"""Finds secrets by what surrounds them, in any syntax: a line about a secret, or a list after another secret."""

import re
from collections.abc import Iterator

from recalld.privacy.secret_values import JUDGED, compiled, is_random
from recalld.privacy.spans import Span

_REACH = 80
_SECRET = r"(?i)secret|token|passw|credential|api.?key|o?auth(?:orization|handler|entic)|cookie|crypt|cipher"
_VALUE_PLACE = r"""(?:[(,] ?b?['"]|(?:echo|printf|value|body) ['"]?| \w+=|(?i:authorization)['"]?: ['"]?[\w-]+ )\Z"""
_LAST_ARGUMENT = r"""\w(?<![iI][dD])\((?:["'][\w.-]{1,60}["'], ?)?["']\Z"""  # As a client is given its key.
_ID = r"(?i)(?:id|sha|hash|digest|sum|commit|rev|ref|user|name|key|public)s?\d*(?![a-z])"
_SEPARATOR = r"""[\s,;"'`|*-]{1,40}+(?:\d\d?[.)] )?"""


def is_announced(text: str, start: int, end: int) -> bool:
    """Whether a random word is a client's argument, or a value on a line that speaks of a secret and not of an id."""
    before, after = _line_around(text, start, end)
    if end - start == 32 and after[1:2] == ")" and compiled(_LAST_ARGUMENT).search(before):
        return True
    return bool(
        compiled(_VALUE_PLACE).search(before)
        and after[:1] in ("", " ", "\r", "'", '"')
        and compiled(_SECRET).search(f"{before} {after}")
        and not compiled(_ID).search(before[-30:])
    )


def _line_around(text: str, start: int, end: int) -> tuple[str, str]:
    """Return what stands within reach before and after a word, on its line."""
    return text[max(0, start - _REACH) : start].rpartition("\n")[2], text[end : end + _REACH].partition("\n")[0]


def find_siblings(text: str, spans: list[Span]) -> Iterator[Span]:
    """Find the values that follow a secret in a list and have its length and punctuation, as recovery codes do."""
    done = 0
    for start, end in sorted(spans):
        if end <= done or not 8 <= end - start <= JUDGED:
            continue
        shape, done = _shape(text[start:end]), end
        while gap := compiled(_SEPARATOR).match(text, done):
            value = compiled(r"[\w+/=-]*").match(text, gap.end(), gap.end() + JUDGED + 1)
            if not value or _shape(value[0]) != shape or not _is_code(value[0]):
                break
            done = value.end()
            yield value.span()


def _is_code(value: str) -> bool:
    return value.isdigit() or is_random(value.replace("-", ""), 8)


def _shape(value: str) -> str:
    return re.sub(r"[\w+/]", "x", value)
