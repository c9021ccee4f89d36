"""Where we left off, the model's decisions, the summary and earlier sessions.

They share the room that the other sections leave. Each passage is offered to the one frame where it belongs.
"""

from collections.abc import Iterator
from zlib import crc32

import msgspec

from recalld.summary.digest import Digest
from recalld.summary.excerpts import Excerpt, excerpts
from recalld.summary.frame import Frame
from recalld.summary.hindsight import Hindsight
from recalld.summary.page import Page, Section
from recalld.summary.passages import Passage, single
from recalld.summary.selection import WORTH_SAYING, Offer, write_best
from recalld.summary.statements import Statement
from recalld.summary.terms import Terms, terms
from recalld.summary.text import clip, day, quote
from recalld.summary.threads.settled import settled
from recalld.summary.turn import Turn
from recalld.summary.work import SESSIONS_READ, Work

_RECENT_TURNS = 12
_NEAR = 3  # Earlier sessions that are always listed; the ones before those only when they have something to add.
# The most that is told of an earlier session.
_ENTRIES = 8
_FAR_ENTRIES = 4
_ITEMS = 3  # Of one list.
_REMARKS = 3
# Age is counted in turns.
_CHORE_AGE = 0.3
_TALK_AGE = 0.6
_SESSION_AGE = 2.5
# A turn weighs 1 / (1 + age / 2), times these.
_LATEST = 1.5  # The last one that did work.
_ELSEWHERE = 0.6  # On another branch.
_LAST_WORD = 1.6  # The one that ended an earlier session.
# The user's words weigh 1 / (1 + sessions since), times these.
_REMARK = 1.1
_ANSWER = 1.5


def write(work: Work, page: Page) -> None:
    if not work.turns:
        return
    story = _Story(work)
    for frame in story.frames:
        if not frame.optional:
            page.claim(work.memo(terms, frame.head))
    write_best([*story.offers(), *story.remarks()], story.frames, page)


