"""Adds to a turn what the hand-off finds in it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from recalld.events import Event
from recalld.handoff import checks, cues, habits, rules
from recalld.handoff.passages import Passages, is_recap, passages_of
from recalld.history import turns as history_turns


class Turn(history_turns.Turn):
    """A turn with what the hand-off finds in it, each worked out once."""

    def __init__(self, events: list[Event]) -> None:
        super().__init__(events)
        self.tasks = [event for event in events if event.kind == "task" and not event.foreign]
        self.recap = events[-1].text if is_recap(events[-1]) else ""  # Only if nothing has happened since.
        self.checks_so_far: list[checks.Check] | None = None  # See `latest_checks`.

    @cached_property
    def _typed(self) -> list[tuple[int, list[str]]]:
        """The time and the sentences of each short message of the user's."""
        return [(event.at, said) for event in self.events if (said := rules.typed_sentences(event))]

    @cached_property
    def rules(self) -> list[rules.Rule]:
        return [rule for at, said in self._typed for rule in rules.rules_of(at, said)]

    @cached_property
    def short_orders(self) -> list[str]:
        return [order for _, said in self._typed for order in habits.short_orders(said)]

    @cached_property
    def put_off(self) -> list[str]:
        """What the user said could wait. Outside ASCII, where a comma often ends a sentence, only the last clause."""
        said = (sentence for _, message in self._typed for sentence in message)
        clauses = (sentence if sentence.isascii() else re.split("[,，、]", sentence)[-1] for sentence in said)
        return [text for text in clauses if cues.has(cues.DEFERS, text) and not cues.asks(text)]

    @cached_property
    def passages(self) -> Passages:
        return passages_of(self.events, self.reply)


def extended(turns: list[Turn], events: Iterable[Event]) -> list[Turn]:
    return history_turns.turns_after_append(turns, events, Turn)


def latest_checks(turns: Sequence[Turn]) -> list[checks.Check]:
    """A session's last passes and unsettled failures. Each turn keeps the answer up to itself."""
    known: list[checks.Check] = []
    for turn in turns:
        if turn.checks_so_far is None:
            turn.checks_so_far = checks.latest(checks.checks_of(e for e in turn.events if not e.foreign), known)
        known = turn.checks_so_far
    return known
