"""Writes out what a first prompt brought back."""

from collections.abc import Sequence
from datetime import UTC, datetime

from recalld.search.query import Hit

_SPEAKERS = {"prompt": "user", "reply": "Claude"}


def recalled(hits: Sequence[Hit], budget: int) -> str:
    """One dated line per hit, oldest first, in at most `budget` bytes. The best hits get the room."""
    lines = []
    for hit in hits:
        day = datetime.fromtimestamp(hit.at / 1000, UTC).date()
        line = f"- {day} {hit.id} {_SPEAKERS.get(hit.kind, hit.kind)}: {' '.join(hit.text.split())}"
        if (size := len(line.encode()) + 1) <= budget:
            budget -= size
            lines.append((hit.at, line))
    return "\n".join(line for _, line in sorted(lines, key=lambda dated: dated[0]))
