"""Where we left off, the model's decisions, the summary and earlier sessions.

They share the room that the other sections leave. Each passage is offered to the one frame where it belongs.
"""

from collections.abc import Iterator

from recalld.summary.digest import Digest
from recalld.summary.excerpts import Excerpt, excerpts
from recalld.summary.frame import Frame
from recalld.summary.page import Page, Section
from recalld.summary.selection import Offer, write_best
from recalld.summary.terms import terms
from recalld.summary.text import clip, day, quote
from recalld.summary.turn import Turn
from recalld.summary.work import SESSIONS_READ, Work

_RECENT_TURNS = 12
_ALWAYS_LISTED = 4  # Earlier sessions; the ones before those only when they have something to add.
# Age is counted in turns.
_CHORE_AGE = 0.3
_TALK_AGE = 0.6
_SESSION_AGE = 2.5
_LATEST = 1.5  # What the last working turn weighs, beside 1 / (1 + age / 2) for the others.


def write(work: Work, page: Page) -> None:
    if not work.turns:
        return
    story = _Story(work)
    for frame in story.frames:
        if frame.section is Section.EARLIER and not frame.optional:
            page.claim(terms(frame.head))
    write_best(list(story.offers()), story.frames, page)


class _Story:
    def __init__(self, work: Work) -> None:
        self._work = work
        # The later half of the session is told turn by turn, back to a turn that did something; the rest is summed up.
        working = next((number for number, turn in enumerate(work.turns) if not turn.is_chore), 0)
        last, *before = work.turns[: min(_RECENT_TURNS, max(working + 1, (len(work.turns) + 1) // 2))]
        self._recent = [
            Frame(Section.LEFT_OFF, _last_request(last, work), as_list=True, optional=False),
            *(Frame(Section.LEFT_OFF, _request_before(turn, work)) for turn in before),
        ]
        self._latest = self._recent[: max(2, working + 1)]
        self._commits = Frame(Section.LEFT_OFF, "Committed in that session:")
        self._summary = Frame(Section.SUMMARY, as_list=True, limit=work.situation.sentences)
        ends = {back: turn.end for turn, back in reversed(work.trail)}
        self._decisions = {
            back: Frame(Section.RULES, f"From Claude ({day(ends[back])}):", limit=2) for back in sorted(ends)
        }
        self._earlier = {
            back: Frame(Section.EARLIER, f"- {_dated(session, work)}", optional=back > _ALWAYS_LISTED, limit=4)
            for back, session in enumerate(work.older[:SESSIONS_READ], 1)
            if session.main_goal and (not session.trivial or (work.lead and work.lead.trivial))
        }
        newer = [session for session in work.newer if session.main_goal and session not in work.parallel][:3]
        since = [Frame(Section.EARLIER, f"- Since then, {_dated(session, work)}", optional=False) for session in newer]
        self.frames = [
            *self._recent,
            self._commits,
            *self._decisions.values(),
            self._summary,
            *since,
            *self._earlier.values(),
        ]

    def offers(self) -> Iterator[Offer]:
        """Newest first, each weighed down by its age."""
        work = self._work
        age, characters, last_back = 0.0, 0, 0
        for step, (turn, back) in enumerate(work.trail):
            age += (back - last_back) * _SESSION_AGE
            last_back = back
            weight = (_LATEST if age < 1 else 1) / (1 + age / 2)
            withdrawn = work.withdrawn(turn.start)
            for position, excerpt in enumerate(excerpts(turn)):
                characters += len(excerpt.passage.text)
                if characters > work.situation.max_input_chars:
                    return
                frame = self._frame(excerpt, step, turn, back)
                if frame is not None and withdrawn.isdisjoint(excerpt.passage.terms):
                    yield Offer(excerpt.passage, weight * excerpt.weight, frame, (-step, position))
            age += _CHORE_AGE if turn.is_chore else 1 if turn.edited or turn.plan else _TALK_AGE

    def _frame(self, excerpt: Excerpt, step: int, turn: Turn, back: int) -> Frame | None:
        is_outcome = excerpt.source in ("closing", "away") or (excerpt.source == "plan" and turn.only_planned)
        if excerpt.source == "commit":
            return self._earlier.get(back) if back else self._commits
        if (excerpt.source == "away" and excerpt.is_step and step) or (excerpt.source == "compact" and back):
            return None
        if excerpt.is_fleeting:
            return self._latest[step] if excerpt.source == "closing" and step < len(self._latest) else None
        if step < len(self._recent) and is_outcome:
            return self._recent[step]
        if excerpt.is_step:  # Away from its turn it would read as still open, unless a session ended on it.
            ended_on_it = is_outcome and self._work.trail[step - 1].sessions_back < back
            return self._earlier.get(back) if ended_on_it else None
        if excerpt.is_decision:
            return self._decisions[back]
        if back:
            return None if excerpt.source == "finding" else self._earlier.get(back)
        return self._summary


def _last_request(turn: Turn, work: Work) -> str:
    reason = f": {clip(turn.interrupt.text, 80)}" if turn.interrupt and turn.interrupt.text else ""
    return f"Last request ({turn.ending}{reason}): {_asked(turn, work, 400)}"


def _request_before(turn: Turn, work: Work) -> str:
    return f"Before that: {_asked(turn, work, 140)}" + ("" if turn.ending == "finished" else f" ({turn.ending})")


def _asked(turn: Turn, work: Work, limit: int) -> str:
    words = work.current(turn.request.text, turn.start)
    if work.lead and len(words) > 80 and words == work.lead.goal.words:
        asked = "the goal above"
    elif turn.opening and turn.opening.kind == "plan":
        asked = "carry out the plan"
    elif words:
        asked = quote(words, limit)
    else:
        asked = "a choice since taken back" if turn.request.text else clip(turn.request.pasted, 80) or "not recorded"
    asides = [aside.text for aside in turn.asides if aside.kind == "aside" and len(aside.text) < 400][-2:]
    return asked + "".join(f", then {quote(aside, 140)}" for aside in asides)


def _dated(session: Digest, work: Work) -> str:
    return f"{day(session.end)}{work.on_branch(session)}: {work.described(session.main_goal, 110)}"
