"""Rules and decisions: pinned notes, and what the user laid down."""

from collections.abc import Iterator

from recalld.summary.cues import without
from recalld.summary.page import Line, Page, Section
from recalld.summary.statements import Force, Statement
from recalld.summary.terms import Terms, share, terms
from recalld.summary.text import counted, day, quote
from recalld.summary.work import Work

W = dict(rules=1400, choices=600, back=3, asks=250, local=600)
_LABELS: dict[Force, str] = {
    "rule": "Rule",
    "preference": "Said",
    "choice": "Chose",
    "answer": "Chose",
    "remark": "Said",
}


def write(work: Work, page: Page) -> None:
    notes = (Line(f"- Note ({day(note.at)}): {quote(note.text, 600)}") for note in work.notes[:100])
    if left_out := len(work.notes) - page.fill(Section.RULES, notes, 2500):
        page.add(Section.RULES, f"- …and {counted(left_out, 'more note')}, for which there is no room")
    # Rules that differ in one word are still two rules, so they are not checked for repeats.
    page.fill(Section.RULES, (Line(_line(said).text) for said in work.book if said.force == "rule"), W["rules"])
    page.fill(Section.RULES, _asked_again(work), W["asks"])
    lasting = (said for said in work.book if said.force in ("preference", "choice"))
    page.fill(Section.RULES, map(_line, lasting), W["choices"])
    horizon = work.older[W["back"]].end if len(work.older) > W["back"] else 0
    latest = work.turns[0].start if work.turns else 0
    passing = (
        s for s in work.book if s.at > horizon and (s.force == "answer" or (s.force == "remark" and s.at != latest))
    )
    page.fill(Section.RULES, map(_line, passing), W["local"])


def _line(said: Statement) -> Line:
    about = f" — {said.about}" if said.about else ""
    return Line(f"- {_LABELS[said.force]} ({day(said.at)}): {quote(said.words, 260)}{about}", terms(said.words + about))


def _asked_again(work: Work) -> Iterator[Line]:
    """Short requests that the user had to make in several sessions."""
    asks = [
        (ask, terms(without(ask.text, "chore", "opener")), s.session) for s in work.sessions for ask in s.asks[::-1]
    ]
    shown: list[Terms] = []
    for ask, gist, _ in asks:
        sessions = {session for _, other, session in asks if len(gist & other) >= 0.6 * len(gist | other)}
        if len(sessions) >= 2 and len(ask.text) > 6 and not any(share(known, gist) >= 0.6 for known in shown):
            shown.append(gist)
            yield Line(f"- Asked in {len(sessions)} sessions: {quote(ask.text, 120)}", terms(ask.text))
