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
_SESSIONS_SHOWN = {"preference": 14, "choice": 14, "answer": 6, "remark": 3}  # Unless it is plain, or a reversal.


def write(work: Work, page: Page) -> None:
    notes = (Line(f"- Note ({day(note.at)}): {quote(note.text, 1200)}") for note in work.notes[:100])
    _all_or_count(page, notes, len(work.notes), "note", budget=2500)
    rules = [_line(said) for said in work.book if said.force == "rule"]
    _all_or_count(page, rules, len(rules), "rule", budget=1600)
    page.fill(Section.RULES, _asked_again(work), 250)
    leanings = [said for said in work.book if said.force in _SESSIONS_SHOWN]
    lasting = [said for said in leanings if said.replaced or (said.plain and said.force in ("preference", "choice"))]
    page.fill(Section.RULES, map(_line, lasting), 600, may_repeat=True)
    passing = list(_passing([said for said in leanings if said not in lasting], work))
    passing.sort(key=lambda said: said.force in ("answer", "remark"))
    page.fill(Section.RULES, map(_line, passing), 800, intro="Perhaps only for the task at hand:")


def _all_or_count(page: Page, lines: Iterable[Line], count: int, noun: str, budget: int) -> None:
    if left_out := count - page.fill(Section.RULES, lines, budget, may_repeat=True):
        page.add(Section.RULES, f"- …and {counted(left_out, f'more {noun}')}, for which there is no room")


@lru_cache(maxsize=256)
def _line(said: Statement) -> Line:
    about = f" — {said.about}" if said.about else ""
    text = f"- {_LABELS.get(said.force, 'Said')} ({day(said.at)}): {quote(said.words, 260)}{about}"
    return Line(text, terms(said.words + about))


def _passing(statements: list[Statement], work: Work) -> Iterator[Statement]:
    """Those of the last few sessions. A remark in the last request is left out, as that is quoted whole."""
    latest = work.turns[0].start if work.turns else 0
    for said in statements:
        older = work.older[_SESSIONS_SHOWN[said.force] :]
        if (said.force, said.at) != ("remark", latest) and (not older or said.at > older[0].end):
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
