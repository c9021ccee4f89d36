"""`recall search`, in one project or in all."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from recall_client import results
from recall_shim.checkouts import worktrees
from recalld.clients.adapter import client_of, native_id
from recalld.commands import overviews
from recalld.commands.request import Caller, Seconds, milliseconds, operation
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.history.render import iso
from recalld.project.handle import ProjectHandle
from recalld.project.registry import ProjectRegistry
from recalld.search import Hit, Query
from recalld.storage.index_cache import search_closed
from recalld.storage.state_dir import ProjectRecord
from recalld.text.json import FilePath


@operation
async def search(
    caller: Caller,
    project: FilePath,
    query: str = "",
    all: bool = False,
    file: FilePath = "",
    branch: FilePath = "",
    since: Seconds = 0,
    until: Seconds = 0,
    kind: Literal["", "prompt", "reply", "command", "error"] = "",
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10,
) -> list[results.Hit]:
    wanted = Query(query, file, branch, milliseconds(since), milliseconds(until), kind, limit)
    if all:
        with suppress(DaemonError):  # This project may be new to the daemon.
            handle, _ = await caller.projects.find(project)
            await handle.catch_up()
        return await _search_all(caller.projects, wanted)
    async with caller.open(project) as call:
        hits = await _search(call.project, wanted)
        if branch and not hits:  # It may be the last part of a branch's name.
            full_name = await overviews.full_branch(call.project, branch)
            hits = await _search(call.project, replace(wanted, branch=full_name))
    return hits


async def _search_all(projects: ProjectRegistry, query: Query) -> list[results.Hit]:
    best: list[results.Hit] = []

    def keep_best(hits: list[results.Hit]) -> list[results.Hit]:
        """Add a project's hits. Once there are enough, the next project is asked only for better ones."""
        nonlocal best, query
        best = sorted([*best, *hits], key=lambda hit: (hit["score"], hit["date"]), reverse=True)[: query.limit]
        if len(best) == query.limit:
            query = replace(query, least_score=best[-1]["score"])
        return hits

    def saved(record: ProjectRecord) -> list[results.Hit] | None:
        hits = search_closed(projects.home, record, _within(record.root, query))
        return None if hits is None else keep_best(_results(record.root, hits))

    async def fresh(handle: ProjectHandle) -> list[results.Hit]:
        return keep_best(await _search(handle, query))

    await overviews.ask_each(projects, projects.handles.values(), saved, fresh)
    return best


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
