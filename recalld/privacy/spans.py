"""Replaces stretches of a text with a mark."""

from collections.abc import Iterable

Span = tuple[int, int]  # The start and the end of a stretch, as for a slice.


def replace_spans(text: str, spans: Iterable[Span], mark: str) -> str:
    """Put `mark` in the place of each span. Spans that overlap or touch share one mark."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += text[done:start], mark
        done = max(done, end)
    return "".join(parts) + text[done:]
