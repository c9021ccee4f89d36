"""Pauses, which are spans of time in a project's ledger.

`recall pause` begins one. So does a file named `.capture-paused`, the marker, which is how the original plugin paused.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from recall_shim.shared import PAUSE_MARKER
from recalld import clock
from recalld.clients.adapter import PastSession, Unreadable
from recalld.clients.registry import adapter_for
from recalld.errors import DaemonError
from recalld.history.ledger import Pause
from recalld.intake.off import keys_of
from recalld.stamps import modified_at
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import LEDGER
from recalld.storage.state_dir import StateDir, known

_FILE_TIME_LAG = 2000  # Milliseconds. Some file systems round a file's time down by this much.


def follow_marker(store: HistoryStore) -> None:
    """Record a pause that the marker has begun or ended. File times date it, so noticing it late does no harm."""
    output, pause = store.dirs.output, store.ledger.open_pause
    marker = output.stamp(PAUSE_MARKER)
    if marker and not pause:
        store.record(Pause(min(modified_at(marker), clock.now()), marker=True))
    elif pause and pause.marker and not marker and store.exists:
        removed = os.stat(output.path).st_mtime_ns // 1_000_000
        store.record(Pause(pause.start, max(min(removed, clock.now()), pause.start), marker=True))


def pause(store: HistoryStore) -> None:
    """Begin a pause. One that the marker began goes on, and no longer ends when the marker is removed."""
    current = store.ledger.open_pause
    if not current or current.marker:
        store.record(Pause(current.start if current else clock.now()))


def unpause(store: HistoryStore) -> None:
    store.dirs.output.remove(PAUSE_MARKER)
    while current := store.ledger.open_pause:
        store.record(Pause(current.start, max(clock.now(), current.start), current.marker))


def keys_said_in(pauses: Sequence[Pause], sessions: Iterable[PastSession]) -> bytes:
    """Return the keys of what these sessions said during the pauses, joined.

    An export carries them in place of the pauses. They keep the same turns out on another machine, and no others.
    """
    spans = [range(pause.start, (pause.end or clock.now()) + 1) for pause in pauses]
    keys = []
    for session in sessions:
        adapter = adapter_for(session.client)
        last_change = adapter.last_change(session.ref) + _FILE_TIME_LAG
        if any(session.began < span.stop and span.start <= last_change for span in spans):
            with suppress(Unreadable):
                for batch in adapter.read_whole(session.ref, "/", sys.maxsize):
                    keys += keys_of(entry for entry in batch.entries if any(entry.event.at in span for span in spans))
    return b"".join(keys)


def pauses_in(home: Path, directory: str, own_project: str) -> list[Pause]:
    """Return the pauses of the other projects that contain a folder. They are read from those projects' mirrors."""
    pauses = {}
    for record in known(home):
        if record.project != own_project and Path(directory).is_relative_to(record.root):
            mirror = StateDir(home, Path(record.root)).mirror.folder
            with suppress(OSError, ValueError, DaemonError), mirror.reading(LEDGER) as file:
                for line in file:
                    if line.startswith(b'{"is":"pause"'):
                        found = msgspec.json.decode(line, type=Pause)
                        pauses[record.root, found.start] = found
    return list(pauses.values())
