"""Writes out what a first prompt brought back."""

from collections.abc import Sequence

import numpy as np

from recalld.search.query import Hit

_DAY = 86_400_000
# A prompt may hold pasted text, so it is not marked as the user's own words, which the model would take for a rule.
_LABELS = {"prompt": "Asked: ", "reply": "Claude: "}


def sitting(hit: Hit) -> tuple[str, int]:
    """Hits from one session on one day share a heading."""
    return hit.session, hit.at // _DAY


def heading(hit: Hit) -> str:
    return f"{np.datetime64(hit.at // _DAY, 'D')} ({hit.id})\n"


def line(kind: str, text: str) -> str:
    return f"- {_LABELS.get(kind, '')}{' '.join(text.split())}\n"


def recalled(hits: Sequence[Hit], budget: int) -> str:
    """A line per hit under dated headings with ids, oldest first, in at most `budget` bytes. The best get the room."""
    groups: dict[tuple[str, int], list[Hit]] = {}
    for hit in hits:
        cost = len((line(hit.kind, hit.text) + ("" if sitting(hit) in groups else heading(hit))).encode())
        if cost <= budget:
            budget -= cost
            groups.setdefault(sitting(hit), []).append(hit)
    return "".join(
        heading(group[0]) + "".join(line(hit.kind, hit.text) for hit in sorted(group, key=lambda hit: hit.at))
        for group in sorted(groups.values(), key=lambda group: group[0].at)
    ).rstrip()
