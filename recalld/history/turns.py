"""Groups a session's events into turns. A turn is a request, and all that was said and done for it."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from recalld.events import Event, in_project

_DEPENDENCY = re.compile(r"(?:^|/)(?:node_modules|site-packages)/")


class Turn:
    """One request and the events that follow it, up to the next request. It does not change once it is made.

    `request` is None if the session's record begins in the middle of a turn. `reply` is the reply that closes the work.
    """

    def __init__(self, events: list[Event]) -> None:
        self.events = events
        self.request = events[0] if events[0].is_input else None
        self.kinds = {event.kind for event in events}
        self.start = events[0].at
        self.end = max(event.at for event in events)
        self.edited = self._paths("edit")
        self.read = self._paths("read")
        self.commits = [event.text for event in events if event.kind == "commit"]
        self.actions = sum(event.kind in ("read", "edit", "run") for event in events)
        self.reply = _closing_reply(events)

    @property
    def is_users(self) -> bool:
        """Whether the user of this memory made the request."""
        request = self.request
        return bool(request and request.kind != "message" and not (request.headless or request.maybe_piped))

    @property
    def changed_something(self) -> bool:
        return bool(self.edited or self.commits)

    def _paths(self, kind: str) -> list[str]:
        """Return the project's own paths that events of this kind name."""
        paths = dict.fromkeys(event.text for event in self.events if event.kind == kind)
        return [path for path in paths if in_project(path) and not _DEPENDENCY.search(path)]


AnyTurn = TypeVar("AnyTurn", bound=Turn)


def turns_of(events: Iterable[Event]) -> list[Turn]:
    """Return a session's turns in order, without those that the user has rewound."""
    return turns_after_append([], events, Turn)


def turns_after_append(
    turns: list[AnyTurn], events: Iterable[Event], make_turn: Callable[[list[Event]], AnyTurn]
) -> list[AnyTurn]:
    """Return a session's turns after these events were appended. Only the last of the given turns is made again.

    A request's `ref` names the record that it follows. A later request with the same `ref` is a rewind: it replaces
    that request and all that came after it.

    A first prompt that may have been piped in counts as the user's once the session has a second turn.
    """
    groups = [list(turn.events) for turn in turns[-1:]]
    for event in events:
        if not groups or event.opens_turn:
            groups.append([])
        groups[-1].append(event)
    turns = turns[:-1]
    for group in groups:
        if group[0].maybe_piped and len(turns) + len(groups) > 1:
            group[0] = replace(group[0], maybe_piped=False)
    places = {turn.request.ref: place for place, turn in enumerate(turns) if turn.request}
    for group in groups:
        ref = group[0].ref if group[0].is_input else ""
        if ref:
            place = places.get(ref, len(turns))
            if place < len(turns) and turns[place].events[0].ref == ref:
                del turns[place:]
            places[ref] = len(turns)
        turns.append(make_turn(group))
    return turns


def _closing_reply(events: list[Event]) -> Event | None:
    """Return the reply that closes the work, if there is one.

    The model may speak again after a hook's feedback or a notification. That replaces its earlier reply only if more
    work was done or, after a notification, if it is at least half as long.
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
