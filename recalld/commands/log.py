"""`recall log`: parts of the history, as Markdown without its comments."""

from contextlib import suppress

from recall_client import results
from recalld.clients.adapter import SessionRef
from recalld.commands import session_ids
from recalld.commands.call import Call
from recalld.commands.request import Count, Name, Seconds, milliseconds, operation
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.history.render import readable
from recalld.storage.history_store import HistoryStore

MAX_BYTES = 16 << 20  # Of history in one answer.


@operation
async def log(
    call: Call,
    id: Name = "",
    session: Name = "",
    since: Seconds = 0,
    until: Seconds = 0,
    last: Count = 0,
    previous: bool = False,
) -> results.Log:
    """Return the turn around an event's `id`, or else the sessions that the other fields choose."""
    if id:
        return await call.run(lambda project: _turn(project.store, id))
    if previous:
        running = [each.ref for each in call.project.sessions if not each.ref.ended]
        return await call.run(lambda project: _previous(project.store, running))
    start, end = milliseconds(since), milliseconds(until)
    return await call.run(lambda project: _sessions(project.store, session, start, end, last))


def _turn(store: HistoryStore, id: str) -> results.Log:
    """Return the turn around the event with this `id`, or else the session with it."""
    start, _, time = id.rpartition(".")
    with suppress(ValueError):
        at = int(time, 16)
        for session in (name for name in store.catalog.extents if start and name[:8] == start):
            events = store.events(session)
            if hits := [i for i, event in enumerate(events) if event.at == at]:
                first = next((i for i in range(hits[0], 0, -1) if events[i].opens_turn), 0)
                end = next((i for i in range(hits[-1] + 1, len(events)) if events[i].opens_turn), len(events))
                return results.Log(text=readable(events[first:end]), sessions=1, omitted=0)
        if start:
            raise DaemonError(f"nothing has the id {id!r}; `recall search` gives ids", "not_found")
    return _sessions(store, id)


def _previous(store: HistoryStore, running: list[SessionRef]) -> results.Log:
    """Return the latest session but the current one.

    No agent tells a tool which session calls it. That session is in the middle of a turn; of several, it is taken to
    be the one that was active last. It may have nothing in the history yet.
    """
    ends = {name: entry.end for name, entry in store.catalog.extents.items() if name != NOTES}
    if running:
        current = max(running, key=lambda ref: (ref.working, ends.get(ref.session, ref.since)))
        ends.pop(current.session, None)
    if not ends:
        return results.Log(text="", sessions=0, omitted=0)
    return _sessions(store, max(ends, key=lambda name: ends[name]))


def _sessions(store: HistoryStore, session: str, since: int = 0, until: int = 0, last: int = 0) -> results.Log:
    entries = store.catalog.extents
    if session:
        names = session_ids.resolve(entries, session)
    else:
        names = [name for name in entries if name != NOTES or not last]  # The notes are not one of the last sessions.
    names = [name for name in names if entries[name].end >= since and (not until or entries[name].start < until)]
    names.sort(key=lambda name: (entries[name].end, name))
    names = names[-last:] if last else names
    texts, size = [], 0
    while names and size < MAX_BYTES:
        name = names.pop()
        size += entries[name].length
        events = [event for event in store.events(name) if since <= event.at and (not until or event.at < until)]
        if events:
            texts.append(readable(events).rstrip() + "\n")
    return results.Log(text="\n".join(reversed(texts)), sessions=len(texts), omitted=len(names))