class _Story:
    def __init__(self, work: Work) -> None:
        self._work = work
        # The later half of the session is told turn by turn, back to a turn that did something; the rest is summed up.
        working = next((number for number, turn in enumerate(work.turns) if not turn.is_chore), 0)
        last, *before = work.turns[: min(_RECENT_TURNS, max(working + 1, (len(work.turns) + 1) // 2))]
        self._recent = [
            Frame(Section.LEFT_OFF, _last_request(last, work), optional=False),
            *(Frame(Section.LEFT_OFF, _request_before(turn, work)) for turn in before),
        ]
        self._latest = working + 1
        self._commits = Frame(Section.LEFT_OFF, "Committed in that session:")
        self._summary = Frame(Section.SUMMARY, limit=work.situation.sentences)
        days = {back: day(turn.end) for turn, back in reversed(work.trail)}
        by_day = {
            when: Frame(Section.RULES, f"- From Claude ({when}):", "  - ", limit=3)
            for when in sorted({*days.values()}, reverse=True)
        }
        self._decisions = {back: by_day[when] for back, when in days.items()}
        self._earlier = _earlier_frames(work)
        newer = [session for session in work.newer if session.main_goal and session not in work.parallel][:3]
        since = [Frame(Section.EARLIER, f"- Since then, {_dated(session, work)}", optional=False) for session in newer]
        earlier = dict.fromkeys(self._earlier.values())
        self.frames = [*self._recent, self._commits, *by_day.values(), self._summary, *since, *earlier]

    def offers(self) -> Iterator[Offer]:
        """Newest first, each weighed down by its age."""
        work, since = self._work, Hindsight()
        age, characters, last_back = 0.0, 0, 0
        for step, (turn, back) in enumerate(work.trail):
            age += (back - last_back) * _SESSION_AGE
            since.reach(turn, ends_session=back != last_back)
            last_back = back
            weight = (_LATEST if age < 1 else 1) / (1 + age / 2)
            if back:
                weight *= _ELSEWHERE if work.on_branch(work.older[back - 1]) else 1
                weight *= _LAST_WORD if work.trail[step - 1].sessions_back < back else 1
            withdrawn = work.withdrawn(turn.start)
            for excerpt in work.memo(excerpts, turn, version=turn.events):
                characters += excerpt.passage.size
                if characters > work.situation.max_input_chars:
                    return
                if (worth := weight * excerpt.weight) < WORTH_SAYING or (withdrawn and _mentions(excerpt, withdrawn)):
                    continue
                if (frame := self._frame(excerpt, step, back, since)) is not None:
                    yield Offer(excerpt.passage, worth, frame, (-step, excerpt.position), excerpt.context)
            since.leave(turn, work.memo(terms, turn.closing_words[:2000] if turn.edited else ""))
            age += _CHORE_AGE if turn.is_chore else 1 if turn.edited or turn.plan else _TALK_AGE

    def remarks(self) -> Iterator[Offer]:
        """What the user asked of the work at hand is no rule, and is told with its session."""
        work = self._work
        for back, session in enumerate([work.lead, *work.older[:SESSIONS_READ]]):
            frame = self._earlier.get(back) if back else self._summary
            if session is None or frame is None:
                continue
            passing = [s for s in session.statements if s.force in ("remark", "answer") and s.at > work.after]
            for number, said in enumerate(passing[-_REMARKS:] if back else passing):
                step = next((n for n, (turn, _) in enumerate(work.trail) if turn.start <= said.at), len(work.trail))
                head = self._recent[step].head if not back and step < len(self._recent) else frame.head
                if said.words[-20:] in head:
                    continue
                passage = work.memo(_quoted, said)
                if work.withdrawn(said.at).isdisjoint(passage.terms):
                    weight = _ANSWER if said.force == "answer" else _REMARK
                    yield Offer(passage, weight / (1 + back), frame, (-step, number - len(passing)))

    def _frame(self, excerpt: Excerpt, step: int, back: int, since: Hindsight) -> Frame | None:
        nature, source = excerpt.nature, excerpt.source
        turn = self._work.trail[step].turn
        is_outcome = source in ("closing", "away") or (source == "plan" and turn.only_planned)
        own = (
            self._recent[step] if step < len(self._recent) and (is_outcome or source in ("report", "finding")) else None
        )
        if source == "commit":
            return self._earlier.get(back) if back else self._commits
        if source == "compact" and back:
            return None
        if nature == "aside":
            is_answered = step and "question" in excerpt.passage.cues and since.overtook(excerpt)
            return own if step < self._latest and is_outcome and not is_answered else None
        passes = nature in ("status", "symptom", "proposal") or (nature == "step" and source == "away")
        if passes and since.overtook(excerpt):
            return None
        if nature == "step" and step and (since.agreed or settled(excerpt.passage.terms, turn.end, self._work, 0.5)):
            return None
        return own if own is not None else self._away_from_its_turn(excerpt, step, since, is_outcome=is_outcome)

    def _away_from_its_turn(self, excerpt: Excerpt, step: int, since: Hindsight, *, is_outcome: bool) -> Frame | None:
        nature, source = excerpt.nature, excerpt.source
        turn, back = self._work.trail[step]
        if source == "finding" or (excerpt.at < turn.edited_at and nature != "diagnosis" and source != "plan"):
            return None  # Said in the middle of the work, it needs its request beside it.
        if nature == "decision" and excerpt.travels and (turn.edited or turn.plan):
            return self._decisions[back]
        is_history = back and "cause" in excerpt.passage.cues
        if not excerpt.travels or (since.reworked(excerpt, turn) and not is_history):
            return None
        if back:  # A step or a status reads as still so, unless the session ended on it.
            ended_on_it = is_outcome and back <= _NEAR and self._work.trail[step - 1].sessions_back < back
            is_told = ended_on_it or nature not in ("step", "status", "proposal")
            return self._earlier.get(back) if is_told else None
        return None if nature == "diagnosis" and since.overtook(excerpt) else self._summary


def _quoted(said: Statement) -> Passage:
    """As an entry of its own."""
    text = f"{'Chose' if said.force == 'answer' else 'Asked'}: {said.told}"
    return msgspec.structs.replace(single(text), terms=terms(said.told), block=crc32(text.encode()))


def _mentions(excerpt: Excerpt, unwanted: Terms) -> bool:
    return any(unwanted & passage.terms for _, passage in [(0, excerpt.passage), *excerpt.context])


def _earlier_frames(work: Work) -> dict[int, Frame]:
    """By how many sessions back each lies. Sessions with one goal share a frame."""
    frames: dict[int, Frame] = {}
    by_goal: dict[str, Frame] = {}
    for back, session in enumerate(work.older[:SESSIONS_READ], 1):
        if session.main_goal and (not session.trivial or (work.lead and work.lead.trivial)):
            goal = work.described(session.main_goal, 110)
            named = work.named_above(session)
            head = f"- {day(session.end)}{work.on_branch(session)}: {named or goal}"
            is_near = back <= _NEAR
            frame = Frame(
                Section.EARLIER, head, "  - ", bool(named) or not is_near, _ENTRIES if is_near else _FAR_ENTRIES, _ITEMS
            )
            frames[back] = by_goal.setdefault(goal, frame)
    return frames


def _last_request(turn: Turn, work: Work) -> str:
    reason = f": {clip(turn.interrupt.text, 80)}" if turn.interrupt and turn.interrupt.text else ""
    return f"Last request ({turn.ending}{reason}): {_asked(turn, work, 400)}"


def _request_before(turn: Turn, work: Work) -> str:
    return f"Before that: {_asked(turn, work, 160)}" + ("" if turn.ending == "finished" else f" ({turn.ending})")


def _asked(turn: Turn, work: Work, limit: int) -> str:
    words = work.current(turn.request.text, turn.start)
    if work.lead and len(words) > 50 and turn.start == work.lead.goal.at and work.lead.goal.words:
        asked = "the goal above"
    elif turn.opening and turn.opening.kind == "plan":
        asked = "carry out the plan"
    elif words:
        asked = quote(words, limit)
    elif turn.request.text:
        asked = "a choice since taken back"
    else:
        asked = f"pasted {clip(turn.request.pasted, 80)}" if turn.request.pasted else "not recorded"
    asides = [aside.text for aside in turn.asides if aside.kind == "aside" and len(aside.text) < 400][-2:]
    return asked + "".join(f", then {quote(aside, 140)}" for aside in asides)


def _dated(session: Digest, work: Work) -> str:
    return f"{day(session.end)}{work.on_branch(session)}: {work.described(session.main_goal, 110)}"
