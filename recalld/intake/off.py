"""Remembers, across all projects, which events were said while capture was off or paused.

This takes two steps, and three folders under `off/` in Recall's home. First a hook leaves a note in `sessions/` (see
`recall_shim.off`), which says how far the session had come, and marks the session in `pending/`. Later the daemon
applies the notes: it reads the session, and adds the key of each record that was said with capture off to `keys/`.

Keys are needed because a fork or a moved transcript has other positions, but the same records.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import compress, pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from recall_shim.off import OFF, ON, PAUSED, append, file_spelled_notes, note, notes_path
from recall_shim.shared import Stamp, stamp
from recalld import clock
from recalld.clients.adapter import Entry, HookEvent, SessionRef, Unreadable, native_id, session_name
from recalld.clients.registry import ADAPTERS, adapter_for
from recalld.history.ledger import key_of
from recalld.intake.hidden_times import HiddenTimes
from recalld.privacy.session_filter import SessionFilter
from recalld.stamps import modified_at, size_of

ROUNDING = 1000  # Milliseconds by which a record's time may have been rounded down.


class _HookNote(msgspec.Struct):
    """What one hook found. Without arguments, it stands for the time before a session's first note."""

    state: str = ON
    kind: str = "end"  # Of the hook: "start", "prompt", "stop" or "end".
    position: int = 0  # How far the session had come; see `Adapter.position`.
    # With PAUSED, these two are the pause's times. With OFF, `since` is when a fork began: older records are copies.
    since: int = 0
    until: int = 0
    by_config: bool = False  # Unlike RECALL=off, the config can change between two turns.
    client: str = ""
    session: str = ""
    path: str = ""
    directory: str = ""  # Where the session ran. Release 0.3.0 did not note it.


_END = _HookNote(kind="start", position=sys.maxsize)  # Stands after the last note.


class _Pending(NamedTuple):
    """A session that has a `marker` file in `pending/`. Its `notes` are from `path`, whose stamp was `noted`."""

    marker: Path
    path: Path
    noted: Stamp
    notes: list[_HookNote]

    @property
    def ref(self) -> SessionRef:
        last = self.notes[-1]
        return SessionRef(last.path, session_name(last.client, last.session), "", client=last.client)

    def store_stamps(self) -> list[Stamp]:
        return [stamp(file) for file in adapter_for(self.ref.client).watch_paths(self.ref)]

    def applied(self) -> bytes:
        """Return the marker's text: the stamps of the notes and the store when the notes were last applied."""
        with suppress(FileNotFoundError):
            return self.marker.read_bytes()
        return b""

    def vanished_unread(self) -> bool:
        """Whether its store was deleted before its latest notes were turned into keys. It then stays pending."""
        was_off = any(note.state == OFF and note.position for note in self.notes)
        return was_off and not any(self.store_stamps()) and not self.applied().startswith(f"({self.noted!r},".encode())


def keys_of(entries: Iterable[Entry]) -> list[bytes]:
    """Return each entry's key, and for a fork's copy also the key of its original."""
    return [key_of(name) for entry in entries for name in (entry.key, entry.original) if name]


def note_hook(home: Path, ref: SessionRef, hook: HookEvent, *, capture: bool) -> None:
    """Note whether the config allowed capture at a hook. Call it before answering, but not for a spooled hook."""
    if hook.kind in ("start", "prompt", "stop", "end"):
        fields = {"kind": hook.kind, "path": ref.path, "position": adapter_for(ref.client).position(ref)}
        fields["directory"] = ref.root or ref.directory
        note(
            str(home), ref.client, native_id(ref.client, ref.session), ON if capture else OFF, by_config=True, **fields
        )


