"""Remembers, across all projects, which events were said while capture was off or paused.

This takes two steps, and three folders under `off/` in Recall's home. First a hook leaves a note in `sessions/` (see
`recall_shim.off`), which says how far the session had come, and marks the session in `pending/`. Later the daemon
applies the notes: it reads the session, and adds the key of each record that was said with capture off to `keys/`.

Keys are needed because a fork or a moved transcript has other positions, but the same records.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import compress, islice, pairwise
from pathlib import Path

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
_AT_ONCE = 16  # Sessions whose notes are applied in one step.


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
        while self.apply_pending_notes():
            pass
        return self._keys.read_bytes() if self._keys.exists() else b""

    def hide(self, entries: Iterable[Entry]) -> None:
        self.hide_keys(keys_of(entries))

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

    def apply_pending_notes(self) -> bool:
        """Apply the notes of some pending sessions, and return whether more are waiting.

        Do this before reading any session, since it may be a fork of one of them.
        """
        file_spelled_notes(str(self._home))
        applied = filter(self._apply_pending, self._home.glob("off/pending/*"))
        return len(list(islice(applied, _AT_ONCE))) == _AT_ONCE

    def apply_notes_in(self, folders: Collection[Path]) -> None:
        """Apply the notes of the pending sessions that ran in these folders, so that `times` has their turns."""
        file_spelled_notes(str(self._home))
        for pending in self._home.glob("off/pending/*"):
            notes = _read_notes(self._home / "off/sessions" / pending.name)
            directory = notes[-1].directory if notes else ""
            if directory and any(Path(directory).resolve().is_relative_to(folder) for folder in folders):
                self._apply_pending(pending)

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

    def _apply_pending(self, pending: Path) -> bool:
        """Apply a session's notes, and return whether there was anything new to apply.

        A session that may still be running with capture off stays pending. Its file in `pending/` then holds the stamps
        of its notes and its store, so that it is not read again until one of them changes.
        """
        path = self._home / "off/sessions" / pending.name
        noted, notes = stamp(path), _read_notes(path)
        if not notes or notes[-1].client not in ADAPTERS:
            return False
        if self._vanished_unread(pending, notes):  # It stays pending, for `_last_vanished_note`.
            return False
        last, ref = notes[-1], _ref(notes[-1])
        state = repr((noted, _store_stamps(ref))).encode()
        with suppress(FileNotFoundError):
            if pending.read_bytes() == state:
                return False
        with suppress(Unreadable):
            self._hide_what_was_off(ref, notes)
        if not _off_between(last, _END) and stamp(path) == noted:
            pending.unlink(missing_ok=True)
        else:
            pending.write_bytes(state)
        return True

    def _vanished_unread(self, pending: Path, notes: list[_HookNote]) -> bool:
        """Whether a session's store was deleted before its latest notes could be turned into keys."""
        if not any(note.state == OFF and note.position for note in notes) or any(_store_stamps(_ref(notes[-1]))):
            return False
        noted = stamp(self._home / "off/sessions" / pending.name)
        with suppress(FileNotFoundError):  # `_apply_pending` writes there the stamp that the notes then had.
            return not pending.read_bytes().startswith(f"({noted!r},".encode())
        return False

    def _last_vanished_note(self, client: str) -> int:
        """Return the time of the last note of any of the client's sessions that vanished unread; 0 if none did."""
        times = [0]
        for pending in self._home.glob("off/pending/*"):
            notes = _read_notes(path := self._home / "off/sessions" / pending.name)
            if notes and notes[-1].client == client and self._vanished_unread(pending, notes):
                times.append(modified_at(stamp(path)) + ROUNDING)
        return max(times)


def _ref(note: _HookNote) -> SessionRef:
    return SessionRef(note.path, session_name(note.client, note.session), "", client=note.client)


def _store_stamps(ref: SessionRef) -> list[Stamp]:
    return [stamp(file) for file in adapter_for(ref.client).watch_paths(ref)]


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
