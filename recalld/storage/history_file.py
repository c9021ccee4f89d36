"""One file in the format of `history.md`: reading its sessions, and comparing, merging or editing it as a stream."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import cache
from zlib import crc32

from msgspec.structs import replace

from recalld.events import Event
from recalld.history import entries, legacy
from recalld.history.catalog import Catalog, Revision, Span
from recalld.history.entries import Entry
from recalld.history.parse import parse
from recalld.storage.folder import Folder
from recalld.storage.journal import HISTORY

Edit = Callable[[str, bytes], bytes]  # Takes a session's id and some of its blocks, and returns their replacement.
Foreign = dict[str, set[int]]  # The sessions from elsewhere, each with the times of the user's own entries in it.


class HistoryFile:
    """Reads and rewrites a history by its catalog, which must match the file. A missing file is an empty one.

    Memory is bounded by the largest session.
    """

    def __init__(
        self, folder: Folder, name: str = HISTORY, catalog: Catalog | None = None, foreign: Foreign | None = None
    ) -> None:
        self.folder, self.name, self._foreign = folder, name, foreign or {}
        self.stamp = folder.stamp(name)
        self.catalog = catalog or self._scan()

    def text(self, session: str, skip: int = 0) -> bytes:
        """Return the session's Markdown, less its first `skip` bytes."""
        if not (extent := self.catalog.extents.get(session)):
            return b""
        pieces, wanted = [], extent.length - skip
        with self.folder.reading(self.name) as file:
            for start, end in reversed(extent.spans):
                if (size := min(end - start, wanted)) <= 0:
                    break
                pieces.append(os.pread(file.fileno(), size, end - size))
                wanted -= size
        return b"".join(reversed(pieces))

    def events(self, session: str, root: str, revision: Revision | None = None) -> list[Event]:
        """Return the session's events; with a `revision`, those that it had then. `root` is the project's."""
        text = self.text(session)[: revision.length if revision else None]
        events = parse(text.decode(errors="replace"))
        if events and not (extent := self.catalog.extents[session]).marker:
            title = self.folder.read(self.name, 300).partition(b"\n")[0].decode(errors="replace")
            events = legacy.placed(events, extent.start, root, title)
        return self._with_origin(session, events) if events else []

    def added(self, session: str, then: Revision) -> list[Event] | None:
        """Return the events that the session has gained since `then`; None if it has changed in another way."""
        now, text = self.catalog.extents[session], self.text(session, then.length)
        if (then.length + len(text), crc32(text, then.crc)) != (now.length, now.crc):
            return None
        if not then.marker or text.lstrip().startswith(b">"):  # The new text continues an entry that was read before.
            return None
        return self._with_origin(session, parse(f"{then.marker}\n{text.decode(errors='replace')}"))

    def entries(self, session: str) -> list[Entry]:
        return entries.split(self.text(session))

    def spans(self) -> Iterator[tuple[str, bytes]]:
        """Yield the whole file in order, as (session, Markdown). The title comes first, under the session ""."""
        for span in self.catalog.spans():
            yield span.session, self._read(span)

    def differing(self, other: "HistoryFile") -> set[str]:
        """Return the sessions of this file that `other` lacks or has in another form."""
        theirs = {(session, extent.length, extent.crc) for session, extent in other.catalog.extents.items()}
        return {name for name, ours in self.catalog.extents.items() if (name, ours.length, ours.crc) not in theirs}

    def edit(self, edit: Edit, sessions: Collection[str] | None = None) -> bool:
        """Pass the given sessions, or all, through `edit`. Replace the file if that changes it, and say so."""
        affected = {
            span.session
            for span in self.catalog.spans()
            if (sessions is None or span.session in sessions) and edit(span.session, data := self._read(span)) != data
        }
        if affected:
            self._replace(edit(session, data) if session in affected else data for session, data in self.spans())
        return bool(affected)

    def merge(self, other: "HistoryFile", *, replacing: bool = False) -> None:
        """Add the entries of `other` that are missing here. Where both have an entry whole, this file's stays.

        With `replacing`, the sessions of `other` take the place of this file's.
        """
        self._replace(_whole_lines(self._merged(other, replacing)))

    def subtract(self, other: "HistoryFile") -> None:
        """Keep only the entries that are missing from `other`."""
        shared, differing = self.catalog.extents.keys() & other.catalog.extents.keys(), self.differing(other)

        def remains() -> Iterator[bytes]:
            for span in self.catalog.spans():
                session = span.session
                if session not in shared:
                    yield self._read(span)
                elif session in differing and span.end == self.catalog.extents[session].last_offset:
                    yield entries.join(entries.missing(self.entries(session), other.entries(session)))

        if shared:
            self._replace(remains())

    def last_entry(self) -> tuple[str, bytes] | None:
        """Return the session and the comment of the entry that the file ends with."""
        for span in reversed(self.catalog.spans()[1:]):
            if found := entries.split(self._read(span)):  # A cut may have left a heading with nothing below.
                return span.session, found[-1].comment
        return None

    def has_lost_from(self, earlier: "HistoryFile", restored: tuple[str, bytes] | None) -> bool:
        """Tell whether this version has lost entries of the `earlier` one by accident, or is newly damaged.

        A cut file and an old copy both lack the entry that was added last, while a person who deletes on purpose seldom
        takes that one. Just after a restore or a merge, the entry added last is `restored`, which may stand anywhere.
        """
        for session, comment in filter(None, (earlier.last_entry(), restored)):
            missing = entries.missing(earlier.entries(session), self.entries(session))
            if any(entry.comment == comment for entry in missing):
                return True
        return any(
            self._damaged(session) and not earlier._damaged(session) for session in ("", *self.differing(earlier))
        )

    def title(self) -> bytes:
        """Return what stands before the first session."""
        return self._read(self.catalog.spans()[0])

    def without_secrets(self) -> Iterator[bytes]:
        """Yield the file with the original plugin's parts redacted."""
        return (entries.without_original_secrets(data) if session else data for session, data in self.spans())

    def _merged(self, other: "HistoryFile", replacing: bool) -> Iterator[bytes]:
        """Yield the merged file. A new session goes in by its start, and a changed one goes where it last stood."""
        ours, theirs = self.catalog.extents, other.catalog.extents
        shared = other.differing(self) & ours.keys()
        waiting = deque(span for span in other.catalog.spans()[1:] if span.session not in ours)

        @cache
        def comments() -> set[bytes]:
            return {entry.comment for session in theirs for entry in other.entries(session)}

        has_remarks = b"\n" in self.title().strip() and not self._damaged("")
        yield self.title() if has_remarks else other.title() or self.title()
        for span in self.catalog.spans()[1:]:
            session = span.session
            while waiting and theirs[waiting[0].session].start <= ours[session].start:
                yield other._read(waiting.popleft())
            if session not in shared:
                yield self._read(span)
            elif span.end != ours[session].last_offset:
                continue
            elif replacing:
                yield other.text(session)
            else:
                # An entry after damage may really be another session's. If `other` has it too, its place there counts.
                placed = [e for e in self.entries(session) if not (e.after_damage and e.comment in comments())]
                yield entries.join(entries.merge(placed, other.entries(session)))
        yield from map(other._read, waiting)

    def _with_origin(self, session: str, events: list[Event]) -> list[Event]:
        """Mark the events that came from elsewhere as foreign."""
        own = self._foreign.get(session)
        return events if own is None else [replace(event, foreign=event.at not in own) for event in events]

    def _damaged(self, session: str) -> bool:
        return entries.is_damaged(self.text(session) if session else self.title())

    def _read(self, span: Span) -> bytes:
        return self.folder.read(self.name, span.end - span.start, span.start)

    def _replace(self, chunks: Iterator[bytes]) -> None:
        """Replace the file. Raises RetryLater if someone has saved it since it was read."""
        self.folder.replace(self.name, chunks, unless_changed=self.stamp)
        self.stamp = self.folder.stamp(self.name)
        self.catalog = self._scan()

    def _scan(self) -> Catalog:
        catalog = Catalog()
        for chunk in self.folder.chunks(self.name):
            catalog.feed(chunk)
        return catalog


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    return (chunk if chunk.endswith(b"\n") else chunk + b"\n" for chunk in chunks if chunk)
