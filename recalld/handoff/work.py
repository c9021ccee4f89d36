"""Holds the inputs of one hand-off."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from recalld.events import Event
from recalld.handoff import goal
from recalld.handoff.corrections import Corrections
from recalld.handoff.digest import Digest
from recalld.handoff.memos import Memos
from recalld.handoff.rules import Rule
from recalld.handoff.steps import Step
from recalld.handoff.surroundings import Surroundings
from recalld.handoff.turns import StudiedTurn
from recalld.handoff.window import Window
from recalld.text import display


@dataclass
class Work:
    """The inputs of one page, as `Memory` gathers them.

    `lead` is the session that the page is about, and `turns` are its turns. `newer` and `older` are the sessions on
    each side of it, and `recent` are those whose open work still counts, the lead among them. All are newest first.
    """

    surroundings: Surroundings
    sessions: int
    rules: list[Rule]
    notes: list[Event]
    corrections: Corrections
    memos: Memos
    steps_of: Callable[[Digest], list[Step]]  # What a session's conversation leaves open.
    after: int = -1  # Only work after this time is shown.
    lead: Digest | None = None
    newer: list[Digest] = field(default_factory=list)
    older: list[Digest] = field(default_factory=list)
    turns: list[StudiedTurn] = field(default_factory=list)
    recent: list[Digest] = field(default_factory=list)
    window: Window | None = None

    @property
    def is_asked_for(self) -> bool:
        """Whether the user chose which work leads."""
        return bool(self.surroundings.lead_session or self.surroundings.lead_branch)

    @cached_property
    def goal_request(self) -> goal.Goal | None:
        """The request that the latest work most likely serves."""
        return goal.choose(self.window) if self.window else None

    def counts_as_work(self, session: Digest) -> bool:
        """Whether a session's turns and open items count. The lead's do even if it was only a short exchange."""
        return session.is_work or session is self.lead

    def day(self, at: int) -> str:
        """The date, with its year only if the title has another."""
        return display.day(at, beside=self.lead.end if self.lead else 0)

    def is_parallel(self, other: Digest) -> bool:
        """Whether the session did real work and overlapped the lead in time."""
        return bool(self.lead and other.is_work and other.start < self.lead.end and other.end > self.lead.start)

    def memo_kinds(self, session: str) -> set[str]:
        """The kinds of memo that the agent wrote in a recent session."""
        return {memo.kind for other in self.recent if other.session == session for memo in other.memos}

    def turns_since(self, at: int) -> int:
        """Count the turns of real work that began after this time."""
        return len(self._turn_starts) - bisect_right(self._turn_starts, at)

    @cached_property
    def _turn_starts(self) -> list[int]:
        sessions = filter(self.counts_as_work, self.recent)
        return sorted(start for session in sessions for start in session.turn_starts)

    def turns_in_lead_since(self, at: int) -> int:
        return sum(start > at for start in self.lead.turn_starts) if self.lead else 0

    def changed_since(self, at: int, branch: str) -> bool:
        """Whether a session on this branch has edited a file or committed after this time."""
        return any(session.changed_at > at and session.branch == branch for session in self.recent)

    def committed_since(self, at: int, branch: str) -> bool:
        return any(session.committed_at > at and session.branch == branch for session in self.recent)
