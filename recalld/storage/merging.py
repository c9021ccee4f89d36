"""Merges an export into a project's memory.

The steps come in an order in which a crash loses nothing: what was forgotten or paused, then the turns, and last the
keys that say the turns were taken. Merging again does the rest.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from recalld import clock
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.history import entries
from recalld.history.entries import Entry
from recalld.history.erase import Erasure
from recalld.history.ledger import Forget, ForgetSession, Pause, Take
from recalld.history.parse import parse
from recalld.history.render import render
from recalld.privacy.forgotten import MARK
from recalld.privacy.redact import redact
from recalld.storage import reconcile
from recalld.storage.export_file import ExportFile
from recalld.storage.folder import TEMPORARY
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import MAX_HISTORY, HistoryStore

_STAGED = f".merged{TEMPORARY}"  # Named as half-written, so that it is deleted after a crash.


def same_project(store: HistoryStore, export: ExportFile, repository: list[str]) -> bool:
    """Tell whether an export is of this project. Git decides, if it knows both; else a session or the folder's name."""
    manifest = export.manifest
    if not store.state.record.ids.keys().isdisjoint(manifest.ids):
        return True
    if repository and manifest.repository:
        return not set(repository).isdisjoint(manifest.repository)
    shared = store.ledger.ends.keys() & export.ledger.ends.keys()
    return bool(shared - {NOTES}) or manifest.name == store.name


class Merge:
    """Merges one export into the store. With `redacting`, an export made without redaction is redacted."""

    def __init__(self, store: HistoryStore, export: ExportFile, *, redacting: bool) -> None:
        """Check the export, changing nothing. Raises DaemonError if it is damaged, or the two are too large."""
        extents = store.catalog.entries
        growth = sum(max(size - (name in extents and extents[name].length), 0) for name, size in export.sizes.items())
        if store.catalog.size + growth > MAX_HISTORY:
            message = f"with {export.path}, history.md would be over {MAX_HISTORY >> 30} GB; move older sessions out"
            raise DaemonError(message, "too_large")
        export.verify()
        self._store, self._export = store, export
        self._redacting = redacting and not export.manifest.redacted
        self._last: tuple[str, bytes] | None = None  # The entry that was added last.
        self._replaced = False  # An entry that was here has given way to the export's version.
        self.added: Counter[str] = Counter()  # Entries, by session.
        self.forgotten = 0  # Texts and sessions that only the export knew to be forgotten.

    def run(self, purge_caches: Callable[[], None]) -> None:
        """Apply what the export has forgotten and paused, then add its sessions."""
        store, state = self._store, self._store.state
        store.create(history=bool(self._export.sizes))
        news = list(store.ledger.lines_to_add(self._export.ledger))
        if forgets := [line for line in news if isinstance(line, Forget | ForgetSession)]:
            self.forgotten = len(forgets)
            store.forget(forgets, Erasure(forgets), {"", *store.catalog.entries}, purge_caches)
        for line in news:
            if isinstance(line, Pause):
                self._record_pause(line)
        try:
            state.make(state.caches).replace(_STAGED, self._changed_sessions(), sync=False)
            store.merge(
                HistoryFile(state.caches, _STAGED), [line for line in news if isinstance(line, Take)], self._last
            )
        finally:
            state.caches.remove(_STAGED)
        if self._replaced:
            purge_caches()

    def _record_pause(self, pause: Pause) -> None:
        """Record an export's pause, without ending one that lasts here or hiding turns to come."""
        own, now = self._store.ledger.pauses.get(pause.start), clock.now()
        if pause.start <= now and not (own and not own.end):
            self._store.record(Pause(pause.start, min(pause.end or now, now)))

    def _changed_sessions(self) -> Iterator[bytes]:
        """Yield each session that gains from the export, whole and as it should be."""
        store, known = self._store, self._export.ledger.forgets()
        erasure = Erasure(line for line in store.ledger.forgets() if line not in known)
        for session, markdown in self._export.sessions():
            current = store.text(session)
            if current.rstrip() == markdown.rstrip() and session not in store.state.record.foreign:
                continue
            ours, theirs = entries.split(current), entries.split(erasure.apply(session, markdown))
            theirs = list(map(_redacted, theirs)) if self._redacting else theirs
            wanted = self._wanted(session, ours, theirs)
            self._vouch(session, ours, theirs, wanted)
            if wanted:
                merged = entries.merge(ours, theirs, {entry.comment for entry in wanted})
                self.added[session], self._last = len(merged) - len(ours), (session, wanted[-1].comment)
                self._replaced |= self.added[session] < len(wanted)
                yield entries.join(merged)

    def _wanted(self, session: str, ours: list[Entry], theirs: list[Entry]) -> list[Entry]:
        """Return the export's entries that should be added, or should replace this machine's version."""
        comments = {entry.comment for entry in entries.missing(theirs, ours)}
        here, there = entries.by_comment(ours), entries.by_comment(theirs)
        for comment in here.keys() & there.keys():
            own, other = (b"".join(entry.data.strip() for entry in side[comment]) for side in (here, there))
            if len(here[comment]) == len(there[comment]) and MARK.encode() in own and MARK.encode() in other:
                # The two forgot overlapping texts. Both keep the version with less left.
                (comments.add if (len(other), other) < (len(own), own) else comments.discard)(comment)
        store, candidates = self._store, list(comments)
        for project in store.state.record.ids:
            deleted = store.ledger.taken([reconcile.deletion_key(project, session, comment) for comment in candidates])
            comments -= {comment for comment, gone in zip(candidates, deleted, strict=True) if gone}
        return [entry for entry in theirs if entry.comment in comments]

    def _vouch(self, session: str, ours: list[Entry], theirs: list[Entry], wanted: list[Entry]) -> None:
        """In a session that came from elsewhere, count as the user's what the export adds; all, if it has all."""
        foreign = self._store.state.record.foreign
        if (own := foreign.get(session)) is not None:
            exported = {(entry.comment, entry.words) for entry in theirs}
            own.update(entry.at for entry in wanted)
            if all(entry.at in own or (entry.comment, entry.words) in exported for entry in ours):
                del foreign[session]


def _redacted(entry: Entry) -> Entry:
    """Redact the entry's text and not its Markdown, in which quote marks break up a secret of several lines."""
    for event in parse((entry.marker + b"\n" + entry.data).decode(errors="replace")) if entry.marker else ():
        if (clean := replace(event, text=redact(event.text), detail=redact(event.detail))) != event:
            return entry._replace(data=entries.split(render([clean]).encode())[0].data)
    return entry
