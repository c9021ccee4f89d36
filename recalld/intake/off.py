"""Remembers, across all projects, which events were said while capture was off or paused.

Under `off/` in Recall's home, `sessions/` holds the notes that hooks left (see `recall_shim.off`), and `keys/` the
digests of the hidden events' keys. A fork or a moved transcript repeats those keys, so it is caught wherever it is
read. `pending/` lists the sessions whose notes are not yet turned into keys.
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

ROUNDING = 1000  # Milliseconds by which a record's time may have been rounded down.
_AT_ONCE = 16  # Sessions settled in one step.


class _Note(msgspec.Struct):
    state: str = ON
    kind: str = "end"
    position: int = 0
    since: int = 0  # PAUSED: the pause's times. OFF: when a fork began, before which its records are its parent's.
    until: int = 0
    by_config: bool = False  # Unlike RECALL=off, the config can change between two turns.
    client: str = ""
    session: str = ""
    path: str = ""
    directory: str = ""  # Where the session ran. Release 0.3.0 did not note it.


_END = _Note(kind="start", position=sys.maxsize)  # Stands after the last note.


def note_hook(home: Path, ref: SessionRef, hook: HookEvent, *, capture: bool) -> None:
    """Note whether the config allowed capture at a hook. Call it before answering, but not for a spooled hook."""
    if hook.kind in ("start", "prompt", "stop", "end"):
        fields = {"kind": hook.kind, "path": ref.path, "position": adapter_for(ref.client).position(ref)}
        fields["directory"] = ref.root or ref.directory
        note(
            str(home), ref.client, native_id(ref.client, ref.session), ON if capture else OFF, by_config=True, **fields
        )


class OffRecords:
    """One project's view of the records. Other projects and shims may add to them at any time."""

    def __init__(self, home: Path) -> None:
        self._home, self._keys = home, home / "off/keys/hidden"
        self.times = HiddenTimes(home)
        self._applied: dict[Path, tuple[Stamp, int]] = {}

    def hidden(self, keys: list[bytes]) -> set[bytes]:
        """Return those of the digests that must stay out."""
        if not (keys and self._keys.exists()):
            return set()
        known = np.fromfile(self._keys, "<u8")
        return set(compress(keys, np.isin(np.frombuffer(b"".join(keys), "<u8"), known).tolist()))

    def all_hidden(self) -> bytes:
        """Settle every pending session, and return all the digests that must stay out, joined."""
        while self.apply_pending_notes():
            pass
        return self._keys.read_bytes() if self._keys.exists() else b""

    def hide(self, entries: Iterable[Entry]) -> None:
        self.hide_keys([key_of(key) for entry in entries for key in (entry.key, entry.original) if key])

    def hide_keys(self, keys: list[bytes]) -> None:
        if new := set(keys) - self.hidden(keys):
            torn = file[1] % 8 if (file := stamp(self._keys)) else 0
            append(str(self._keys), bytes(-torn % 8) + b"".join(new))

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
        """Settle some pending sessions, since a new session may be a fork of one. Return whether more are waiting."""
        file_spelled_notes(str(self._home))
        settled = filter(self._apply_pending, self._home.glob("off/pending/*"))
        return len(list(islice(settled, _AT_ONCE))) == _AT_ONCE

    def apply_notes_in(self, folders: Collection[Path]) -> None:
        """Settle the pending sessions that ran in these folders, so that `times` has their turns."""
        file_spelled_notes(str(self._home))
        for pending in self._home.glob("off/pending/*"):
            notes = _read_notes(self._home / "off/sessions" / pending.name)
            directory = notes[-1].directory if notes else ""
            if directory and any(Path(directory).resolve().is_relative_to(folder) for folder in folders):
                self._apply_pending(pending)

    def _hide_what_was_off(self, ref: SessionRef, notes: list[_Note]) -> None:
        """Record the keys and the times of what a session's notes rule out."""
        turns, keys = SessionFilter(str), []
        for entry in _said_while_off(ref, notes, self._unread_until):
            keys += [key_of(key) for key in (entry.key, entry.original) if key]
            turns.admit(entry.event, paused=True)
        times = turns.take_private_times()
        if times and notes[-1].kind == "prompt" and notes[-1].state == OFF:  # The turn is still going on.
            times.append((turns.private_since, min(clock.now(), turns.last_event_at + clock.HOUR)))
        if notes and notes[-1].directory:
            self.times.add(times, notes[-1].directory)
        self.hide_keys(keys)

    def _apply_pending(self, pending: Path) -> bool:
        """Settle a session, unless its pending file shows that neither its notes nor its store has changed since."""
        path = self._home / "off/sessions" / pending.name
        noted, notes = stamp(path), _read_notes(path)
        if not notes or notes[-1].client not in ADAPTERS:
            return False
        if self._vanished_unread(pending, notes):  # It stays pending, for `_unread_until`.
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

    def _vanished_unread(self, pending: Path, notes: list[_Note]) -> bool:
        """Whether a session's store was deleted before its latest notes could be turned into keys."""
        if not any(note.state == OFF and note.position for note in notes) or any(_store_stamps(_ref(notes[-1]))):
            return False
        noted = stamp(self._home / "off/sessions" / pending.name)
        with suppress(FileNotFoundError):  # Settling writes there the stamp that the notes then had.
            return not pending.read_bytes().startswith(f"({noted!r},".encode())
        return False

    def _unread_until(self, client: str) -> int:
        """Return the time of the last note of any of the client's sessions that vanished unread; 0 if none did."""
        times = [0]
        for pending in self._home.glob("off/pending/*"):
            notes = _read_notes(path := self._home / "off/sessions" / pending.name)
            if notes and notes[-1].client == client and self._vanished_unread(pending, notes):
                times.append(stamp(path)[2] // 1_000_000 + ROUNDING)
        return max(times)


def _ref(note: _Note) -> SessionRef:
    return SessionRef(note.path, session_name(note.client, note.session), "", client=note.client)


def _store_stamps(ref: SessionRef) -> list[Stamp]:
    return [stamp(file) for file in adapter_for(ref.client).watch_paths(ref)]


def _read_notes(path: Path) -> list[_Note]:
    notes = []
    with suppress(FileNotFoundError):
        for line in path.read_bytes().split(b"\n"):
            with suppress(ValueError):
                notes.append(msgspec.json.decode(line, type=_Note))
    return notes


def _said_while_off(ref: SessionRef, notes: list[_Note], unread_until: Callable[[str], int]) -> Iterator[Entry]:
    """Read a whole session, and yield the entries that its notes rule out.

    A fork that began with capture off may have copied a parent that vanished unread. So what it holds from before
    `unread_until` is ruled out too.
    """
    ranges = [range(a.position, b.position) for a, b in pairwise([_Note(), *notes, _END]) if _off_between(a, b)]
    pauses = [range(note.since, note.until + 1) for note in notes if note.state == PAUSED]
    forked = notes[0].since - ROUNDING if notes and notes[0].state == OFF else 0
    began_off = bool(notes) and notes[0].state == OFF and notes[0].kind == "start"
    doubtful_until = unread_until(ref.client) if began_off and (notes[0].position or notes[0].since) else 0
    reader, inherited, latest = adapter_for(ref.client).open(ref, "/", None), [], 0
    while batch := reader.read(ref, sys.maxsize):
        latest = batch.at
        for entry in batch.entries:
            if 0 < entry.event.at <= doubtful_until or any(entry.event.at in pause for pause in pauses):
                yield entry
            elif any(entry.position in positions for positions in ranges):
                if 0 < entry.event.at < forked:
                    inherited.append(entry)
                else:
                    yield entry
        if not batch.more:
            break
    if latest < forked:  # The times cannot be trusted to tell the parent's records from the fork's.
        yield from inherited


def _off_between(earlier: _Note, later: _Note) -> bool:
    """Whether what lies between two notes was said with capture off. When in doubt, it was."""
    if later.kind == "stop" and later.state == OFF:
        return True
    if earlier.state != OFF or earlier.kind == "end":
        return False
    if earlier.kind == "stop" and later.state == ON:  # The turn was over. Has another begun with capture on?
        return not (earlier.by_config or later.kind == "stop")
    return True
