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
            with self._file.writing() as db:
                db.execute("INSERT OR IGNORE INTO overview (session) VALUES (?)", (session,))
                [(number,)] = db.execute("SELECT id FROM overview WHERE session = ?", (session,))
                db.execute("UPDATE overview SET summary = ? WHERE id = ?", (msgspec.msgpack.encode(summary), number))
                db.execute("REPLACE INTO episodes VALUES (?, ?)", (number, msgspec.msgpack.encode(episodes)))


def read_closed(home: Path, record: ProjectRecord, wanted: Wanted) -> Overview | None:
    """Read the overview without opening the project. None if the derived file is open or out of date."""
    return ask_closed(home, record, [OverviewCache.name], lambda db: _sessions(db, wanted))


def _sessions(db: sqlite3.Connection, wanted: Wanted) -> Overview:
    summaries = {number: _SUMMARY.decode(row) for number, row in db.execute("SELECT id, summary FROM overview")}
    if numbers := ",".join(str(number) for number, summary in summaries.items() if wanted(summary)):
        for number, packed in db.execute(f"SELECT id, packed FROM episodes WHERE id IN ({numbers})"):
            summaries[number] = replace(summaries[number], packed=packed)
    return {summary.session: summary for summary in summaries.values()}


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
