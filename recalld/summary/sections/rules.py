"""Rules and decisions: pinned notes, and what the user laid down."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from recalld.summary.page import Line, Page, Section
from recalld.summary.statements import Statement
from recalld.summary.terms import Terms, share, terms
from recalld.summary.text import counted, day, quote
from recalld.summary.work import Work

_LABELS = {"rule": "Rule", "choice": "Chose", "answer": "Chose"}
_ALIKE = 0.6
_PASSING_SESSIONS = 3  # How long an answer or a remark is shown.


def write(work: Work, page: Page) -> None:
    notes = (Line(f"- Note ({day(note.at)}): {quote(note.text, 1200)}") for note in work.notes[:100])
    _all_or_count(page, notes, len(work.notes), "note", budget=2500)
    rules = [_line(said) for said in work.book if said.force == "rule"]
    _all_or_count(page, rules, len(rules), "rule", budget=1600)
    page.fill(Section.RULES, _asked_again(work), 250)
    lasting = (_line(said) for said in work.book if said.force in ("preference", "choice"))
    page.fill(Section.RULES, lasting, 700, may_repeat=True)
    page.fill(Section.RULES, map(_line, _passing(work)), 550)


def _all_or_count(page: Page, lines: Iterable[Line], count: int, noun: str, budget: int) -> None:
    if left_out := count - page.fill(Section.RULES, lines, budget, may_repeat=True):
        page.add(Section.RULES, f"- …and {counted(left_out, f'more {noun}')}, for which there is no room")


@lru_cache(maxsize=256)
def _line(said: Statement) -> Line:
    about = f" — {said.about}" if said.about else ""
    text = f"- {_LABELS.get(said.force, 'Said')} ({day(said.at)}): {quote(said.words, 260)}{about}"
    return Line(text, terms(said.words + about))


def _passing(work: Work) -> Iterator[Statement]:
    """A remark in the last request is left out: that is quoted whole."""
    horizon = work.older[_PASSING_SESSIONS].end if work.older[_PASSING_SESSIONS:] else 0
    latest = work.turns[0].start if work.turns else 0
    for said in work.book:
        if said.at > horizon and (said.force == "answer" or (said.force == "remark" and said.at != latest)):
            yield said


def _asked_again(work: Work) -> Iterator[Line]:
    """Short requests that the user had to make in several sessions."""
    asks = [(ask.gist, ask.words, session.session) for session in work.sessions for ask in reversed(session.asks)]
    # Only a request that mostly has words of other sessions' requests can be a repeat.
    spread = Counter(term for term, _ in {(term, session) for gist, _, session in asks for term in gist})
    common = {term for term, sessions in spread.items() if sessions > 1}
    asks = [ask for ask in asks if share(ask[0], common) >= _ALIKE]
    shown: list[Terms] = []
    for gist, words, _ in asks:
        if not any(share(known, gist) >= _ALIKE for known in shown):
            near = (ask for ask in asks if not gist.isdisjoint(ask[0]))
            sessions = {session for other, _, session in near if len(gist & other) >= _ALIKE * len(gist | other)}
            if len(sessions) > 1:
                shown.append(gist)
                yield Line(f"- Asked in {len(sessions)} sessions: {quote(words, 120)}", terms(words))
