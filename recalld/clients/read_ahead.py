"""Parses large sessions in a child process, while the daemon filters and stores the batches before.

The child imports only this module and the adapters, so it starts quickly. Privacy stays with the daemon.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from recalld.clients.adapter import Batch, Cursor, SessionRef, Unreadable
from recalld.clients.registry import adapter_for

WORTH_A_CHILD = 24 << 20  # Bytes to read, below which starting the child costs more than it saves.


class Reading(NamedTuple):
    """The arguments with which to read one session."""

    ref: SessionRef
    top: str
    after: Cursor | None
    finish_before: int
    past: bool


class ReadBatch(NamedTuple):
    reading: Reading
    batch: Batch
    position: int
    skipped: Counter[str]  # In the session so far.
    without_secrets: frozenset[str] = frozenset()  # See `intake.screening`.


def read_ahead(readings: list[Reading]) -> Iterator[ReadBatch]:
    """Yield each session's batches in turn. One that cannot be read is left for the daemon to try and report."""
    for reading in readings:
        reader = adapter_for(reading.ref.client).open(reading.ref, reading.top, reading.after)
        with suppress(Unreadable):
            while batch := reader.read(reading.ref, reading.finish_before):
                yield ReadBatch(reading, batch, reader.position, reader.skipped)
                if not batch.more:
                    break
