"""Reads a whole transcript without a project, for benchmarks and tools."""

from collections.abc import Iterable

from recalld.clients.claude.transcript import Reader
from recalld.events import Event
from recalld.privacy.filter import PrivacyFilter
from recalld.privacy.redact import redact


def events_in(lines: Iterable[bytes], session: str, root: str, seen: set[str] | None = None) -> list[Event]:
    """Return what the history would hold of a finished Claude Code session. Share `seen` to take forks once."""
    reader, privacy, events = Reader(session, root), PrivacyFilter(redact), []
    seen = set() if seen is None else seen
    for keys, event in [item for line in lines for item in reader.feed(line)] + reader.finish():
        if (admitted := privacy.admit(event)) and seen.isdisjoint(keys):
            events.append(admitted)
        seen.update(keys)
    return events
