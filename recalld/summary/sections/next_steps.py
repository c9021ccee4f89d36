"""Next steps: what is still open. Anything that later work may have settled is left out."""

from collections.abc import Iterator, Sequence

from recalld.summary.digest import Digest
from recalld.summary.excerpts import excerpts
from recalld.summary.goal import plan_title
from recalld.summary.page import Page, Section
from recalld.summary.passages import Passage
from recalld.summary.sections.goal import on_branch
from recalld.summary.terms import Terms, heft, share, terms
from recalld.summary.text import clip, day, quote
from recalld.summary.turn import Turn, is_announcement
from recalld.summary.work import Work

Lines = Iterator[tuple[str, Terms]]

_TASKS_SHOWN = 8


def write(work: Work, page: Page) -> None:
    if work.turns:
        page.fill(Section.NEXT, _left_hanging(work), 1300)
    write_tracked(work, page)
    page.fill(Section.NEXT, _put_off(work), 500)


def write_tracked(work: Work, page: Page) -> None:
    """What tool calls show to be open, rather than words."""
    page.fill(Section.NEXT, _failures(work), 600)
    page.fill(Section.NEXT, _tasks(work), 900)


def _failures(work: Work) -> Lines:
    shown = set()
    for number, session in enumerate(work.sessions):
        later = (
            [command for other in work.sessions[: number + 1] for command in other.working] if session.failing else []
        )
        for failure in reversed(session.failing if _concerns_us(session, work) else ()):
            if failure.kind not in shown and not any(c.at > failure.at and c.settles(failure) for c in later):
                shown.add(failure.kind)
                error = f": {failure.error}" if failure.error else ""
                yield f"- Failing ({day(failure.at)}{on_branch(session, work)}): `{failure.text}`{error}", Terms()


def _tasks(work: Work) -> Lines:
    found = [
        (task, session)
        for session in work.sessions
        if session.tasks and _concerns_us(session, work)
        for task in session.tasks
        if not _settled(terms(task.text), task.at, work)
    ]
    for task, session in found[:_TASKS_SHOWN]:
        yield f"- Task ({day(task.at)}{on_branch(session, work)}): {task.text}", Terms()
    if found[_TASKS_SHOWN:]:
        yield f"- …and {len(found) - _TASKS_SHOWN} more open tasks", Terms()


def _concerns_us(session: Digest, work: Work) -> bool:
    lead = work.lead
    return lead is not None and (session.branch in ("", lead.branch) or session in work.parallel)


def _left_hanging(work: Work) -> Lines:
    """What the last turn asked, announced or did not get to."""
    last = work.turns[0]
    if last.ending != "finished" and last.request.text and not _planned_only(last):
        yield f"- Not finished: {quote(last.request.text, 160)}", Terms()
    for question in last.questions:
        options = f" ({clip(question.detail.replace(chr(10), ' / '), 160)})" if question.detail else ""
        yield f"- Unanswered: {clip(question.text, 200)}{options}", terms(question.text)
    if last.plan and _planned_only(last):
        steps = [p.text for p in last.passages(last.plan)[1:] if p.shape == "heading" and p.text[:1].isdigit()]
        outline = f": {clip('; '.join(steps), 400)}" if steps else ""
        yield f"- Planned, not carried out: {plan_title(last.plan.text)}{outline}", Terms()
    if not last.replies and len(work.turns) > 1:
        yield from _said_open(work.turns[1], work, questions=False)
    yield from _said_open(last, work, questions=True)
    for turn in work.turns[1:3]:
        if all(not later.request.gist for later in work.turns[: work.turns.index(turn)]):
            yield from _said_open(turn, work, questions=False)
    yield from _manual_checks(work)


def _planned_only(turn: Turn) -> bool:
    return turn.plan is not None and not turn.edits_since_plan and not turn.commits


