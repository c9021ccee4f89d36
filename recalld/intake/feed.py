"""Reads one session through its adapter, and passes each event through the privacy filter."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from recalld import clock
from recalld.clients.adapter import Batch, Cursor, Entry, SessionRef
from recalld.clients.registry import adapter_for
from recalld.events import Event
from recalld.history.ledger import Ledger, Pause, key_of
from recalld.history.memos import asks_for_wrap
from recalld.intake.off import ROUNDING, OffRecords, keys_of
from recalld.intake.reflog import Reflog
from recalld.privacy.session_filter import SessionFilter

_CLOCK_TICK = 10  # Milliseconds by which a file's time may lag.
_FUTURE = 300_000  # Milliseconds ahead of our clock from which a time is wrong.


class Filtered(NamedTuple):
    """A batch that has been through the privacy filter. The lists run in parallel, with one item for each entry."""

    keys: list[bytes]
    originals: list[bytes]  # The key itself, unless a fork copied the record under a new id.
    events: list[Event | None]  # None for what must never be stored.
    cursor: Cursor | None
    more: bool


def finish_before(ref: SessionRef, past: bool) -> int:
    """Return the time before which a session's last record must lie for the session to count as over.

    One that has ended is always over, a `past` one after an hour's silence, and a live one never.
    """
    if ref.ended:
        return sys.maxsize
    return clock.now() - clock.HOUR if past else 0


class SessionFeed:
    """One session's reader and privacy filter. Both remember what came earlier in it, so a feed is kept for reuse."""

    def __init__(self, ref: SessionRef, top: str, ledger: Ledger, off: OffRecords, clean: Callable[[str], str]) -> None:
        self._adapter, self._ledger, self._off, self._clean = adapter_for(ref.client), ledger, off, clean
        self.reader = self._adapter.open(ref, top, ledger.cursors.get(ref.session))
        self.privacy = SessionFilter(clean)
        self.has_read = False
        self.is_new_to_ledger = False  # The ledger has nothing of this session yet.
        self.tasks: set[str] = set()  # The ids of the tasks that are in the history, or once were.
        self.other_pauses: list[Pause] = []  # If the session began in another project, that project's pauses.
        self._last_read = 0  # When the end of the session was last reached.
        self._last_redated = 0
        self._has_hidden_turns = False

    def refuses_wraps(self, session: str) -> bool:
        """Whether the model has seen turns that were kept out or forgotten. A wrap would bring them back."""
        return self._has_hidden_turns or session in self._ledger.forgotten_sessions

    def filter(self, ref: SessionRef, batch: Batch, *, capture: bool, past: bool) -> Filtered:
        """Filter the session's next batch. Without `capture`, whatever is new is hidden."""
        if batch.first:
            self.privacy, self.has_read = SessionFilter(self._clean), True
            self._has_hidden_turns = False
            self.is_new_to_ledger = batch.cursor is not None and ref.session not in self._ledger.cursors
        off_from = self._off.apply_notes(ref)  # After the read, so that the notes cover all of the batch.
        keys = [key_of(entry.key) for entry in batch.entries]
        originals = [key_of(e.original) if e.original else key for e, key in zip(batch.entries, keys, strict=True)]
        hidden, paused = self._off.hidden(keys + originals), self._pause_test(ref, batch)
        events, kept_out, now = [], [], clock.now()
        reflog = Reflog(ref.directory) if batch.entries and not self._adapter.records_branch else None
        for entry, key, original in zip(batch.entries, keys, originals, strict=True):
            event = entry.event
            if not 0 < event.at <= now + _FUTURE:
                self._last_redated = max(self._last_redated + 1, now)  # An event's time is part of its id.
                event = replace(event, at=self._last_redated, redated=event.at > 0)
            if reflog and (branch := reflog.branch_at(event.at)) and branch != event.branch:
                event = replace(event, branch=branch[:1000])
            off = key in hidden or original in hidden or entry.position >= off_from or entry.copied
            off = off or paused(entry, event) or any(pause.covers(event.at) for pause in self.other_pauses)
            off = off or (event.opens_turn and self.refuses_wraps(ref.session) and asks_for_wrap(event.text))
            is_new = batch.cursor is not None  # Otherwise the reader is going over what it had read before a restart.
            events.append(self.privacy.admit(event, paused=off or (is_new and not capture)))
            self._has_hidden_turns = self._has_hidden_turns or self.privacy.hiding
            if off or (event.kind == "summary" and self.privacy.withheld):
                kept_out.append(entry)
        if not past:  # An import may be of another project's session, which this one's pauses do not concern.
            self._off.hide_keys(keys_of(kept_out))
        self._off.times.add(self.privacy.take_private_times(), ref.root or ref.directory, self._ledger.header.project)
        if not batch.more:
            self._last_read = now
        return Filtered(keys, originals, events, batch.cursor, batch.more)

    def _pause_test(self, ref: SessionRef, batch: Batch) -> Callable[[Entry, Event], bool]:
        """Return a test of whether an entry of the batch was said in one of the project's pauses.

        The entry's own time usually decides. But the agent's clock may differ from ours, so an entry is also hidden if
        it was written to the transcript during a pause.
        """
        ledger = self._ledger
        if not (ledger.pauses or ref.hidden_to):
            return lambda entry, event: False
        pauses, changed = ledger.pauses.values(), self._adapter.last_change(ref) + _CLOCK_TICK
        grew_in_pause = ledger.open_pause and changed >= ledger.open_pause.start
        written_in_pause = range(ref.shown_to, sys.maxsize if grew_in_pause else ref.hidden_to)
        # If the latest record is dated within a pause, the clocks agree, and what is dated before that pause is safe.
        safe_before = min((pause.start - ROUNDING for pause in pauses if pause.covers(batch.at)), default=0)
        # If a pause began since the last read and no hook ran, an event with a wrong date may have been said in it.
        pause_unwatched = not ref.started and any(self._last_read <= pause.start <= changed for pause in pauses)

        def paused(entry: Entry, event: Event) -> bool:
            if batch.cursor is None:
                return ledger.paused_at(entry.event.at)
            doubtful = entry.position in written_in_pause and event.at >= safe_before
            return doubtful or ledger.paused_at(event.at) or (event.redated and pause_unwatched)

        return paused
