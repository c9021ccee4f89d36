"""Files touched: those most likely to be needed again."""

from collections import defaultdict

from recalld.summary.page import Page, Section
from recalld.summary.text import clip, size
from recalld.summary.work import Work

_BUDGET = 820
_SHOWN = 24
_DECAY = 0.8  # For each session back.
_OTHER_BRANCH = 0.5
_READ = 0.2  # Beside 1 for a change.


def write(work: Work, page: Page) -> None:
    if work.lead is None:
        return
    scores: dict[str, float] = defaultdict(float)
    labels = dict.fromkeys(work.lead.read, "Only read")
    for back, session in enumerate([work.lead, *work.newer[:8], *work.older]):
        weight = _DECAY**back * (_OTHER_BRANCH if work.on_branch(session) else 1)
        for path in session.edited:
            scores[path] += weight
            labels[path] = "Changed" if not back or labels.get(path) == "Changed" else "Changed in other sessions"
        for path in session.read:
            scores[path] += weight * _READ

    groups: dict[str, list[str]] = {"Changed": [], "Changed in other sessions": [], "Only read": []}
    room = _BUDGET
    for path in sorted(labels, key=scores.__getitem__, reverse=True)[:_SHOWN]:
        if (room := room - size(path) - 2) >= 0:
            groups[labels[path]].append(clip(path, _BUDGET))
    for label, paths in groups.items():
        if paths:
            page.add(Section.FILES, f"- {label}: {', '.join(paths)}")
