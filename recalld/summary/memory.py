"""What is known of one project's sessions, and the hand-offs made from it."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from recalld.capture.events import NOTES, Event
from recalld.summary.situation import Handoff, Situation

DIGEST_VERSION = 0


class Memory:
    def __init__(self, load: Callable[[str], Sequence[Event]], digests: Iterable[bytes]) -> None:
        self._load = load
        self._ends: dict[str, int] = dict(msgspec.json.decode(digest) for digest in digests)

    def extend(self, session: str, events: Sequence[Event]) -> None:
        self._ends[session] = max([self._ends.get(session, 0), *(event.at for event in events)])

    def drop(self, session: str) -> None:
        self._ends.pop(session, None)

    def digest(self, session: str) -> bytes:
        return msgspec.json.encode((session, self._ends[session]))

    def notes(self) -> list[Event]:
        events = self._load(NOTES) if NOTES in self._ends else ()
        return [event for event in {event.ref: event for event in events}.values() if event.status != "removed"]

    def handoff(self, situation: Situation) -> Handoff | None:
        work = sorted((end, session) for session, end in self._ends.items() if session != NOTES)
        at, session = work[-1] if work else (0, "")
        events = self._load(session) if work else ()
        goal = next((event.text[:300] for event in events if event.opens_turn), "")
        lines = [text for text in (goal, *(note.text for note in self.notes())) if text]
        markdown = "## Goal\n" + "".join(f"- {line}\n" for line in lines)
        return Handoff(markdown, markdown, at, goal[:60], len(work)) if lines else None

    def after_compaction(self, session: str, situation: Situation) -> Handoff | None:
        return None

    def since(self, session: str, situation: Situation) -> Handoff | None:
        return None
