"""Writes the user's notes and corrections of the hand-off to the history."""

import secrets
from functools import cached_property

from recalld import clock
from recalld.errors import DaemonError
from recalld.events import NOTES, Event
from recalld.handoff.corrections import BY_MODEL, DISMISSED, GOAL, PINNED, REMOVED, TODO, Corrections
from recalld.handoff.edits import Edits
from recalld.handoff.layout import Handoff
from recalld.history.ledger import Checkpoint
from recalld.storage.history_store import HistoryStore

MAX_TEXT = 1000  # Characters of a note or goal.


class Corrector:
    """Records notes and corrections. `known` has the earlier ones. All text must have passed the privacy filter."""

    def __init__(self, store: HistoryStore, known: Corrections) -> None:
        self._store, self._known = store, known

    def record(self, status: str, ref: str, text: str = "") -> Event:
        event = self._known.event(status, ref, text, clock.now())
        self._store.record(Checkpoint(), [event])
        return event

    def pin(self, text: str, status: str = PINNED) -> Event:
        """Pin a note and return it. If one with this text is pinned already, return that one."""
        text = checked(text)
        same = (note for note in self._known.all(status) if note.text == text)
        return next(same, None) or self.record(status, secrets.token_hex(3), text)

    def dismiss(self, key: str) -> Event:
        """Take an item off the hand-off. A note, or a step that the user worded, is removed instead.

        The item's words are not stored, since they would outlast a `forget` of their session.
        """
        if any(self._known.get(status, key) for status in (PINNED, BY_MODEL, TODO)):
            return self.record(REMOVED, key)
        return self._known.get(DISMISSED, key) or self.record(DISMISSED, key)

    def dismissed(self) -> list[Event]:
        """Return the dismissals in force, and the notes and to-dos that were removed, oldest first."""
        removed = (self.replaced(event.ref) for event in self._known.all(REMOVED))
        own = [event for event in removed if event and event.status in (PINNED, BY_MODEL, TODO)]
        return sorted([*self._known.all(DISMISSED), *own], key=lambda event: event.at)

    def replaced(self, ref: str) -> Event | None:
        """Return the event that the latest one for `ref` replaced. A removal does not count as such an event."""
        events = sorted(self._by_ref.get(ref, []), key=lambda event: event.at)
        return next((event for event in reversed(events[:-1]) if event.status != REMOVED), None)

    @cached_property
    def _by_ref(self) -> dict[str, list[Event]]:
        found: dict[str, list[Event]] = {}
        for event in self._store.events(NOTES) if NOTES in self._store.catalog.extents else ():
            if event.kind == "note" and not event.foreign:
                found.setdefault(event.ref, []).append(event)
        return found

    def renew_dismissals(self, handoff: Handoff) -> None:
        """Store each dismissal of a release up to 0.3.0 under its present key, which does not depend on the text."""
        for item in handoff.dismissed:
            if item.former_key and self._known.get(DISMISSED, item.former_key):
                self.record(DISMISSED, item.key)
                self.record(REMOVED, item.former_key)

    def apply_models(self, edits: Edits) -> None:
        """Record the lines that a model wrote into `context.md` as the model's notes. It can change nothing else."""
        for line in dict.fromkeys(filter(str.strip, [*edits.notes, *edits.to_dos])):
            self.pin(line[:MAX_TEXT], BY_MODEL)

    def apply(self, edits: Edits, earlier: Edits, handoff: Handoff | None) -> None:
        """Record the edits of `context.md` as notes and corrections.

        If the same page was saved before, `earlier` has that save's edits, and those that are now gone are undone.
        Applying it again changes nothing.
        """
        shown = {item.key for item in handoff.items} if handoff else set()
        for key in edits.removed:
            if not self._known.get(REMOVED, key) or key in shown:
                self.dismiss(key)
        for key in set(earlier.removed) - set(edits.removed):
            if self._known.get(DISMISSED, key):
                self.record(REMOVED, key)
            elif self._known.get(REMOVED, key) and (before := self.replaced(key)) and before.status != DISMISSED:
                self.record(before.status, key, before.text)
        for status, lines, old in ((PINNED, edits.notes, earlier.notes), (TODO, edits.to_dos, earlier.to_dos)):
            for line in dict.fromkeys(filter(str.strip, lines)):
                self.pin(line[:MAX_TEXT], status)
            for note in self._known.all(status):
                if note.text in old and note.text not in lines:
                    self.record(REMOVED, note.ref)
        if edits.goal != earlier.goal:
            self.record(REMOVED if edits.goal is None else GOAL, GOAL, (edits.goal or "")[:MAX_TEXT])


def checked(text: str) -> str:
    """Return the text on one line. Raises DaemonError if it is empty or too long."""
    text = " ".join(text.split())
    if not 0 < len(text) <= MAX_TEXT:
        remedy = "longer text belongs in CLAUDE.md or AGENTS.md"
        raise DaemonError(f"the text must have 1 to {MAX_TEXT} characters, not {len(text)}; {remedy}", "bad_request")
    return text
