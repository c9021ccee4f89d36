"""Where we left off, the model's decisions, the summary and earlier sessions.

They share the room that the other sections leave. Each passage is offered to the one frame where it belongs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

import msgspec

from recalld.summary.digest import Digest
from recalld.summary.excerpts import Excerpt, excerpts
from recalld.summary.frame import Frame
from recalld.summary.page import Page, Section
from recalld.summary.passages import Passage, single
from recalld.summary.selection import WORTH_SAYING, Offer, write_best
from recalld.summary.statements import Statement
from recalld.summary.terms import Terms, heft, share, terms
from recalld.summary.text import clip, day, quote
from recalld.summary.threads.settled import settled
from recalld.summary.turn import Turn
from recalld.summary.work import SESSIONS_READ, Work

_RECENT_TURNS = 12
_FAR_ENTRIES = 4
_FRAGMENT = 5  # Content words. A shorter item of a list means little away from its request.
_ITEMS = 3
_REWORKED = 0.4  # The share of a passage's terms.
_NEAR = 3  # Earlier sessions; the ones before those only when they have something to add.
# Age is counted in turns.
_CHORE_AGE = 0.3
_TALK_AGE = 0.6
_SESSION_AGE = 2.5
_LATEST = 1.5  # What the last working turn weighs, beside 1 / (1 + age / 2) for the others.
_REMARK = 1.1  # What the user's correction weighs, beside 1 / (1 + sessions since).
_ANSWER = 1.5
_ELSEWHERE = 0.6  # For a session on another branch.
_LAST_WORD = 1.6  # For the turn that ended an earlier session.
_ENTRIES = 7
_REMARKS = 3


def write(work: Work, page: Page) -> None:
    if not work.turns:
        return
    story = _Story(work)
    for frame in story.frames:
        if not frame.optional:
            page.claim(work.memo(terms, frame.head))
    write_best([*story.offers(), *story.remarks()], story.frames, page)


@dataclass
class _Since:
    """What has happened after the turn being looked at."""

    edited_at: int = 0
    committed_at: int = 0
    shared_at: int = 0
    reworked: Terms = frozenset()  # The words in which the next change of the same session was reported.
    edited: frozenset[str] = frozenset()  # By the later turns of the same session.
    agreed: bool = False  # The very next turn did what was proposed.

    def overtook(self, excerpt: Excerpt) -> bool:
        if excerpt.nature == "status" and "sharing" in excerpt.passage.cues and "commit" not in excerpt.passage.terms:
            return self.shared_at > excerpt.at
        if excerpt.nature == "status":
            return max(self.edited_at, self.committed_at) > excerpt.at
        return self.edited_at > excerpt.at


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
        work, since = self._work, _Since()
        age, characters, last_back = 0.0, 0, 0
        for step, (turn, back) in enumerate(work.trail):
            age += (back - last_back) * _SESSION_AGE
            if back != last_back:
                since.reworked, since.edited = frozenset(), frozenset()
            last_back = back
            weight = (_LATEST if age < 1 else 1) / (1 + age / 2)
            if back:
                weight *= _ELSEWHERE if work.on_branch(work.older[back - 1]) else 1
                weight *= _LAST_WORD if work.trail[step - 1].sessions_back < back else 1
            withdrawn = work.withdrawn(turn.start)
            since.edited_at = max(since.edited_at, turn.edited_at)
            since.committed_at = max(since.committed_at, turn.commits[-1].at if turn.commits else 0)
            since.shared_at = max(since.shared_at, turn.shared_at)
            for excerpt in work.memo(excerpts, turn, version=turn.events):
                characters += excerpt.passage.size
                if characters > work.situation.max_input_chars:
                    return
                if (worth := weight * excerpt.weight) < WORTH_SAYING or (withdrawn and _mentions(excerpt, withdrawn)):
                    continue
                if (frame := self._frame(excerpt, step, back, since)) is not None:
                    yield Offer(excerpt.passage, worth, frame, (-step, excerpt.position), excerpt.context)
            since.reworked = work.memo(terms, turn.closing_words[:2000]) if turn.edited else since.reworked
            since.edited |= turn.edited
            since.agreed = bool(turn.edited) and len(turn.request.gist) < 3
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
                if not back and step < len(self._recent) and said.words[-20:] in self._recent[step].head:
                    continue
                passage = work.memo(_quoted, said)
                if work.withdrawn(said.at).isdisjoint(passage.terms):
                    weight = _ANSWER if said.force == "answer" else _REMARK
                    yield Offer(passage, weight / (1 + back), frame, (-step, number - len(passing)))

    def _frame(self, excerpt: Excerpt, step: int, back: int, since: _Since) -> Frame | None:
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
        if nature in ("status", "symptom", "proposal") and since.overtook(excerpt):
            return None
        if nature == "step" and step and (since.agreed or settled(excerpt.passage.terms, turn.end, self._work, 0.5)):
            return None
        if own is not None:
            return own
        if source == "finding" or (excerpt.at < turn.edited_at and nature != "diagnosis" and source != "plan"):
            return None  # Said in the middle of the work, it needs its request beside it.
        if nature == "decision":
            return self._decisions[back]
        if turn.edited <= since.edited and share(excerpt.passage.terms, since.reworked) >= _REWORKED:
            return None  # It tells how things were before they were changed.
        if excerpt.passage.shape != "prose" and heft(excerpt.passage.terms) < _FRAGMENT:
            return None
        if back:  # A step or a status reads as still so, unless the session ended on it.
            ended_on_it = is_outcome and back <= _NEAR and self._work.trail[step - 1].sessions_back < back
            is_told = ended_on_it or nature not in ("step", "status", "proposal")
            return self._earlier.get(back) if is_told else None
        return None if nature == "diagnosis" and since.overtook(excerpt) else self._summary


def _quoted(said: Statement) -> Passage:
    """As an entry of its own."""
    text = f"{'Chose' if said.force == 'answer' else 'Asked'}: {said.told}"
    return msgspec.structs.replace(single(text), block=crc32(text.encode()))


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
