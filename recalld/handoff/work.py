"""Holds the inputs of one hand-off."""

from dataclasses import dataclass, field

from recalld.events import Event
from recalld.handoff.corrections import Corrections
from recalld.handoff.digest import Digest
from recalld.handoff.habits import Habit
from recalld.handoff.rules import Rule
from recalld.handoff.situation import Situation
from recalld.handoff.turns import Turn
from recalld.handoff.window import Window
from recalld.text import display


@dataclass
class Work:
    """The inputs of one page, as `Memory` gathers them.

    `lead` is the session that the page is about, and `turns` are its turns. `newer` and `older` are the sessions on
    each side of it, newest first.
    """

    situation: Situation
    sessions: int
    rules: list[Rule]
    notes: list[Event]
    corrections: Corrections
    after: int = -1  # Only work after this time is shown.
    lead: Digest | None = None
    newer: list[Digest] = field(default_factory=list)
    older: list[Digest] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    habits: list[Habit] = field(default_factory=list)
    window: Window | None = None

    @property
    def is_asked_for(self) -> bool:
        """Whether the user chose which work leads."""
        return bool(self.situation.lead_session or self.situation.lead_branch)

    def day(self, at: int) -> str:
        """The date, with its year only if the title has another."""
        return display.day(at, beside=self.lead.end if self.lead else 0)

    def is_parallel(self, other: Digest) -> bool:
        """Whether the session did real work and overlapped the lead in time."""
        return bool(self.lead and other.is_work and other.start < self.lead.end and other.end > self.lead.start)
