"""Rules and decisions: pinned notes, and what the user laid down."""

from collections.abc import Iterator

from recalld.summary.cues import without
from recalld.summary.page import Page, Section
from recalld.summary.rules import Statement
from recalld.summary.terms import Terms, terms
from recalld.summary.text import counted, day, quote
from recalld.summary.work import Work

W = dict(rules=1200, choices=900, back=8, asks=250)
_LABELS = {"rule": "Rule", "choice": "Chose", "remark": "Said"}


def write(work: Work, page: Page) -> None:
    notes = ((f"- Note ({day(note.at)}): {quote(note.text, 600)}", Terms()) for note in work.notes[:100])
    if left_out := len(work.notes) - page.fill(Section.RULES, notes, 2500):
        page.add(Section.RULES, f"- …and {counted(left_out, 'more note')}, for which there is no room")
    rules = [statement for statement in work.book if statement.force == "rule"]
    page.fill(Section.RULES, ((_line(rule), Terms()) for rule in rules), W["rules"])
    for rule in rules:
        page.claim(terms(rule.words))
    page.fill(Section.RULES, _asked_again(work), W["asks"])
    horizon = work.older[W["back"]].end if len(work.older) > W["back"] else 0
    others = [s for s in work.book if s.force == "choice" or (s.force == "remark" and (s.at > horizon or s.forbids))]
    page.fill(Section.RULES, ((_line(other), terms(f"{other.words} {other.about}")) for other in others), W["choices"])


def _line(statement: Statement) -> str:
    about = f" — {statement.about}" if statement.about else ""
    return f"- {_LABELS[statement.force]} ({day(statement.at)}): {quote(statement.words, 260)}{about}"


def _asked_again(work: Work) -> Iterator[tuple[str, Terms]]:
    """Short requests that the user had to make in several sessions."""
    asks = [
        (ask, terms(without(ask.text, "chore", "opener")), s.session) for s in work.sessions for ask in s.asks[::-1]
    ]
    for ask, gist, _ in asks:
        sessions = {session for _, other, session in asks if len(gist & other) >= 0.6 * len(gist | other)}
        if len(sessions) >= 2:
            yield f"- Asked in {len(sessions)} sessions: {quote(ask.text, 120)}", terms(ask.text)
