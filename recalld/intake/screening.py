"""Looks for secrets in a child process, so that an import of many projects can use more than one core.

The child decides nothing. It only names the texts that `redact` leaves unchanged, and the daemon's privacy filter then
need not search those again.
"""

from collections.abc import Iterator

from recalld.clients.read_ahead import ReadBatch, Reading, read_ahead
from recalld.privacy.redact import redact

_LONGEST_COMMAND = 4000  # Of a longer one the filter searches only the start, so screening all of it would be wasted.


def read_and_screen(readings: list[Reading]) -> Iterator[ReadBatch]:
    """Yield what `read_ahead` does, with each batch's texts that hold no secret."""
    for read in read_ahead(readings):
        events = [entry.event for entry in read.batch.entries]
        texts = {event.text for event in events if event.kind != "run" or len(event.text) <= _LONGEST_COMMAND}
        texts.update(event.detail for event in events)
        yield read._replace(without_secrets=frozenset(text for text in texts if redact(text) == text))
