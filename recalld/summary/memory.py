"""What is known of one project's sessions, and the hand-offs made from it."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from recalld.capture.events import NOTES, Event
from recalld.summary import compose
from recalld.summary.digest import Digest
from recalld.summary.session import Session
from recalld.summary.situation import Handoff, Situation
from recalld.summary.timeline import Timeline
from recalld.summary.work import SESSIONS_READ, gather

DIGEST_VERSION = 1

_WARM_SESSIONS = SESSIONS_READ + 4


class Memory:
    """`load` gives all of a session's events. `digests` are what `digest` returned earlier, one for each session."""

    def __init__(self, load: Callable[[str], Sequence[Event]], digests: Iterable[bytes]) -> None:
        self._load = load
        self._timeline = Timeline(digests)
        self._warm: dict[str, Session] = {}
        self._notes: list[Event] | None = None if self._timeline.header(NOTES) else []
        self._timeline.remove(NOTES)

    def extend(self, session: str, events: Sequence[Event]) -> None:
        """These were just appended to the session, which may be new. `load` already includes them."""
        if session == NOTES:
            self._notes = None
            return
        if not self._timeline.header(session):
            self._warm[session] = Session(session, events)
        elif session in self._warm and not self._warm[session].extended(events):
            del self._warm[session]
        self._timeline.put(self._read(session).digest())

    def drop(self, session: str) -> None:
        if session == NOTES:
            self._notes = []
        self._warm.pop(session, None)
        self._timeline.remove(session)

    def digest(self, session: str) -> bytes:
        return msgspec.msgpack.encode(Digest(NOTES)) if session == NOTES else self._timeline.encoded(session)

    def notes(self) -> list[Event]:
        """The pinned notes that still stand, oldest first."""
        if self._notes is None:
            latest = {event.ref: event for event in self._load(NOTES) if event.kind == "note"}
            self._notes = sorted((note for note in latest.values() if note.status != "removed"), key=lambda n: n.at)
        return list(self._notes)

    def handoff(self, situation: Situation) -> Handoff | None:
        """None when there is nothing to say."""
        work = gather(self._timeline, self._read, self._timeline.lead(situation.branch), situation, self.notes())
        if not (work.lead or work.notes or any(teammate.text.strip() for teammate in situation.team)):
            return None
        return compose.compose(work, compose.FULL, compose.title(work), len(self._timeline))

    def after_compaction(self, session: str, situation: Situation) -> Handoff | None:
        """Only what the client's own summary tends to lose: rules, open tasks and failing commands."""
        work = gather(self._timeline, self._read, self._timeline.header(session), situation, self.notes())
        return compose.compose(work, compose.AFTER_COMPACTION, "Still in force", len(self._timeline))

    def since(self, session: str, situation: Situation) -> Handoff | None:
        """Only what happened elsewhere after the session's last event."""
        return None

    def _read(self, session: str) -> Session:
        found = self._warm.pop(session, None) or Session(session, self._load(session))
        self._warm[session] = found
        if len(self._warm) > _WARM_SESSIONS:
            del self._warm[next(iter(self._warm))]
        return found
