"""Files touched and commands run."""

from collections import Counter

from recalld.summary.page import Page, Section
from recalld.summary.text import clip, size
from recalld.summary.work import Work

W = dict(decay=0.8, read=0.25, budget=800, power=0.3, branch=0.5)


def write(work: Work, page: Page) -> None:
    _files(work, page)
    _commands(work, page)


def _files(work: Work, page: Page) -> None:
    """A file counts for more the more sessions changed it, the later they were, and if they were on this branch."""
    if work.lead is None:
        return
    scores: dict[str, float] = {}
    changed = set()
    for back, session in enumerate([work.lead, *work.newer[:8], *work.older]):
        weight = W["decay"] ** back * (1 if session.branch == work.lead.branch else W["branch"])
        for path, edits in session.edited:
            scores[path] = scores.get(path, 0) + weight * edits ** W["power"]
            changed.add(path)
        for path in session.read:
            scores[path] = scores.get(path, 0) + weight * W["read"]
    latest = {path for path, _ in work.lead.edited}
    groups: dict[str, list[str]] = {"Changed": [], "Changed earlier": [], "Only read": []}
    room = W["budget"]
    for path in sorted(scores, key=lambda path: -scores[path])[:24]:
        room -= size(path) + 2
        if room >= 0 and (path in changed or path in work.lead.read):
            groups["Changed" if path in latest else "Changed earlier" if path in changed else "Only read"].append(path)
    for label, paths in groups.items():
        if paths:
            page.add(Section.FILES, f"- {label}: {', '.join(clip(path, 300) for path in paths)}")


def _commands(work: Work, page: Page) -> None:
    """One that worked of each kind, the most used first."""
    failing = {failure.text for failure in work.lead.failing} if work.lead else set()
    working = [c for session in work.sessions[:6] for c in reversed(session.working) if not c.is_git]
    uses = Counter(command.text for command in working)
    best: dict[str, str] = {}
    for command in sorted(working, key=lambda c: (not c.is_check, -uses[c.text], len(c.text) > 40)):
        if command.text not in failing and len(command.text) <= 70 and (command.is_check or len(best) < 2):
            best.setdefault(command.kind, f"`{command.text}`")
    if best:
        page.add(Section.COMMANDS, ", ".join(list(best.values())[:4]))
