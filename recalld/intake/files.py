"""Reads a whole transcript without a project, for benchmarks and tools."""

from collections.abc import Iterable

from recalld.clients.claude.transcript import Parser
from recalld.events import Event
from recalld.privacy.redact import redact
from recalld.privacy.session_filter import SessionFilter


def events_in(lines: Iterable[bytes], session: str, root: str, seen: set[str] | None = None) -> list[Event]:
    """Return what the history would hold of a finished Claude Code session. Share `seen` to take forks once."""
    reader, privacy, events = Parser(session, root), SessionFilter(redact), []
    seen = set() if seen is None else seen
    for entry in [entry for line in lines for entry in reader.feed(line)] + reader.finish():
        keys = {entry.key, entry.original or entry.key}
        if (admitted := privacy.admit(entry.event)) and seen.isdisjoint(keys):
            events.append(admitted)
        seen.update(keys)
    return events
