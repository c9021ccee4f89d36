"""Whether later work has settled a step."""

from recalld.summary.terms import Terms, terms
from recalld.summary.work import Work


def settled(step: Terms, at: int, work: Work, enough: float = 0.6) -> bool:
    """Whether something after `at` reports enough of the step's terms as done."""
    needed = max(1, enough * len(step))
    later = (session for session in work.sessions if session.end > at)
    digested = (work.memo(terms, done.text) for session in later for done in session.finished if done.at > at)
    read = (report for turn, _ in work.trail if turn.start > at for report in turn.reports)
    return any(len(step & report) >= needed for reports in (digested, read) for report in reports)