def _said_open(turn: Turn, work: Work, *, questions: bool) -> Lines:
    reply = turn.last_reply
    if not reply:
        return
    is_last = turn is work.turns[0]
    if is_last and turn.ending != "finished":
        for passage in filter(is_announcement, reply[-2:]):
            yield f"- Was about to: {passage.text.rstrip(':')}", passage.terms
    asked = [p for p in reply if _waits(p, reply)] if questions else []
    options = _options(reply, asked[-1]) if asked else []
    lead = ""
    for passage in reply:
        if passage in asked:
            if not _settled(passage.terms, turn.end, work):
                yield f"- Unanswered: {passage.text}", passage.terms
        elif (passage in options or _is_step(passage)) and not _settled(passage.terms, turn.end, work):
            if not is_last and "chore" in passage.cues:
                continue
            label = f"({passage.label}) " if passage.label else ""
            shown = f"{passage.lead}: " if passage.lead not in ("", lead) else ""
            lead = passage.lead
            yield f"- {shown}{label}{passage.text}", passage.terms


def _waits(passage: Passage, reply: Sequence[Passage]) -> bool:
    """Whether it is a question to the user, not a rhetorical one."""
    if "question" not in passage.cues or "pleasantry" in passage.cues or passage.shape == "code":
        return False
    return "offer" in passage.cues or passage.block >= reply[-1].block - 1


def _options(reply: Sequence[Passage], question: Passage) -> list[Passage]:
    """The list next to the question, if it holds the alternatives or the proposal."""
    near = [p for p in reply if p.shape == "item" and not p.depth and abs(p.block - question.block) <= 2]
    return [p for p in near if "options" in p.under or (p.block == question.block + 1)][:4]


def _is_step(passage: Passage) -> bool:
    if passage.shape == "heading" or passage.text.endswith((":", "：")) or passage.cues & {"question", "pleasantry"}:
        return False
    if "step" in passage.under and "done" not in passage.cues:
        return passage.depth <= 1
    return "step" in passage.cues and passage.shape != "code" and not is_announcement(passage)


def _manual_checks(work: Work) -> Lines:
    """A plan's checks that need a person, while nobody has spoken of the result."""
    for turn in work.turns[:4]:
        if turn.plan and not _planned_only(turn):
            found = [p for p in turn.passages(turn.plan) if "verification" in p.under and "manual" in p.cues | p.under]
            found = [p for p in found if p.shape != "heading" and not p.text.endswith(":")]
            if found:
                text = clip("; ".join(p.text for p in found), 300)
                yield f"- The plan's check by hand, not seen done: {text}", terms(text)
            return


def _put_off(work: Work) -> Lines:
    """Work that someone deferred, and faults that were left as they were."""
    for turn, back in work.trail:
        if back > 3:
            return
        for sentence in turn.request.sentences:
            if "later" in sentence.cues and sentence.sure and "question" not in sentence.cues:
                said = terms(sentence.text)
                if heft(said) >= 2 and not _settled(said, turn.end, work):
                    yield f"- Put off ({day(turn.start)}): {quote(sentence.text, 200)}", said
        for excerpt in excerpts(turn):
            passage = excerpt.passage
            if excerpt.source == "closing" and passage.cues & {"later", "lingering"} and heft(passage.terms) >= 4:
                if "question" not in passage.cues and not _settled(passage.terms, turn.end, work):
                    yield f"- Left open ({day(turn.end)}): {passage.text}", passage.terms


def _settled(wanted: Terms, at: int, work: Work) -> bool:
    """Whether something later reports most of these terms as done."""
    reports = [
        terms(done.text) for session in work.sessions if session.end > at for done in session.finished if done.at > at
    ]
    reports += [
        excerpt.passage.terms
        for turn, _ in work.trail
        if turn.start > at
        for excerpt in excerpts(turn)
        if "done" in excerpt.passage.cues and not excerpt.open and excerpt.source != "plan"
    ]
    return any(share(wanted, report) >= 0.6 for report in reports)
