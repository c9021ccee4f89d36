"""Adds to a history the entries that it lacks, from an export or from the agents' transcripts."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from recalld import clock
from recalld.errors import DaemonError
from recalld.events import NOTES, Event
from recalld.handoff.corrections import BY_MODEL, PINNED, REMOVED, TODO, Corrections
from recalld.history import entries
from recalld.history.entries import Entry
from recalld.history.erase import Erasure
from recalld.history.ledger import Checkpoint, Forget, ForgetSession, Pause, deletion_key, loss_key
from recalld.history.parse import parse
from recalld.history.render import comment, render
from recalld.privacy.forgotten import MARK
from recalld.privacy.session_filter import SessionFilter
from recalld.privacy.text_filter import MARKS, TextFilter
from recalld.storage import erasing
from recalld.storage.export_file import ExportFile
from recalld.storage.folder import TEMPORARY
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import MAX_HISTORY, HistoryStore

_STAGED = f".merged{TEMPORARY}"  # Named as half-written, so that it is deleted after a crash.
_BETWEEN_ENTRIES = re.compile(r"(?m)^(?! *>|.*<!-- ).+\n?")  # A line that a person has added to history.md.


class _OtherCopy(NamedTuple):
    """Another version of one session."""

    session: str
    entries: list[Entry]
    allowed: Collection[bytes] | None = None  # The comments of the entries that may be added; None if all may.


@dataclass
class Outcome:
    """What a merge did, and what it left undone."""

    added: Counter[str] = field(default_factory=Counter)  # The number of new entries in each session.
    deleted: int = 0  # Entries that were left out, because the user had deleted them from history.md.
    forgotten: int = 0  # Texts and sessions that only the export knew to be forgotten.
    erased_entries: Counter[str] = field(default_factory=Counter)  # By session.
    erased_texts: Counter[str] = field(default_factory=Counter)  # The places where a forgotten text stood, by session.
    unconfirmed: list[str] = field(default_factory=list)  # The sessions that the export's `forget --all` would erase.


class Merge:
    """Merges into one project's history, and keeps count in `outcome`.

    With `undelete`, entries that the user deleted from history.md come back too. What was forgotten never does.
    """

    def __init__(self, store: HistoryStore, *, undelete: bool = False) -> None:
        self._store, self._undelete = store, undelete
        self._last_added: tuple[str, bytes] | None = None  # The session and comment of that entry.
        self.outcome = Outcome()

    def check(self, export: ExportFile) -> None:
        """Raise DaemonError if the export is damaged, or if the history would grow too large with it."""
        sizes = {session: extent.length for session, extent in self._store.catalog.extents.items()}
        growth = sum(max(size - sizes.get(session, 0), 0) for session, size in export.sizes.items())
        if self._store.catalog.size + growth > MAX_HISTORY:
            message = f"with {export.path}, history.md would be over {MAX_HISTORY >> 30} GB; move older sessions out"
            raise DaemonError(message, "too_large")
        export.verify()

    def add_export(self, export: ExportFile, privacy: TextFilter, *, confirmed: bool) -> None:
        """Merge an export. Its `forget --all` is applied only if `confirmed`, or if that erases nothing here.

        The steps come in an order in which a crash loses nothing: first what was forgotten, then the turns, and last
        the keys which say that the turns were taken. Merging again does the rest.
        """
        store = self._store
        store.create(history=bool(export.sizes))
        news = list(store.ledger.lines_to_add(export.ledger))
        self._forget([line for line in news if isinstance(line, Forget | ForgetSession)], confirmed)
        for line in news:
            if isinstance(line, Pause):
                self._record_old_pause(line)
        copies = (_filtered(copy, privacy) for copy in self._copies_in(export))
        self._add(copies, [line for line in news if isinstance(line, Checkpoint)])
        if self.outcome.added[NOTES]:
            self._retract_repeated_notes()

    def add_from_transcripts(self, transcripts: Iterable[Sequence[Event]]) -> None:
        """Put back those of the transcripts' events that the ledger knows as lost or deleted."""
        self._store.create(history=True)
        self._add(self._copies_from(transcripts))

    def count_lacking(self, export: ExportFile, text_of: Callable[[str], bytes]) -> int:
        """Return how many entries the export would add to the sessions that `text_of` gives. Changes nothing."""
        copies = self._copies_in(export)
        return sum(len(self._compare(entries.split(text_of(copy.session)), copy)[0]) for copy in copies)

    def _forget(self, lines: list[Forget | ForgetSession], confirmed: bool) -> None:
        """Erase here what the export has forgotten, and count what that takes."""
        store, outcome = self._store, self.outcome
        files = store.file, HistoryFile(store.state.lost.folder)
        in_bulk = [line for line in lines if isinstance(line, ForgetSession) and not line.single]
        if not confirmed and (at_stake := _count_covered(files, in_bulk)):
            outcome.unconfirmed = list(at_stake)
            lines = [line for line in lines if isinstance(line, Forget) or line.single]
        if lines:
            outcome.forgotten = len(lines)
            outcome.erased_entries = _count_covered(files, [line for line in lines if isinstance(line, ForgetSession)])
            outcome.erased_texts = _count_places(files, [line for line in lines if isinstance(line, Forget)])
            sessions = {"", *outcome.erased_entries, *outcome.erased_texts}
            erasing.forget(store, lines, Erasure(lines), sessions)

    def _record_old_pause(self, pause: Pause) -> None:
        """Record a pause from an export of Recall 0.3.0, which did not say which turns its pauses covered.

        It must neither end a pause that lasts here, nor hide turns that are still to come.
        """
        own, now = self._store.ledger.pauses.get(pause.start), clock.now()
        if pause.start <= now and not (own and not own.end):
            self._store.record(Pause(pause.start, min(pause.end or now, now)))

    def _copies_in(self, export: ExportFile) -> Iterator[_OtherCopy]:
        """Yield the export's sessions that differ from this history's, without what has been forgotten here."""
        store, known = self._store, export.ledger.forgets()
        erasure = Erasure(line for line in store.ledger.forgets() if line not in known)
        for session, markdown in export.sessions():
            if store.text(session).rstrip() == markdown.rstrip() and session not in store.state.record.foreign:
                continue
            yield _OtherCopy(session, entries.split(erasure.apply(session, entries.without_original_secrets(markdown))))

    def _copies_from(self, transcripts: Iterable[Sequence[Event]]) -> Iterator[_OtherCopy]:
        """Yield each session once. An event that was never in the history may be private, so it is not allowed."""
        ledger, seen = self._store.ledger, set[str]()
        erasure = Erasure(ledger.forgets())
        for transcript in transcripts:
            for session in sorted({event.session for event in transcript} - seen):
                seen.add(session)
                events = [event for event in transcript if event.session == session]
                comments = [comment(event).encode() for event in events]
                lost = compress(comments, ledger.has_keys([loss_key(event) for event in events]))
                allowed = {*lost, *self._deleted_by_hand(session, comments)}
                yield _OtherCopy(session, entries.split(erasure.apply(session, render(events).encode())), allowed)

    def _add(self, copies: Iterable[_OtherCopy], checkpoints: Sequence[Checkpoint] = ()) -> None:
        state = self._store.state
        try:
            state.make(state.caches).replace(_STAGED, self._merged_sessions(copies), sync=False)
            self._replace_sessions(HistoryFile(state.caches, _STAGED), checkpoints)
        finally:
            state.caches.remove(_STAGED)

    def _replace_sessions(self, merged: HistoryFile, checkpoints: Sequence[Checkpoint]) -> None:
        """Put the merged sessions into the history in place of its versions, then record their keys and checksums."""
        store, sessions = self._store, merged.catalog.extents.keys()
        store.expect_unchanged()
        history = store.file
        if sessions:
            # In case we crash before the end, each session first gets a placeholder for its checksum. Having one makes
            # it count as the user's own. And since it is wrong, the store will compare new events with the history, so
            # none is added twice although its key is still missing.
            placeholders = dict.fromkeys(sessions - store.ledger.checksums.keys(), 0)
            store.record(Checkpoint(checksums=placeholders, incomplete=sorted(filter(store.edited, sessions))))
            store.state.record.restored = self._last_added
            store.state.save()
            history.merge(merged, replacing=True)
            store.state.prune_lost(history)
        store.switch_to(history)
        for checkpoint in checkpoints:
            store.record(checkpoint)
        if extents := {session: extent for session, extent in store.catalog.extents.items() if session in sessions}:
            checksums = {session: extent.crc for session, extent in extents.items()}
            ends = {session: extent.end for session, extent in extents.items()}
            store.record(Checkpoint(checksums=checksums, ends=ends))

    def _merged_sessions(self, copies: Iterable[_OtherCopy]) -> Iterator[bytes]:
        """Yield the merged Markdown of each session that gains something."""
        for copy in copies:
            ours = entries.split(self._store.text(copy.session))
            wanted, deleted = self._compare(ours, copy)
            self.outcome.deleted += deleted
            self._count_as_own(ours, copy, wanted)
            if wanted:
                merged = entries.merge(ours, copy.entries, {entry.comment for entry in wanted})
                self.outcome.added[copy.session] += len(merged) - len(ours)
                self._last_added = copy.session, wanted[-1].comment
                yield entries.join(merged)

    def _compare(self, ours: list[Entry], copy: _OtherCopy) -> tuple[list[Entry], int]:
        """Return the copy's entries that should be added or replace ours, and how many more the user had deleted."""
        comments = {entry.comment for entry in entries.missing(copy.entries, ours)}
        here, there = entries.by_comment(ours), entries.by_comment(copy.entries)
        for name in here.keys() & there.keys():
            own, other = (b"".join(entry.data.strip() for entry in side[name]) for side in (here, there))
            if len(here[name]) == len(there[name]) and MARK.encode() in own and MARK.encode() in other:
                # The two machines forgot overlapping texts. Both keep the version of which less is left.
                if (len(other), other) < (len(own), own):
                    comments.add(name)
                else:
                    comments.discard(name)
        if copy.allowed is not None:
            comments.intersection_update(copy.allowed)
        deleted = set() if self._undelete else self._deleted_by_hand(copy.session, list(comments))
        comments -= deleted
        return [entry for entry in copy.entries if entry.comment in comments], len(deleted)

    def _deleted_by_hand(self, session: str, comments: list[bytes]) -> set[bytes]:
        deleted: set[bytes] = set()
        for project in self._store.state.record.ids:
            keys = [deletion_key(project, session, name) for name in comments]
            deleted.update(compress(comments, self._store.ledger.has_keys(keys)))
        return deleted

    def _count_as_own(self, ours: list[Entry], copy: _OtherCopy, wanted: list[Entry]) -> None:
        """If the session came with a copied folder, record that the entries in the user's own copy are the user's."""
        foreign = self._store.state.record.foreign
        if (own := foreign.get(copy.session)) is not None:
            in_copy = {(entry.comment, entry.words) for entry in copy.entries}
            own.update(entry.at for entry in wanted)
            if all(entry.at in own or (entry.comment, entry.words) in in_copy for entry in ours):
                del foreign[copy.session]

    def _retract_repeated_notes(self) -> None:
        """Of notes with the same text but for capitals and a full stop, keep the oldest.

        Each retraction is dated just after its note. So both machines write the same entry, and a later rewording of
        that note still holds.
        """
        known = Corrections(self._store.events(NOTES))
        oldest: dict[tuple[str, str], Event] = {}
        for note in sorted(known.all(PINNED, BY_MODEL, TODO), key=lambda note: (note.at, note.ref)):
            if oldest.setdefault((note.status, note.text.casefold().rstrip(".")), note) is not note:
                self._store.record(Checkpoint(), [known.event(REMOVED, note.ref, "", now=0)])


