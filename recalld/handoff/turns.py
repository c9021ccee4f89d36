"""Adds to a turn what the hand-off finds in it: memos, rules, passages and checks."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from recalld.events import Event
from recalld.handoff import checks, cues, rules
from recalld.handoff.memos import Memo, memos_of
from recalld.handoff.passages import Passages, is_recap, passages_of
from recalld.history.memos import asks_for_wrap, has_counted_memos, split_memos
from recalld.history.subjects import names_a_subject
from recalld.history.turns import Turn
from recalld.text.terms import terms

T = TypeVar("T")

_CHARACTERS_COMPARED = 4000  # Of a request or reply, to tell whether it speaks of a step.


class StudiedTurn(Turn):
    """A turn with what the hand-off finds in it. Each finding is worked out once."""

    def __init__(self, events: list[Event]) -> None:
        super().__init__(events)
        # The user's own script may ask for a wrap, but no other agent, schedule or channel.
        may_wrap = self.request and (self.request.kind != "message" or self.request.status == "sdk")
        self.is_wrap = bool(may_wrap and self.request and asks_for_wrap(self.request.text))
        self.tasks = [event for event in events if event.kind == "task" and not event.foreign]
        self.recap = events[-1].text if is_recap(events[-1]) else ""  # Only if nothing has happened since.
        self.checks_so_far: list[checks.Check] | None = None  # See `latest_checks`.
        self.memos: list[Memo] = []
        self._quotable = events
        if self.is_wrap or any(map(has_counted_memos, events)):
            self._take_out_memos()

    def _take_out_memos(self) -> None:
        """Move the memos from the replies to `memos`, so that nothing stands twice on the page."""
        self._quotable, written = [], []
        for event in self.events:
            if event.kind == "reply" and (self.is_wrap or has_counted_memos(event)):
                text, lines = split_memos(event.text)
                written.append((event, lines))
                if text:
                    self._quotable.append(replace(event, text=text))
            else:
                self._quotable.append(event)
        self.memos = memos_of(self, written, is_wrap=self.is_wrap)
        if self.reply and self._quotable:
            self.reply = Turn(self._quotable).reply or replace(self.reply, text="")

    @cached_property
    def names_a_subject(self) -> bool:
        return bool(self.request and not self.is_wrap and names_a_subject(self.request.text))

    @cached_property
    def _typed(self) -> list[tuple[Event, list[str]]]:
        """Each short message of the user's, with its sentences."""
        if self.is_wrap:
            return []
        return [(event, said) for event in self.events if (said := rules.typed_sentences(event))]

    @cached_property
    def rules(self) -> list[rules.Rule]:
        return [rule for event, said in self._typed for rule in rules.rules_of(event, said)]

    @cached_property
    def put_off(self) -> list[str]:
        """What the user said could wait. Outside ASCII, where a comma often ends a sentence, only the last clause."""
        said = (sentence for _, message in self._typed for sentence in message)
        clauses = (sentence if sentence.isascii() else re.split("[,，、]", sentence)[-1] for sentence in said)
        return [text for text in clauses if cues.has(cues.DEFERS, text) and not cues.asks(text)]

    @cached_property
    def account(self) -> str:
        """What the turn says of its own work: its commits, its request and its reply."""
        spoken = (event.text[:_CHARACTERS_COMPARED] for event in (self.request, self.reply) if event)
        return "\n".join([*self.commits, *spoken])

    @cached_property
    def account_terms(self) -> frozenset[int]:
        return frozenset(terms(self.account))

    @cached_property
    def passages(self) -> Passages:
        return passages_of(self._quotable, self.reply)


def once_for_each_turn(function: Callable[[StudiedTurn], T]) -> Callable[[StudiedTurn], T]:
    """Keep a function's result for as long as its turn is in memory."""
    results: WeakKeyDictionary[StudiedTurn, T] = WeakKeyDictionary()

    @wraps(function)
    def cached(turn: StudiedTurn) -> T:
        if turn not in results:
            results[turn] = function(turn)
        return results[turn]

    return cached


def latest_checks(turns: Sequence[StudiedTurn]) -> list[checks.Check]:
    """Return a session's last passes and unsettled failures. Each turn keeps the answer up to itself."""
    known: list[checks.Check] = []
    for turn in turns:
        if turn.checks_so_far is None:
            turn.checks_so_far = checks.latest(checks.checks_of(e for e in turn.events if not e.foreign), known)
        known = turn.checks_so_far
    return known
