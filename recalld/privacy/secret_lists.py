"""Finds the rest of a list whose first value is a secret."""

import re
from collections.abc import Iterator

from recalld.privacy.secret_values import JUDGED, compiled, is_random
from recalld.privacy.spans import Span

_SEPARATOR = r"""[\s,;"'`|*-]{1,40}+(?:\d\d?[.)] )?"""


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
