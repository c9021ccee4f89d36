"""Rules and decisions: pinned notes, and what the user laid down."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from recalld.summary.digest import Ask
from recalld.summary.page import Line, Page, Section
from recalld.summary.statements import Statement
from recalld.summary.terms import Terms, heft, share, terms
from recalld.summary.text import counted, day, quote
from recalld.summary.work import Work

_LABELS = {"rule": "Rule", "preference": "Said", "choice": "Chose", "answer": "Chose"}
_ANSWERS = 4
_ALIKE = 0.6
_LASTING = ("preference", "choice")


def write(work: Work, page: Page) -> None:
    notes = (Line(f"- Note ({day(note.at)}): {quote(note.text, 1200)}") for note in work.notes[:100])
    _all_or_count(page, notes, len(work.notes), "note", budget=2500)
    rules = [work.memo(_line, said) for said in work.book if said.force == "rule"]
    _all_or_count(page, rules, len(rules), "rule", budget=1600)
    page.fill(
        Section.RULES, (work.memo(_line, said) for said in work.book if said.force in _LASTING), 900, may_repeat=True
    )
    page.fill(Section.RULES, _asked_again(work), 250)
    page.fill(Section.RULES, (work.memo(_line, said) for said in _answers(work)), 600)


def _all_or_count(page: Page, lines: Iterable[Line], count: int, noun: str, budget: int) -> None:
    if left_out := count - page.fill(Section.RULES, lines, budget, may_repeat=True):
        page.add(Section.RULES, f"- …and {counted(left_out, f'more {noun}')}, for which there is no room")


def _line(said: Statement) -> Line:
    return Line(f"- {_LABELS[said.force]} ({day(said.at)}): {said.told}", terms(said.told))


def _answers(work: Work) -> list[Statement]:
    """Those that shaped the leading work. Older ones are told with their sessions."""
    own = {said.at for said in work.lead.statements} if work.lead else set()
    return [said for said in work.book if said.force == "answer" and said.at in own][:_ANSWERS]


def _asked_again(work: Work) -> Iterator[Line]:
    """Short requests that the user had to make in several sessions."""
    asks = tuple(session.asks for session in work.sessions if session.asks)
    for sessions, words in work.memo(_recurring, asks):
        yield Line(f"- Asked in {sessions} sessions: {quote(words, 120)}", terms(words))


def _recurring(by_session: Sequence[Sequence[Ask]]) -> list[tuple[int, str]]:
    # Only a request that mostly has words of other sessions' requests can be a repeat.
    spread = Counter(chain.from_iterable({term for ask in asks for term in ask.gist} for asks in by_session))
    common = {term for term, sessions in spread.items() if sessions > 1}
    candidates = [
        (Terms(ask.gist), ask.words, session)
        for session, asks in enumerate(by_session)
        for ask in reversed(asks)
        if len(common.intersection(ask.gist)) >= _ALIKE * len(ask.gist)
    ]
    found: dict[Terms, tuple[int, str]] = {}
    for gist, words, _ in candidates:
        near = (ask for ask in candidates if not gist.isdisjoint(ask[0]))
        sessions = {session for other, _, session in near if len(gist & other) >= _ALIKE * len(gist | other)}
        enough = 2 if heft(gist) >= 2 and "/" not in words else 3
        if len(sessions) >= enough and not any(share(known, gist) >= _ALIKE for known in found):
            found[gist] = len(sessions), words
    return list(found.values())
