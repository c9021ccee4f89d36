"""Rules and decisions: pinned notes, and what the user laid down."""

from collections.abc import Iterable, Iterator

from recalld.summary.habits import recurring
from recalld.summary.page import Line, Page, Section
from recalld.summary.statements import Statement
from recalld.summary.terms import terms
from recalld.summary.text import counted, day, quote
from recalld.summary.work import Work

_LABELS = {"rule": "Rule", "preference": "Said", "choice": "Chose", "answer": "Chose"}
_ANSWERS = 4
_HABITS = 5
_LASTING = ("preference", "choice")


def write(work: Work, page: Page) -> None:
    notes = (Line(f"- Note ({day(note.at)}): {quote(note.text, 1200)}") for note in work.notes[:100])
    _all_or_count(page, notes, len(work.notes), "note", budget=2500)
    rules = [work.memo(_line, said) for said in work.book if said.force == "rule"]
    _all_or_count(page, rules, len(rules), "rule", budget=1600)
    page.fill(
        Section.RULES, (work.memo(_line, said) for said in work.book if said.force in _LASTING), 900, may_repeat=True
    )
    page.fill(Section.RULES, _asked_again(work), 450)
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
    for sessions, words in work.memo(recurring, work.asks)[:_HABITS]:
        yield Line(f"- Asked in {sessions} sessions: {quote(words, 200)}", work.memo(terms, words))
