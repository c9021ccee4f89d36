"""`recall search`, in one project or in all."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from anyio import to_thread
from msgspec.structs import replace

from recall_client import results
from recall_shim.checkouts import worktrees
from recalld.clients.adapter import client_of, native_id
from recalld.commands import overviews
from recalld.commands.call import Call
from recalld.commands.request import FilePath, ForProject, Progress, Projects, Seconds, milliseconds, operation
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.history.render import iso
from recalld.project.handle import ProjectHandle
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
        return await _search_all(projects, self._query())

    async def run(self, call: Call) -> list[results.Hit]:
        hits = await _search(call.project, self._query())
        if self.branch and not hits:  # It may be the last part of a branch's name.
            branch = await overviews.full_branch(call.project, self.branch)
            return await _search(call.project, replace(self._query(), branch=branch))
        return hits

    def _query(self) -> Query:
        since, until = milliseconds(self.since), milliseconds(self.until)
        return Query(self.query, self.file, self.branch, since, until, self.kind, self.limit)


async def _search_all(projects: Projects, query: Query) -> list[results.Hit]:
    """Search every project that is not gone, broken or excluded. Those with a current index are not opened."""
    views = [(project, project.snapshot, project.sessions) for project in projects.handles.values()]
    best = _BestHits(query)

    def search_unchanged() -> list[ProjectHandle]:
        """Search the closed projects, and return the others."""
        config, others = projects.settings.load().config, []
        for project, snapshot, sessions in views:
            root, hits = str(project.root), None
            if not project.root.is_dir() or config.excludes(project.root):
                continue
            if snapshot.record.project and not snapshot.progress.waiting(sessions):
                hits = search_closed(projects.home, snapshot.record, _within(root, best.query))
            if hits is None:
                others.append(project)
            else:
                best.add(_results(root, hits))
        return others

    for project in await to_thread.run_sync(search_unchanged, abandon_on_cancel=True):
        with suppress(DaemonError):
            await project.catch_up()
            best.add(await _search(project, best.query))
    return best.hits


class _BestHits:
    """The best hits of the projects searched so far. Its `query` asks only for hits that could displace one of them."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.hits: list[results.Hit] = []

    def add(self, hits: list[results.Hit]) -> None:
        ranked = sorted([*self.hits, *hits], key=lambda hit: (hit["score"], hit["date"]), reverse=True)
        self.hits = ranked[: self.query.limit]
        if len(self.hits) == self.query.limit:
            self.query = replace(self.query, least_score=self.hits[-1]["score"])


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
            overruled_by=hit.overruled_by,
        )
        for hit in hits
    ]
