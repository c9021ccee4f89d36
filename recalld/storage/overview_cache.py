"""The overview's part of the derived file: the work of each session, for `sessions`, `standup` and `why`."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from recalld.events import NOTES, Event, in_project
from recalld.handoff.episodes import Episode, episodes_of
from recalld.history.catalog import Revision
from recalld.history.subjects import session_title
from recalld.history.turns import turns_of
from recalld.storage.cache import Cache
from recalld.storage.derived_file import DerivedFile, ask_closed
from recalld.storage.history_store import HistoryStore
from recalld.storage.state_dir import ProjectRecord

_RAW_LIST, _EPISODE = msgspec.msgpack.Decoder(list[msgspec.Raw]), msgspec.msgpack.Decoder(Episode)


class Summary(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One session in the overview. `request` is its title, and `outcome` that of its first clear episode."""

    session: str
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
    packed: bytes = b""  # Its episodes in MessagePack; empty unless the caller asked for them.

    def episodes(self, holding: str = "") -> list[Episode]:
        """Return its episodes; with `holding`, only those in which that text occurs."""
        if not holding:
            return msgspec.msgpack.decode(self.packed, type=list[Episode])
        wanted = holding.encode(errors="replace")
        return [_EPISODE.decode(raw) for raw in _RAW_LIST.decode(self.packed) if wanted in bytes(raw)]


Overview = dict[str, Summary]  # By session.
Wanted = Callable[[Summary], bool]  # Chooses the sessions whose episodes are read.

_SUMMARY = msgspec.msgpack.Decoder(Summary)


class OverviewCache(Cache):
    """Keeps the summary and the episodes of every session up to date."""

    name = "overview"

    def __init__(self, file: DerivedFile, store: HistoryStore) -> None:
        super().__init__(file, store, file.load(self.name, dict[str, Revision]) or {})

    def sessions(self, wanted: Wanted) -> Overview:
        with self._file.reading() as db:
            return _sessions(db, wanted)

    def _take_in(self, session: str, revision: Revision | None) -> None:
        events = self._store.events(session) if session != NOTES else []
        turns = turns_of(events)
        if episodes := episodes_of(turns):
            summary = _summary(session, session_title(turns), events, episodes)
            row = session, msgspec.msgpack.encode(summary), msgspec.msgpack.encode(episodes)
            with self._file.writing() as db:
                db.execute("REPLACE INTO overview VALUES (?, ?, ?)", row)


def read_closed(home: Path, record: ProjectRecord, wanted: Wanted) -> Overview | None:
    """Read the overview without opening the project. None if the derived file is open or out of date."""
    return ask_closed(home, record, [OverviewCache.name], lambda db: _sessions(db, wanted))


def _sessions(db: sqlite3.Connection, wanted: Wanted) -> Overview:
    summaries = [_SUMMARY.decode(summary) for (summary,) in db.execute("SELECT summary FROM overview")]
    overview = {summary.session: summary for summary in summaries}
    for summary in filter(wanted, summaries):
        [(packed,)] = db.execute("SELECT episodes FROM overview WHERE session = ?", (summary.session,))
        overview[summary.session] = replace(summary, packed=packed)
    return overview


def _summary(session: str, title: str, events: Sequence[Event], episodes: list[Episode]) -> Summary:
    paths = {path for episode in episodes for path in episode.edits}
    commits = [commit.sha for episode in episodes for commit in episode.commits]
    main = next((episode for episode in episodes if episode.is_clear), episodes[0])
    return Summary(
        session,
        events[0].client,
        headless=all(event.headless or event.kind == "message" for event in events if event.is_input),
        start=episodes[0].start,
        end=max(episode.end for episode in episodes),
        branch=episodes[-1].branch,
        request=title,
        outcome=main.outcome,
        commits=len(commits),
        files=sum(map(in_project, paths)),
        touched="\n".join([*paths, *commits]),
    )
