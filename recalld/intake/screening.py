"""What an import's child process does: it parses sessions, and may search them for secrets too.

The child decides nothing. It only names the texts that `redact` leaves unchanged, and the daemon's privacy filter then
need not search those again.
"""

from collections.abc import Iterator

from recalld.clients.read_ahead import ReadBatch, Reading, read_ahead
from recalld.privacy.redact import redact

_LONGEST_COMMAND = 4000  # Of a longer one the filter searches only the start, so screening all of it would be wasted.
# The daemon stores each group in one job. A job for fewer entries would be mostly overhead, and one for more batches
# would keep a hook waiting, since each batch is flushed to the disk.
_ENTRIES, _BATCHES = 300, 8


def read_in_groups(readings: list[Reading], screen: bool) -> Iterator[list[ReadBatch]]:
    """Yield what `read_ahead` does, in groups. With `screen`, each batch names its texts that hold no secret."""
    group: list[ReadBatch] = []
    for read in read_ahead(readings):
        group.append(_screened(read) if screen else read)
        if len(group) == _BATCHES or sum(len(each.batch.entries) for each in group) >= _ENTRIES:
            yield group
            group = []
    if group:
        yield group


def _screened(read: ReadBatch) -> ReadBatch:
    events = [entry.event for entry in read.batch.entries]
    texts = {event.text for event in events if event.kind != "run" or len(event.text) <= _LONGEST_COMMAND}
    texts.update(event.detail for event in events)
    return read._replace(without_secrets=frozenset(text for text in texts if redact(text) == text))
