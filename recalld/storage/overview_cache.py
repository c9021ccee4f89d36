"""A project's sessions and episodes in one file, which can be read without opening the project.

The file has the length of its head, then the head, which lists the sessions, then each session's episodes.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from recall_shim.shared import VERSION, stamp
from recalld.errors import DaemonError
from recalld.events import NOTES, in_project
from recalld.handoff.episodes import Episode, episodes_of
from recalld.handoff.situation import Item
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import HISTORY
from recalld.storage.state_dir import ProjectRecord, caches_of

FILE = "overview"  # It holds words of the history, so it is deleted whenever any are taken out.

_VERSION = f"{VERSION} 5"  # Raise the number with any change to what the file holds.
_STEP_SECONDS = 0.01
_LENGTH = 4  # Bytes.
_RAW_LIST, _EPISODE = msgspec.msgpack.Decoder(list[msgspec.Raw]), msgspec.msgpack.Decoder(Episode)


class Summary(msgspec.Struct, frozen=True, array_like=True):
    """One session. Its request and outcome are those of its first clear episode."""

    session: str
    revision: str
    client: str
    headless: bool
    start: int
    end: int
    branch: str
    request: str
    outcome: str
    commits: int
    files: int
    touched: str  # The paths that it edited and its commits' hashes, a line each.
    size: int  # Of `packed`.
    packed: bytes  # Its episodes, if the reader wanted them.

    def episodes(self, holding: str = "") -> list[Episode]:
        """Return its episodes; with `holding`, only those in which that text occurs."""
        if not holding:
            return msgspec.msgpack.decode(self.packed, type=list[Episode])
        wanted = holding.encode(errors="replace")
        return [_EPISODE.decode(raw) for raw in _RAW_LIST.decode(self.packed) if wanted in bytes(raw)]


class Overview(msgspec.Struct, array_like=True):
    version: str = _VERSION
    state: str = ""  # Of the history from which it was made.
    sessions: dict[str, Summary] = {}
    steps: list[Item] | None = None  # The open steps of the latest work, once they have been asked for.


Wanted = Callable[[Summary], bool]


def read(home: Path, record: ProjectRecord, wanted: Wanted) -> Overview:
    """Return what was saved, however outdated, with the episodes of the wanted sessions. It is empty if none was."""
    with suppress(OSError, DaemonError, ValueError), caches_of(home, record.root).reading(FILE) as file:
        length, end = int.from_bytes(file.read(_LENGTH)), os.fstat(file.fileno()).st_size
        saved = msgspec.msgpack.decode(file.read(min(length, end)), type=Overview)
        position = _LENGTH + length
        if saved.version == _VERSION and position + sum(each.size for each in saved.sessions.values()) == end:
            for name, each in saved.sessions.items():
                if wanted(each):
                    saved.sessions[name] = replace(each, packed=os.pread(file.fileno(), each.size, position))
                position += each.size
            return saved
    return Overview()


def is_current(overview: Overview, record: ProjectRecord) -> bool:
    return overview.state == _state(record)


def step(overview: Overview, store: HistoryStore) -> bool:
    """Summarise for a moment the sessions that have changed, and return whether more are left."""
    deadline = time.monotonic() + _STEP_SECONDS
    for session in overview.sessions.keys() - store.catalog.entries.keys():
        del overview.sessions[session]
    for session, revision in _changed(overview, store):
        if time.monotonic() > deadline:
            return True
        overview.sessions[session] = _summary(store, session, revision)
    return False


def save(overview: Overview, store: HistoryStore, steps: list[Item] | None) -> None:
    """Complete the overview and save it, in the job whose `step` left nothing. A failure only costs time later."""
    overview.state, overview.steps = _state(store.state.record, store), steps
    bare = {name: replace(each, packed=b"") for name, each in overview.sessions.items()}
    head = msgspec.msgpack.encode(replace(overview, sessions=bare))
    chunks = [len(head).to_bytes(_LENGTH), head, *(each.packed for each in overview.sessions.values())]
    with suppress(OSError):
        if store.exists:
            store.state.make(store.state.caches).replace(FILE, chunks, sync=False)


def _state(record: ProjectRecord, store: HistoryStore | None = None) -> str:
    """Return a value that changes whenever the overview must.

    With `store`, the state in which it last saw the file, which an editor may have changed since.
    """
    return f"{store.file.stamp if store else stamp(f'{record.directory}/{HISTORY}')} {record.unadopted}"


def _changed(overview: Overview, store: HistoryStore) -> Iterator[tuple[str, str]]:
    for session, extent in store.catalog.entries.items():
        known = overview.sessions.get(session)
        if session != NOTES and not (known and known.revision == extent.revision):
            yield session, extent.revision


def _summary(store: HistoryStore, session: str, revision: str) -> Summary:
    events = store.events(session)
    episodes = episodes_of(events)
    packed = msgspec.msgpack.encode(episodes)
    if not episodes:
        return Summary(session, revision, "", True, 0, 0, "", "", "", 0, 0, "", len(packed), packed)
    paths = {path for episode in episodes for path in episode.edits}
    commits = [commit.sha for episode in episodes for commit in episode.commits]
    main = next((episode for episode in episodes if episode.is_clear), episodes[0])
    return Summary(
        session,
        revision,
        events[0].client,
        headless=all(event.headless or event.kind == "message" for event in events if event.opens_turn),
        start=episodes[0].start,
        end=max(episode.end for episode in episodes),
        branch=episodes[-1].branch,
        request=main.request,
        outcome=main.outcome,
        commits=len(commits),
        files=sum(map(in_project, paths)),
        touched="\n".join([*paths, *commits]),
        size=len(packed),
        packed=packed,
    )
