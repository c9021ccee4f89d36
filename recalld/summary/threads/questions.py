"""Questions that the last turn left with the user, each with what it is about."""

from collections.abc import Iterator, Sequence

from recalld.summary.page import Line
from recalld.summary.passages import Passage, substance
from recalld.summary.terms import Terms, heft
from recalld.summary.text import clip
from recalld.summary.work import Work

_OPTIONS_SHOWN = 4


def lines(work: Work) -> Iterator[Line]:
    if not work.turns or work.carried_on_elsewhere:
        return
    last = work.turns[0]
    for question in last.questions:
        options = " / ".join(question.detail.splitlines())
        yield Line(f"- Unanswered: {clip(question.text, 200)}" + (f" ({clip(options, 160)})" if options else ""))
    reply = last.last_reply
    asked = [passage for passage in reply if _waits(passage, reply)]
    if not asked or last.unheard:
        return
    for passage in asked[-4:-1]:
        yield Line(f"- Unanswered: {passage.text}", passage.terms)
    alternatives = _alternatives(reply, asked[-1])
    about = [] if alternatives else _proposal(reply, asked[-1])
    words = " ".join([*(p.text[:-1] + "." if p.introduces else p.text for p in about), asked[-1].text])
    listed = "".join(f"\n  - {f'({p.label}) ' if p.label else ''}{p.text}" for p in alternatives[:_OPTIONS_SHOWN])
    yield Line(f"- Unanswered: {words}{listed}", Terms().union(*(p.terms for p in (*about, asked[-1], *alternatives))))


def _waits(passage: Passage, reply: Sequence[Passage]) -> bool:
    """Whether it is a question to the user, not a rhetorical one."""
    if "question" not in passage.cues or "pleasantry" in passage.cues or passage.shape not in ("prose", "item"):
        return False
    return "offer" in passage.cues or passage.block >= reply[-1].block - 1


def _alternatives(reply: Sequence[Passage], question: Passage) -> list[Passage]:
    if lettered := [passage for passage in reply if passage.label.isalpha()]:
        return lettered
    near = (p for p in reply if p.shape == "item" and p.opens_line and not p.depth and "question" not in p.cues)
    return [
        p for p in near if p.block == question.block + 1 or ("options" in p.under and question.block - p.block <= 3)
    ]


def _proposal(reply: Sequence[Passage], question: Passage) -> list[Passage]:
    """What a bare "shall I do that?" points to."""
    if "pointer" not in question.cues and substance(question, "offer") >= 3:
        return []
    before = [p for p in reply[: reply.index(question)] if p.shape == "prose" and heft(p.terms) >= 4]
    proposed = [p for p in before if "proposal" in p.cues and "done" not in p.cues]
    return (
        proposed[-1:]
        or [
            p
            for p in before
            if question.block - p.block <= 1 and "pointer" not in p.cues and substance(question, "offer", "chore") < 1
        ][-1:]
    )
