"""What the last turn asked, announced or did not get to."""

from collections.abc import Iterator, Sequence

from recalld.summary.goal import plan_title
from recalld.summary.page import Line
from recalld.summary.passages import Passage, substance
from recalld.summary.terms import heft, terms
from recalld.summary.text import clip, quote
from recalld.summary.threads.settled import settled
from recalld.summary.turn import Turn, is_announcement
from recalld.summary.work import Work


def lines(work: Work) -> Iterator[Line]:
    if not work.turns:
        return
    last = work.turns[0]
    for question in last.questions:
        options = " / ".join(question.detail.splitlines())
        yield Line(f"- Unanswered: {clip(question.text, 200)}" + (f" ({clip(options, 160)})" if options else ""))
    if last.plan and last.only_planned:
        steps = [p.text for p in last.passages(last.plan)[1:] if p.shape == "heading" and p.text[:1].isdigit()]
        outline = f": {clip('; '.join(steps), 400)}" if steps else ""
        yield Line(f"- Planned, not carried out: {plan_title(last.plan.text)}{outline}", terms(outline))
    elif last.ending != "finished":
        yield from _cut_short(last)
    if not any(session.start > last.end and session.edited for session in work.newer if session.branch == work.branch):
        yield from _open_in(last, work, with_questions=not any(aside.at > last.replied_at for aside in last.asides))
    # Committing or pushing settles little of what the turn before left to do.
    for later, turn in zip(work.turns[:2], work.turns[1:], strict=False):
        if later.edited or later.plan or (later.closing_words and not later.is_chore):
            break
        yield from _open_in(turn, work, with_questions=False)
    yield from _manual_checks(work)


def _cut_short(turn: Turn) -> Iterator[Line]:
    if turn.request.text:
        yield Line(f"- Not finished: {quote(turn.request.text, 120)}")
    for passage in filter(is_announcement, turn.last_reply[-2:]):
        yield Line(f"- Was about to: {passage.text.rstrip(':')}", passage.terms)


def _open_in(turn: Turn, work: Work, *, with_questions: bool) -> Iterator[Line]:
    reply = turn.last_reply
    asked = [passage for passage in reply if _waits(passage, reply)] if with_questions else []
    offered = _offered(reply, asked[-1]) if asked else []
    lead = ""
    for passage in reply:
        is_open = passage in asked or passage in offered or _is_step(passage)
        if not is_open or settled(passage.terms, turn.end, work):
            continue
        if turn is not work.turns[0] and passage.cues & {"chore", "routine"}:
            continue
        prefix = "Unanswered" if passage in asked else passage.lead if passage.lead != lead else ""
        lead = passage.lead
        label = f"({passage.label}) " if passage.label else ""
        text = f"- {prefix}{': ' * bool(prefix)}{label}{passage.text.rstrip(':')}"
        yield Line(text) if passage in asked and heft(passage.terms) < 4 else Line(text, passage.terms)


def _waits(passage: Passage, reply: Sequence[Passage]) -> bool:
    """Whether it is a question to the user, not a rhetorical one."""
    if "question" not in passage.cues or "pleasantry" in passage.cues or passage.shape == "code":
        return False
    return "offer" in passage.cues or passage.block >= reply[-1].block - 1


def _offered(reply: Sequence[Passage], question: Passage) -> list[Passage]:
    """What the question is about: the alternatives listed next to it, or the proposal that "shall I?" points to."""
    near = [p for p in reply if p.shape == "item" and not p.depth and abs(p.block - question.block) <= 2]
    if options := [p for p in near if "options" in p.under or p.block == question.block + 1]:
        return ([option for option in options if option.label] or options)[:4]
    if "pointer" not in question.cues and substance(question, "offer") >= 3:
        return []
    before = [p for p in reply[: reply.index(question)] if p.shape == "prose" and heft(p.terms) >= 4]
    return [p for p in before if "proposal" in p.cues and "done" not in p.cues][-1:]


def _is_step(passage: Passage) -> bool:
    if passage.shape == "heading" or passage.introduces or passage.cues & {"question", "pleasantry"}:
        return False
    if "step" in passage.under and "done" not in passage.cues:
        return passage.depth <= 1
    return "step" in passage.cues and passage.shape != "code" and not is_announcement(passage)


def _manual_checks(work: Work) -> Iterator[Line]:
    """The checks in the plan that need a person, unless the user has spoken of trying the result since."""
    for turn in work.turns[:4]:
        if turn.plan and not turn.only_planned:
            by_hand = [passage.text for passage in turn.passages(turn.plan) if _needs_a_person(passage)]
            if by_hand:
                text = clip("; ".join(by_hand), 260)
                yield Line(f"- From the plan, not seen done: {text}", terms(text))
        if turn.plan or turn.request.cues & {"green", "trouble"}:
            return


def _needs_a_person(check: Passage) -> bool:
    if check.shape != "item" or check.introduces or heft(check.terms) < 3:
        return False
    found = check.cues | check.under
    return {"verification", "manual"} <= found or ("verification" in check.under and "→" in check.text)
