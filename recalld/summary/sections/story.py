"""Where we left off, the model's decisions, the summary and earlier sessions.

They share the room that the other sections leave. Each passage is offered to the one frame where it belongs.
"""

from collections.abc import Iterator

from recalld.summary.digest import Digest
from recalld.summary.excerpts import Excerpt, excerpts
from recalld.summary.frame import Frame
from recalld.summary.page import Page, Section
from recalld.summary.sections.goal import described, on_branch
from recalld.summary.selection import Offer, select
from recalld.summary.text import clip, day, quote, size
from recalld.summary.turn import Turn
from recalld.summary.work import SESSIONS_READ, Work

W = dict(age=0.5, chore=0.3, session=1.0, recent=6, earlier=5, last=1.5, ask=140, goal=110, per=3, dec=2)


def write(work: Work, page: Page) -> None:
    if not work.turns:
        return
    story = _Story(work)
    required = [frame for frame in story.frames if not frame.optional]
    headings = sum(size(section.heading) for section in {frame.section for frame in story.frames})
    select(list(story.offers()), page, page.room - headings - sum(size(frame.head) + 1 for frame in required))
    for frame in filter(None, story.frames):
        for line in frame.lines():
            page.add(frame.section, line)


class _Story:
    def __init__(self, work: Work) -> None:
        self._work = work
        last, *before = _recent(work.turns)
        self._recent = [
            Frame(Section.LEFT_OFF, f"Last request ({_ending(last)}): {_asked(last, work, 400)}", True, False),
            *(Frame(Section.LEFT_OFF, f"Before that: {_asked(turn, work, W['ask'])}") for turn in before),
        ]
        self._decisions: dict[int, Frame] = {}
        self._summary = Frame(Section.SUMMARY, as_list=True, limit=work.situation.sentences)
        self._earlier = {
            back: Frame(Section.EARLIER, _dated(session, work), optional=back > W["earlier"], limit=W["per"])
            for back, session in enumerate(work.older[:SESSIONS_READ], 1)
            if session.main_goal and not session.trivial
        }
        newer = [session for session in work.newer if session.goal and session not in work.parallel][:3]
        self._newer = [
            Frame(Section.EARLIER, _dated(session, work, "Since then, "), optional=False) for session in newer
        ]
        for turn, back in work.trail:
            if back not in self._decisions:
                self._decisions[back] = Frame(Section.RULES, f"- Claude ({day(turn.end)}):", limit=W["dec"])
        self.frames = [*self._recent, *self._decisions.values(), self._summary, *self._newer, *self._earlier.values()]

    def offers(self) -> Iterator[Offer]:
        """Newest first, each weighed down by its age in turns and sessions."""
        age, characters, last_back = 0.0, 0, 0
        for step, (turn, back) in enumerate(self._work.trail):
            age += (back - last_back) * W["session"]
            last_back = back
            weight = (W["last"] if age < 1 else 1) / (1 + W["age"] * age)
            for position, excerpt in enumerate(excerpts(turn)):
                characters += len(excerpt.passage.text)
                if characters > self._work.situation.max_input_chars:
                    return
                frame = self._frame(excerpt, step, turn, back)
                if frame is not None and not self._work.is_reversed(excerpt.passage.terms, turn.start):
                    yield Offer(excerpt.passage, weight * excerpt.weight, frame, (-step, position))
            age += W["chore"] if turn.is_chore else 1

    def _frame(self, excerpt: Excerpt, step: int, turn: Turn, back: int) -> Frame | None:
        is_outcome = excerpt.source in ("closing", "commit") or (excerpt.source == "plan" and turn.only_planned)
        if excerpt.fleeting:
            return self._recent[0] if not step and excerpt.source == "closing" else None
        if step < len(self._recent) and is_outcome:
            return self._recent[step]
        if excerpt.is_decision:
            return self._decisions[back]
        return self._earlier.get(back) if back else self._summary


def _recent(turns: list[Turn]) -> list[Turn]:
    """The later half of a session, up to a few turns, but back to one that did something."""
    working = next((number for number, turn in enumerate(turns) if not turn.is_chore), 0)
    return turns[: min(W["recent"], max(working + 1, (len(turns) + 1) // 2))]


def _ending(turn: Turn) -> str:
    reason = turn.interrupt.text if turn.interrupt else ""
    return f"{turn.ending}: {clip(reason, 80)}" if reason else turn.ending


def _asked(turn: Turn, work: Work, limit: int) -> str:
    words = work.current(turn.request.text, turn.start)
    if work.lead and turn.start == work.lead.goal.at and len(words) <= len(work.lead.goal.words) and len(words) > 30:
        asked = "the goal above"
    elif turn.opening and turn.opening.kind == "plan":
        asked = "carry out the plan"
    else:
        asked = quote(words, limit) if words else clip(turn.request.pasted, 80) or "not recorded"
    asides = [aside.text for aside in turn.asides if aside.kind == "aside" and len(aside.text) < 400][-2:]
    return asked + "".join(f", then {quote(aside, W['ask'])}" for aside in asides)


def _dated(session: Digest, work: Work, prefix: str = "") -> str:
    return f"- {prefix}{day(session.end)}{on_branch(session, work)}: {described(session.main_goal, work, W['goal'])}"