class OffRecords:
    """Reads and adds to the files under `off/`. Other projects and shims may add to them at any time."""

    def __init__(self, home: Path) -> None:
        self._home, self._keys = home, home / "off/keys/hidden"
        self.times = HiddenTimes(home)
        # For each file of notes, its stamp when `apply_notes` last read it, and what that returned.
        self._applied: dict[Path, tuple[Stamp, int]] = {}

    def hidden(self, keys: list[bytes]) -> set[bytes]:
        """Return those of the keys that must stay out."""
        if not (keys and self._keys.exists()):
            return set()
        known = np.fromfile(self._keys, "<u8")
        return set(compress(keys, np.isin(np.frombuffer(b"".join(keys), "<u8"), known).tolist()))

    def all_hidden(self) -> bytes:
        """Apply all pending notes, and return all the keys that must stay out, joined."""
        self.apply_pending_notes()
        return self._keys.read_bytes() if self._keys.exists() else b""

    def hide_keys(self, keys: list[bytes]) -> None:
        if new := set(keys) - self.hidden(keys):
            padding = bytes(-size_of(stamp(self._keys)) % 8)  # A crash may have left part of a key.
            append(str(self._keys), padding + b"".join(new))

    def apply_notes(self, ref: SessionRef) -> int:
        """Turn a session's notes into hidden keys, and return the position from which capture is still off."""
        file_spelled_notes(str(self._home))
        path = Path(notes_path(str(self._home), ref.client, native_id(ref.client, ref.session)))
        if not (noted := stamp(path)):
            return sys.maxsize
        if path not in self._applied or self._applied[path][0] != noted:
            notes = _read_notes(path)
            self._hide_what_was_off(ref, notes)
            still_off = notes and _off_between(notes[-1], _END)
            self._applied[path] = noted, notes[-1].position if still_off else sys.maxsize
        return self._applied[path][1]

    def apply_pending_notes(self, folders: Collection[Path] = ()) -> None:
        """Apply the notes of the pending sessions; with `folders`, only of those that ran in one of them.

        Apply them all before reading any session, since it may be a fork of one of them.
        """
        file_spelled_notes(str(self._home))
        for session in self._pending():
            directory = session.notes[-1].directory
            if not folders or (directory and any(map(Path(directory).resolve().is_relative_to, folders))):
                self._apply_pending(session)

    def _pending(self) -> Iterator[_Pending]:
        for marker in self._home.glob("off/pending/*"):
            path = self._home / "off/sessions" / marker.name
            noted, notes = stamp(path), _read_notes(path)
            if notes and notes[-1].client in ADAPTERS:
                yield _Pending(marker, path, noted, notes)

    def _hide_what_was_off(self, ref: SessionRef, notes: list[_HookNote]) -> None:
        """Record the keys and the times of what a session's notes rule out."""
        turns, keys = SessionFilter(str), []
        for entry in _said_while_off(ref, notes, self._last_vanished_note):
            keys += keys_of([entry])
            turns.admit(entry.event, paused=True)
        times = turns.take_private_times()
        if times and notes[-1].kind == "prompt" and notes[-1].state == OFF:  # The turn is still going on.
            times.append((turns.private_since, min(clock.now(), turns.last_event_at + clock.HOUR)))
        if notes and notes[-1].directory:
            self.times.add(times, notes[-1].directory)
        self.hide_keys(keys)

    def _apply_pending(self, session: _Pending) -> None:
        """Apply a session's notes. It stays pending while it may still be running with capture off."""
        state = repr((session.noted, session.store_stamps())).encode()
        if session.vanished_unread() or session.applied() == state:
            return
        with suppress(Unreadable):
            self._hide_what_was_off(session.ref, session.notes)
        if _off_between(session.notes[-1], _END) or stamp(session.path) != session.noted:
            session.marker.write_bytes(state)
        else:
            session.marker.unlink(missing_ok=True)

    def _last_vanished_note(self, client: str) -> int:
        """Return the time of the last note of any of the client's sessions that vanished unread; 0 if none did."""
        vanished = [each for each in self._pending() if each.ref.client == client and each.vanished_unread()]
        return max((modified_at(each.noted) + ROUNDING for each in vanished), default=0)


def _read_notes(path: Path) -> list[_HookNote]:
    notes = []
    with suppress(FileNotFoundError):
        for line in path.read_bytes().split(b"\n"):
            with suppress(ValueError):
                notes.append(msgspec.json.decode(line, type=_HookNote))
    return notes


def _said_while_off(
    ref: SessionRef, notes: list[_HookNote], last_vanished_note: Callable[[str], int]
) -> Iterator[Entry]:
    """Read a whole session, and yield the entries that its notes rule out."""
    first = notes[0] if notes else _HookNote()
    off = [range(a.position, b.position) for a, b in pairwise([_HookNote(), *notes, _END]) if _off_between(a, b)]
    pauses = [range(note.since, note.until + 1) for note in notes if note.state == PAUSED]
    # A fork that began with capture off holds copies of its parent's records, which were not said with capture off.
    forked_at = first.since - ROUNDING if first.state == OFF else 0
    # But the parent may be a session that was off too, and vanished unread. So copies from that time are ruled out.
    began_with_copies = first.state == OFF and first.kind == "start" and (first.position or first.since)
    doubtful_until = last_vanished_note(ref.client) if began_with_copies else 0
    copies, latest = [], 0
    for batch in adapter_for(ref.client).read_whole(ref, "/", sys.maxsize):
        latest = batch.at
        for entry in batch.entries:
            if 0 < entry.event.at <= doubtful_until or any(entry.event.at in pause for pause in pauses):
                yield entry
            elif any(entry.position in positions for positions in off):
                if 0 < entry.event.at < forked_at:
                    copies.append(entry)
                else:
                    yield entry
    if latest < forked_at:  # The agent's clock is behind ours, so times cannot tell the copies from the fork's own.
        yield from copies


def _off_between(earlier: _HookNote, later: _HookNote) -> bool:
    """Whether what lies between two notes was said with capture off. When in doubt, it was."""
    if later.kind == "stop" and later.state == OFF:  # The turn that ended here was off.
        return True
    if earlier.state != OFF or earlier.kind == "end":
        return False
    if earlier.kind == "stop" and later.state == ON:
        # The last turn that was off is over. What follows was on if a whole turn has since ended with capture on, or if
        # the config has changed. Otherwise the process may have gone on under RECALL=off until it was killed.
        return not (earlier.by_config or later.kind == "stop")
    return True
