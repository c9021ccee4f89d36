"""What the hand-off needs of a session without loading it."""

import msgspec

from recalld.summary.commands import Command
from recalld.summary.goal import Goal
from recalld.summary.habits import Ask
from recalld.summary.statements import Statement

_NO_GOAL = Goal()


class Dated(msgspec.Struct, frozen=True, array_like=True):
    at: int
    text: str


class Header(msgspec.Struct, frozen=True, array_like=True):
    """The start of a digest, which is all that is kept decoded for every session."""

    session: str
    start: int = 0
    end: int = 0
    branches: tuple[str, ...] = ()  # Where it worked, and last where it ended.
    effort: int = 0
    trivial: bool = True

    @property
    def branch(self) -> str:
        return self.branches[-1] if self.branches else ""


class Asked(Header, frozen=True, array_like=True):
    """The part that is read further back than the rest."""

    asks: tuple[Ask, ...] = ()


class Digest(Asked, frozen=True, array_like=True):
    goal: Goal = _NO_GOAL  # The latest.
    main_goal: Goal = _NO_GOAL  # The one that took most effort.
    statements: tuple[Statement, ...] = ()
    tasks: tuple[Dated, ...] = ()  # Still open.
    finished: tuple[Dated, ...] = ()  # Closed tasks, commits and reports of work done.
    commits: tuple[int, ...] = ()  # When the last few were made.
    failing: tuple[Command, ...] = ()
    working: tuple[Command, ...] = ()
    edited: tuple[str, ...] = ()  # The latest first.
    read: tuple[str, ...] = ()
