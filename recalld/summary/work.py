"""The part of the history that one hand-off draws on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from recalld.events import Event
from recalld.summary.book import Book
from recalld.summary.cues import cues
from recalld.summary.digest import Digest
from recalld.summary.goal import PLAN, Goal, as_understood
from recalld.summary.habits import Ask
from recalld.summary.memo import Memo
from recalld.summary.situation import Situation
from recalld.summary.terms import Terms, heft, terms
from recalld.summary.text import clip, quote
from recalld.summary.turn import Turn
from recalld.text.sentences import sentences

SESSIONS_READ = 8  # Those whose turns are read: the lead and the ones before it.
_PARALLEL_WITHIN = 6 * 3_600_000


class Step(NamedTuple):
    """A turn, with how many sessions before the lead it lies."""

    turn: Turn
    sessions_back: int


@dataclass(frozen=True)
class Work:
    """Every sequence has the newest first. `lead` is None when there are only notes, commits or teammates."""

    situation: Situation
    memo: Memo
    count: int  # Of all the project's sessions.
    after: int  # What happened up to this time is left out.
    book: Book
    notes: Sequence[Event]
    asks: tuple[tuple[Ask, ...], ...]  # By session.
    lead: Digest | None = None
    newer: Sequence[Digest] = ()  # Sessions that ended after the lead and did not displace it.
    older: Sequence[Digest] = ()
    trail: Sequence[Step] = ()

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
        if (lead := self.lead) is None:
            return []
        overlapping = (s for s in (*self.newer, *self.older) if s.start < lead.end and lead.start < s.end)
        return [s for s in overlapping if s.main_goal and not s.trivial and abs(lead.end - s.end) < _PARALLEL_WITHIN]

    @cached_property
    def carried_on_elsewhere(self) -> bool:
        """A later session that did not take the lead has changed files here, so the lead's last words may be stale."""
        end = self.lead.end if self.lead else 0
        edited = set(self.lead.edited if self.lead else ())
        return any(later.start > end and not edited.isdisjoint(later.edited) for later in self.newer)

    @cached_property
    def goal(self) -> Goal:
        """A session that only says "continue" has the goal of the one before it, on its branch if there is one."""
        if self.lead is None or (self.lead.goal and not self._carries_on(self.lead)):
            return self.lead.goal if self.lead else Goal()
        if self.lead.edited and not any(turn.request.text for turn in self.turns):
            return self.lead.goal  # The request was an attachment, so nothing says that it carries on.
        before = sorted(self.older[:SESSIONS_READ], key=lambda other: (other.trivial, bool(self.on_branch(other))))
        understood = (Goal(turn.start, about=as_understood(turn)) for turn in reversed(self.turns))
        return next(filter(None, (other.goal for other in before)), None) or next(filter(None, understood), Goal())

    def _carries_on(self, lead: Digest) -> bool:
        """In any language: a word or two that ask for nothing known, and more work on the files left last time."""
        words = lead.goal.words
        is_bare = 0 < len(words.split()) <= 2 and heft(terms(words)) <= 2 and not cues(words) and words[0].isalpha()
        return is_bare and any(not set(lead.edited).isdisjoint(other.edited) for other in self.older[:1])

    def on_branch(self, session: Digest) -> str:
        """Names the session's branch, unless it is the lead's."""
        return "" if session.branch in ("", self.branch) else f" on {clip(session.branch, 60)}"

    def named_above(self, session: Digest) -> str:
        """How to refer to a session whose goal the page has already given."""
        if (session.main_goal.words, session.main_goal.about) == (self.goal.words, self.goal.about):
            return "the same goal"
        return "the parallel work above" if self.parallel[:1] == [session] and len(self.parallel) == 1 else ""

    def described(self, goal: Goal, limit: int) -> str:
        """Where room is short, a plan's title says more than the words that led to it."""
        words = self.goal_words(goal)
        planned = goal.about.startswith(PLAN)
        if not words or (planned and limit < 200):
            return clip(goal.about, limit)
        about = clip(goal.about, limit) if planned or len(words) < limit // 2 else ""
        return f"{quote(words, limit)} {about}".rstrip()

    def goal_words(self, goal: Goal) -> str:
        """When the goal was a choice since taken back, the words that replaced it stand for it."""
        later = (reversal.words for reversal in reversed(self._reversals) if reversal.at > goal.at)
        return goal.words and (self.current(goal.words, goal.at) or next(later, ""))

    def withdrawn(self, at: int) -> Terms:
        """The terms for choices that the user took back after that time."""
        return frozenset(term for reversal in self._reversals if at < reversal.at for term in reversal.replaced)

    def current(self, words: str, at: int) -> str:
        """The user's words from that time, without the choices that were taken back."""
        if not (withdrawn := self.withdrawn(at)):
            return words
        return " ".join(s for s in sentences(words) if withdrawn.isdisjoint(terms(s)) or "choice" not in cues(s))

    @cached_property
    def _reversals(self) -> Book:
        return tuple(statement for statement in self.book if statement.replaced)
