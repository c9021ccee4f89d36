"""`recall search`, in one project or in all."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from anyio import to_thread
from msgspec.structs import replace

from recall_client import results
from recalld.clients.adapter import client_of, native_id
from recalld.commands import overviews
from recalld.commands.call import Call
from recalld.commands.request import (
    FilePath,
    ForProject,
    Progress,
    Projects,
    Seconds,
    milliseconds,
    operation,
)
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.history.render import iso
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle
from recalld.project.locate import worktrees
from recalld.search import Hit, Query
from recalld.storage.index_cache import search_closed


@operation
class Search(ForProject):
    query: str = ""
    all: bool = False
    file: FilePath = ""
    branch: FilePath = ""
    since: Seconds = 0
    until: Seconds = 0
    kind: Literal["", "prompt", "reply", "command", "error"] = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10

    async def perform(self, projects: Projects, progress: Progress) -> object:
        if not self.all:
            return await super().perform(projects, progress)
        with suppress(DaemonError):  # This project may be new to the daemon.
            project, _ = await projects.find(self.project)
            await project.catch_up()
        return await search_all(list(projects.handles.values()), projects.home, projects.settings, self._query())

    async def run(self, call: Call) -> list[results.Hit]:
        return await search(call.project, self._query())

    def _query(self) -> Query:
        since, until = milliseconds(self.since), milliseconds(self.until)
        return Query(self.query, self.file, self.branch, since, until, self.kind, self.limit)


async def search(project: ProjectHandle, query: Query) -> list[results.Hit]:
    """Search one project. The last part of a branch's name is enough."""
    hits = await _search(project, query)
    if query.branch and not hits and (branch := await overviews.full_branch(project, query.branch)) != query.branch:
        return await _search(project, replace(query, branch=branch))
    return hits


async def search_all(projects: Sequence[ProjectHandle], home: Path, user: Settings, query: Query) -> list[results.Hit]:
    """Search every project that is not gone, broken or excluded. Those with a current index are not opened."""
    views = [(project, project.snapshot, project.sessions) for project in projects]

    def search_unchanged() -> tuple[list[ProjectHandle], dict[str, list[Hit]]]:
        config = user.load().config
        present = [view for view in views if view[0].root.is_dir() and not config.excludes(view[0].root)]
        records = [s.record for _, s, sessions in present if s.record.project and not s.progress.waiting(sessions)]
        found = search_closed(home, records, lambda record: _within(record.root, query))
        return [project for project, _, _ in present if str(project.root) not in found], found

    stale, found = await to_thread.run_sync(search_unchanged, abandon_on_cancel=True)
    hits = [hit for root, its in found.items() for hit in _results(root, its)]
    for project in stale:
        with suppress(DaemonError):
            await project.catch_up()
            hits += await _search(project, query)
    return sorted(hits, key=lambda hit: (hit["score"], hit["date"]), reverse=True)[: query.limit]


async def _search(project: ProjectHandle, query: Query) -> list[results.Hit]:
    root = str(project.root)
    return _results(root, await project.ask_index(lambda index: index.search(_within(root, query))) or [])


def _within(root: str, query: Query) -> Query:
    """Make an absolute `file` relative to the project's checkout that holds it. Blocks on files."""
    if not os.path.isabs(query.file) or "\0" in query.file:
        return query
    tops = sorted([Path(root), *worktrees(Path(root))], reverse=True)  # A worktree may lie inside the root.
    paths = Path(query.file), Path(os.path.realpath(query.file))
    names = ("/".join(path.relative_to(top).parts) for path in paths for top in tops if path.is_relative_to(top))
    return replace(query, file=next(names, query.file))


def _results(root: str, hits: list[Hit]) -> list[results.Hit]:
    return [
        results.Hit(
            id=hit.id,
            project=root,
            session=hit.session,
            agent="" if hit.session == NOTES else client_of(hit.session),
            agent_session="" if hit.session == NOTES else native_id(client_of(hit.session), hit.session),
            date=iso(hit.at),
            kind=hit.kind,
            branch=hit.branch,
            text=hit.text,
            score=hit.score,
        )
        for hit in hits
    ]
