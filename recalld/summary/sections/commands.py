"""Commands run: one that worked for each kind of check, the most used first."""

from collections import Counter

from recalld.summary.page import Page, Section
from recalld.summary.work import Work

_SESSIONS = 6
_SHOWN = 4
_LONGEST = 70


def write(work: Work, page: Page) -> None:
    sessions = work.sessions[:_SESSIONS]
    failed_at = {failure.text: failure.at for session in reversed(sessions) for failure in session.failing}
    working = [
        command
        for session in sessions
        for command in reversed(session.working)
        if not command.is_git and len(command.text) <= _LONGEST and command.at > failed_at.get(command.text, -1)
    ]
    uses = Counter(command.text for command in working)
    best: dict[str, str] = {}
    for command in sorted(working, key=lambda c: (not c.is_check, -uses[c.text], len(c.targets))):
        is_current = uses[command.text] > 1 or (work.lead and command.at >= work.lead.start)
        is_whole = (" " in command.text or "/" in command.text) and not command.text.endswith("&")
        if command.is_check or (is_current and is_whole and len(best) < _SHOWN - 1):
            best.setdefault(command.kind, f"`{command.text}`")
    if best:
        page.add(Section.COMMANDS, ", ".join(list(best.values())[:_SHOWN]))
