"""Groups a session's events into turns: a request, and all that was said and done for it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from recalld.events import Event
from recalld.handoff import checks, cues, habits, rules
from recalld.handoff.passages import Passages, is_recap, passages_of

_OUTSIDE = re.compile(r"^[/~]|(?:^|/)(?:node_modules|site-packages)/")
_OWN_REQUESTS = ("sdk", "scheduled", "channel")  # Other messages, such as a hook's feedback, continue the turn.


class Turn:
    """One request and the events that follow it, up to the next. Immutable, so derived values are cached."""

    def __init__(self, events: list[Event]) -> None:
        self.events = events
        self.request = events[0] if events[0].opens_turn else None
        self.kinds = {event.kind for event in events}
        self.start, self.end = events[0].at, max(event.at for event in events)
        self.edited = self._paths("edit")
        self.read = self._paths("read")
        self.commits = [event.text for event in events if event.kind == "commit"]
        self.tasks = [event for event in events if event.kind == "task" and not event.foreign]
        self.actions = sum(event.kind in ("read", "edit", "run") for event in events)
        self.reply = _real_reply(events)
        self.recap = events[-1].text if is_recap(events[-1]) else ""  # Only if nothing has happened since.
        self.checks_so_far: list[checks.Check] | None = None  # See `latest_checks`.

    @property
    def is_users(self) -> bool:
        """Whether the user of this memory made the request."""
        return bool(self.request and self.request.kind != "message" and not self.request.headless)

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

    def _paths(self, kind: str) -> list[str]:
        """Return the paths inside the project that events of this kind name."""
        return list(dict.fromkeys(e.text for e in self.events if e.kind == kind and not _OUTSIDE.search(e.text)))


def extended(turns: list[Turn], events: Iterable[Event]) -> list[Turn]:
    """A session's turns after these events were appended. Turns that a rewind has undone are left out."""
    groups = [list(turn.events) for turn in turns[-1:]]
    for event in events:
        if not groups or (event.opens_turn and (event.kind != "message" or event.status in _OWN_REQUESTS)):
            groups.append([])
        groups[-1].append(event)
    turns = turns[:-1]
    places = {turn.events[0].ref: place for place, turn in enumerate(turns) if turn.request}
    for group in groups:
        if ref := group[0].opens_turn and group[0].ref:
            if (place := places.get(ref, len(turns))) < len(turns) and turns[place].events[0].ref == ref:
                del turns[place:]
            places[ref] = len(turns)
        turns.append(Turn(group))
    return turns


def latest_checks(turns: Sequence[Turn]) -> list[checks.Check]:
    """A session's last passes and unsettled failures. Each turn keeps the answer up to itself."""
    known: list[checks.Check] = []
    for turn in turns:
        if turn.checks_so_far is None:
            turn.checks_so_far = checks.latest(checks.checks_of(e for e in turn.events if not e.foreign), known)
        known = turn.checks_so_far
    return known


def _real_reply(events: list[Event]) -> Event | None:
    """The reply that closes the work, if there is one.

    What the model says after a hook's feedback or a notification replaces it only if more work was done, or, after a
    notification, if it says more.
    """
    reply = candidate = None
    prompted_by = ""
    for event in [*events, Event("message", 0)]:
        if event.kind == "reply":
            candidate = event
        elif event.kind in ("edit", "commit"):
            reply = candidate = None
        elif event.kind in ("read", "run", "plan", "question", "interrupt") and event.status != "background":
            candidate = None
        elif event.kind == "message":
            if candidate and (not reply or (prompted_by != "hook" and 2 * len(candidate.text) > len(reply.text))):
                reply = candidate
            candidate, prompted_by = None, event.status
    return reply
