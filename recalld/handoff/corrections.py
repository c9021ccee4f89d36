"""The user's notes and corrections of the hand-off. They are "note" events of the session `NOTES`.

Of the events with one `ref`, the latest holds, whatever order they were written in. Its `status` says what it is.
"""

from collections.abc import Iterable

from recalld.events import NOTES, Event

PINNED = ""  # A note; `ref` is its id.
BY_MODEL = "model"  # A note that the model pinned.
TODO = "step"  # A to-do of the user's; `ref` is its id.
DISMISSED = "dismissed"  # `ref` is the item's key.
GOAL = "goal"  # Also its `ref`. With no text, the page has no goal.
FRESH = "fresh"  # Also its `ref`. The hand-off starts over from here.
REMOVED = "removed"  # Undoes what had this `ref`.


class Corrections:
    """The notes and corrections in force: the latest event for each `ref`."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        own = (event for event in events if event.kind == "note" and not event.foreign)
        self._latest: dict[str, Event] = {}
        for event in sorted(own, key=lambda event: (event.at, event.status == REMOVED, event.status, event.text)):
            self._latest[event.ref] = event

    def all(self, *statuses: str) -> list[Event]:
        """Return the events in force that have these statuses, in the order in which they were first made."""
        return [event for event in self._latest.values() if event.status in statuses]

    def get(self, status: str, ref: str = "") -> Event | None:
        event = self._latest.get(ref or status)
        return event if event and event.status == status else None

    def event(self, status: str, ref: str, text: str, now: int) -> Event:
        """A new event, dated after the one that it replaces even if the clock says otherwise."""
        replaced = self._latest.get(ref)
        return Event("note", max(now, replaced.at + 1 if replaced else 0), text, status, ref, session=NOTES)