def _count_covered(files: Iterable[HistoryFile], lines: Sequence[ForgetSession]) -> Counter[str]:
    """Count, for each session, the entries that the lines would erase from the files."""
    return Counter(
        line.session
        for file in files
        for line in lines
        for entry in file.entries(line.session)
        if line.covers(entry.at)
    )


def _count_places(files: Iterable[HistoryFile], lines: Sequence[Forget]) -> Counter[str]:
    """Count, for each session, the places in the files where one of the forgotten texts stands."""
    places: Counter[str] = Counter()
    if lines:
        erasure, mark = Erasure(lines), MARK.encode()
        for file in files:
            for session, before in file.spans():
                if session and (after := erasure.apply(session, before)) != before:
                    places[session] += max(after.count(mark) - before.count(mark), 1)
    return places


def _filtered(copy: _OtherCopy, privacy: TextFilter) -> _OtherCopy:
    """Pass a session from an export through this machine's privacy filter, as if it had been recorded here.

    The other machine may have had redaction off, or an older release, or a person may have typed into its history.
    """
    session = SessionFilter(privacy.remove_secrets)

    def clean(text: str) -> str:
        return session.without_repeats(privacy.clean(text, typed=True))

    def filtered(entry: Entry) -> Entry:
        markdown = entry.data.decode(errors="replace")
        events = parse(f"{entry.marker.decode(errors='replace')}\n{markdown}") if entry.marker else []
        if not events:
            return entry
        event, added_by_hand = events[0], "".join(_BETWEEN_ENTRIES.findall(markdown))
        # The other machine has decided which turns are kept. Here they only lose words.
        kept = session.admit(event) or replace(event, text=clean(event.text), detail=clean(event.detail))
        kept_by_hand = added_by_hand and clean(added_by_hand)
        if _marks_in(kept, kept_by_hand) == _marks_in(event, added_by_hand):
            return entry
        new = entries.split((render([kept]) + kept_by_hand).encode())[0]
        return new if kept.branch != event.branch else entry._replace(data=new.data)

    return copy._replace(entries=[filtered(entry) for entry in copy.entries])


def _marks_in(event: Event, other_text: str) -> list[list[str]]:
    """Return the marks that the privacy filter has left. An entry that gains none keeps its bytes."""
    return [MARKS.findall(text) for text in (event.text, event.detail, event.branch, other_text)]
