"""The part of the history that one hand-off draws on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from recalld.capture.events import Event
from recalld.history.sentences import sentences
from recalld.summary.digest import Digest, Header
from recalld.summary.book import Book
from recalld.summary.session import Session
from recalld.summary.situation import Situation
from recalld.summary.terms import Terms, terms
from recalld.summary.timeline import Timeline
from recalld.summary.turn import Turn

SESSIONS_READ = 8  # Those whose turns are read: the lead and the ones before it.
_SESSIONS_DIGESTED = 24
_TURNS_READ = 48
_PARALLEL_WITHIN = 6 * 3_600_000


class Step(NamedTuple):
    """A turn, with how many sessions before the lead it lies."""

    turn: Turn
    sessions_back: int


@dataclass(frozen=True)
class Work:
    """Every list has the newest first. `lead` is None when there are only notes or teammates."""

    situation: Situation
    lead: Digest | None
    newer: Sequence[Digest]  # Sessions that ended after the lead and did not displace it.
    older: Sequence[Digest]
    trail: Sequence[Step]
    book: Book
    notes: Sequence[Event]

    @property
    def branch(self) -> str:
        return self.lead.branch if self.lead else ""

    @cached_property
    def sessions(self) -> list[Digest]:
        return [*self.newer, *([self.lead] if self.lead else []), *self.older]

    @cached_property
    def turns(self) -> list[Turn]:
        """Those of the lead."""
        return [step.turn for step in self.trail if not step.sessions_back]

    @cached_property
    def parallel(self) -> list[Digest]:
        """Real work that went on while the lead did."""
        lead = self.lead
        return [
            other
            for other in (*self.newer, *self.older)
            if lead and not other.trivial and other.goal and other.start < lead.end and lead.start < other.end
            if abs(lead.end - other.end) < _PARALLEL_WITHIN
        ]

    @cached_property
    def _reversals(self) -> Book:
        return tuple(statement for statement in self.book if statement.replaced)

    def is_reversed(self, said: Terms, at: int) -> bool:
        """Whether words from that time name a choice that the user took back later."""
        return any(at < reversal.at and not said.isdisjoint(reversal.replaced) for reversal in self._reversals)

    def current(self, words: str, at: int) -> str:
        """The user's words from that time, without the sentences that were taken back."""
        if not self._reversals:
            return words
        return " ".join(sentence for sentence in sentences(words) if not self.is_reversed(terms(sentence), at))


def gather(
    timeline: Timeline,
    read: Callable[[str], Session],
    lead: Header | None,
    situation: Situation,
    notes: Sequence[Event],
    after: int = -1,
) -> Work:
    """Leaves out what happened at or before `after`."""
    notes = [note for note in reversed(notes) if note.at > after]
    book = tuple(statement for statement in reversed(timeline.book()) if statement.at > after)
    if lead is None:
        return Work(situation, None, (), (), (), book, notes)
    later = takewhile(lambda header: header.session != lead.session, timeline.newest())
    earlier = takewhile(lambda header: header.end > after, timeline.newest(before=lead))
    newer, older = ([timeline.digest(h.session) for h in islice(hs, _SESSIONS_DIGESTED)] for hs in (later, earlier))
    steps = (
        Step(turn, back)
        for back, header in enumerate([lead, *older[: SESSIONS_READ - 1]])
        if not back or not header.trivial
        for turn in islice(reversed(read(header.session).turns), 12 if back else None)
        if turn.end > after
    )
    trail = list(islice(steps, _TURNS_READ))
    return Work(situation, timeline.digest(lead.session), newer, older, trail, book, notes)
