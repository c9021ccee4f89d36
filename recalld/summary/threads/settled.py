"""Whether later work has settled a step."""

from functools import lru_cache

from recalld.summary.excerpts import excerpts
from recalld.summary.terms import Terms, share, terms
from recalld.summary.work import Work

_terms = lru_cache(maxsize=1024)(terms)


def settled(step: Terms, at: int, work: Work, enough: float = 0.6) -> bool:
    """Whether something after `at` reports enough of the step's terms as done."""
    reports = [_terms(done.text) for session in work.sessions for done in session.finished if done.at > at]
    reports += [
        excerpt.passage.terms
        for turn, _ in work.trail
        if turn.start > at
        for excerpt in excerpts(turn)
        if excerpt.source != "plan" and ("done" in excerpt.passage.cues or "done" in excerpt.passage.under)
        if not excerpt.passage.cues & {"step", "question", "later", "lingering"}
    ]
    return any(share(step, report) >= enough for report in reports)
