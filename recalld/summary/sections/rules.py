"""Rules and decisions: pinned notes, and what the user laid down."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from recalld.summary.digest import Ask
from recalld.summary.page import Line, Page, Section
from recalld.summary.statements import Statement
from recalld.summary.terms import Terms, share, terms
from recalld.summary.text import counted, day, quote
from recalld.summary.work import Work

_LABELS = {"rule": "Rule", "choice": "Chose", "answer": "Chose"}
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
    asked: dict[Terms, dict[str, Ask]] = defaultdict(dict)
    for session in work.sessions:
        for ask in reversed(session.asks):
            asked[ask.gist].setdefault(session.session, ask)
    shown: list[Terms] = []
    for gist, asks in asked.items():
        alike = (
            other for other in asked if not gist.isdisjoint(other) and len(gist & other) >= 0.6 * len(gist | other)
        )
        sessions = {session for other in alike for session in asked[other]}
        if len(sessions) >= 2 and not any(share(known, gist) >= 0.6 for known in shown):
            shown.append(gist)
            words = next(iter(asks.values())).words
            yield Line(f"- Asked in {len(sessions)} sessions: {quote(words, 120)}", terms(words))
