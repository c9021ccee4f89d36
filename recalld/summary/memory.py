"""What is known of one project's sessions, and the hand-offs made from it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, takewhile

import msgspec

from recalld.events import NOTES, Event
from recalld.summary.compose import AFTER_COMPACTION, FULL, MEANWHILE, Layout, compose
from recalld.summary.digest import Digest, Header
from recalld.summary.memo import Memo
from recalld.summary.session import TURNS_KEPT, Session
from recalld.summary.situation import Handoff, Situation
from recalld.summary.timeline import Timeline, decode, decode_asked
from recalld.summary.turn import Turn
from recalld.summary.work import SESSIONS_READ, Step, Work

DIGEST_VERSION = 10  # Raise it with any change to what a digest holds, cue words included.

_WARM_SESSIONS = SESSIONS_READ + 4
_SESSIONS_DIGESTED = 24  # On each side of the lead: where files, tasks and failing commands come from.
_SESSIONS_ASKED = 80  # Those in which a recurring request is looked for.
_TURNS_IN_FULL = 4
_EARLIER_TURNS = 8  # Of each session before the lead.


class Memory:
    """`load` gives all of a session's events. `digests` are what `digest` returned earlier, one for each session."""

    def __init__(self, load: Callable[[str], Sequence[Event]], digests: Iterable[bytes]) -> None:
        self._load = load
        digests = list(digests)
        self._timeline = Timeline(digests)
        self._warm: dict[str, Session] = {}
        self._memo = Memo()
        self._drawn_on: set[Turn] = set()
        self._latest: tuple[Situation, Handoff | None] | None = None
        self._notes: list[Event] | None = None if self.digest(NOTES) in digests else []

    def extend(self, session: str, events: Sequence[Event]) -> None:
        """These were just appended to the session, which may be new. `load` already includes them."""
        self._latest = None
        if session == NOTES:
            self._notes = None
        if session == NOTES or not events:
            return
        if not self._timeline.header(session):
            self._warm[session] = Session(session, events)
        elif session in self._warm and not self._warm[session].extended(events):
            del self._warm[session]
        self._timeline.put(self._read(session).digest())

    def drop(self, session: str) -> None:
        """Lets go of all that came from the session."""
        self._latest, self._memo = None, Memo()
        self._draw_on(set())
        if session == NOTES:
            self._notes = []
        self._warm.pop(session, None)
        self._timeline.remove(session)

    def digest(self, session: str) -> bytes:
        """Small, and worth caching: with it the session need not be loaded unless it is among the latest.

        That of an unknown or dropped session is empty, and brings nothing back.
        """
        return (
            self._timeline.encoded(session)
            if self._timeline.header(session)
            else msgspec.msgpack.encode(Digest(session))
        )

    def notes(self) -> list[Event]:
        """The pinned notes that still stand, oldest first."""
        if self._notes is None:
            latest = {event.ref: event for event in self._load(NOTES) if event.kind == "note"}
            self._notes = sorted((note for note in latest.values() if note.status != "removed"), key=lambda n: n.at)
        return list(self._notes)

    def handoff(self, situation: Situation) -> Handoff | None:
        """None when there is nothing to say."""
        if self._latest is None or self._latest[0] != situation:
            work = self._work(self._timeline.lead(situation.branch), situation)
            has_news = work.lead or work.notes or any(teammate.text.strip() for teammate in situation.team)
            self._latest = situation, self._compose(work, FULL) if has_news else None
        return self._latest[1]

    def after_compaction(self, session: str, situation: Situation) -> Handoff | None:
        """Only what the client's own summary tends to lose: rules, open tasks and failing commands."""
        return self._compose(self._work(self._timeline.header(session), situation), AFTER_COMPACTION)

    def since(self, session: str, situation: Situation) -> Handoff | None:
        """Only what happened elsewhere after the session's last event."""
        if (resumed := self._timeline.header(session)) is None:
            return None
        later = list(
            islice(takewhile(lambda other: other.end > resumed.end, self._timeline.newest()), _SESSIONS_DIGESTED)
        )
        lead = min(later, key=lambda other: other.trivial, default=None)
        return self._compose(self._work(lead, situation, after=resumed.end), MEANWHILE)

    def _work(self, lead: Header | None, situation: Situation, after: int = -1) -> Work:
        timeline = self._timeline
        notes = [note for note in reversed(self.notes()) if note.at > after]
        book = tuple(statement for statement in reversed(timeline.book()) if statement.at > after)
        recent = islice(takewhile(lambda other: other.end > after, timeline.newest()), _SESSIONS_ASKED)
        asks = tuple(filter(None, (self._memo(decode_asked, timeline.encoded(h.session)).asks for h in recent)))
        if lead is None:
            return Work(situation, self._memo, len(timeline), after, book, notes, asks)
        newer = self._digests(takewhile(lambda other: other is not lead, timeline.newest()))
        older = self._digests(takewhile(lambda other: other.end > after, timeline.newest(before=lead)))
        steps = (
            Step(turn, back)
            for back, header in enumerate([lead, *older[: SESSIONS_READ - 1]])
            if lead.trivial or not header.trivial
            for turn in islice(reversed(self._read(header.session).turns), _EARLIER_TURNS if back else None)
            if turn.end > after
        )
        trail = list(islice(steps, TURNS_KEPT))
        digest = self._digests([lead])[0]
        return Work(situation, self._memo, len(timeline), after, book, notes, asks, digest, newer, older, trail)

    def _compose(self, work: Work, layout: Layout) -> Handoff | None:
        handoff = compose(work, layout)
        self._memo.end_round()
        self._draw_on({turn for turn, _ in work.trail})
        for turn, _ in work.trail[_TURNS_IN_FULL:]:
            turn.trim()
        return handoff

    def _draw_on(self, turns: set[Turn]) -> None:
        """Only these turns stay cut into passages."""
        for turn in self._drawn_on - turns:
            turn.release()
        self._drawn_on = turns

    def _digests(self, headers: Iterable[Header]) -> list[Digest]:
        return [self._memo(decode, self._timeline.encoded(h.session)) for h in islice(headers, _SESSIONS_DIGESTED)]

    def _read(self, session: str) -> Session:
        found = self._warm.pop(session, None) or Session(session, self._load(session))
        self._warm[session] = found
        if len(self._warm) > _WARM_SESSIONS:
            del self._warm[next(iter(self._warm))]
        return found
