"""`recall todo`: the open work of one project or of all. `standup` gets its items here too."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from recall_client import results
from recall_shim.checkouts import common_git_dir
from recall_shim.shared import Stamp, stamp
from recalld.commands import overviews
from recalld.commands.conversions import open_item_result
from recalld.commands.request import Caller, operation
from recalld.errors import RetryLater
from recalld.project.project import Project
from recalld.project.registry import ProjectRegistry
from recalld.storage.derived_file import ask_closed, saved_value
from recalld.storage.state_dir import ProjectRecord
from recalld.text.json import FilePath

_PART = "open items"  # Their name in the derived file.
_AT_ONCE = 4  # Projects that are opened side by side. Most of their time goes in waiting for git.


class _Listed(NamedTuple):
    """A project's open items, and how to tell that they are still current."""

    items: list[results.OpenItem]
    stamps: dict[bytes, Stamp]  # Of the history, the configs and git's files. A path need not be UTF-8.


@operation
async def todos(caller: Caller, project: FilePath, all: bool = False) -> list[results.OpenItem]:
    if all:
        found = await open_work_of(caller.projects, caller.projects.handles)
        return [item for root in sorted(found) for item in found[root]]
    async with caller.open(project) as call:
        await call.handoff()  # This takes in the to-dos that the user has added to context.md.
        items = await call.run(lambda opened: opened.open_work(call.checkout))
    return [open_item_result(call.project.root, item) for item in items]


async def open_work_of(projects: ProjectRegistry, roots: Iterable[Path]) -> dict[Path, list[results.OpenItem]]:
    """Return, by root, the open items as seen from each project's main checkout. A broken project is left out."""

    def saved(record: ProjectRecord) -> list[results.OpenItem] | None:
        listed = ask_closed(projects.home, record, [_PART], lambda db: saved_value(db, _PART, _Listed))
        if listed and all(stamp(os.fsdecode(path)) == seen for path, seen in listed.stamps.items()):
            return listed.items
        return None

    fresh = partial(overviews.visit, step=_list_when_digested)
    return await overviews.ask_each(projects, map(projects.get, roots), saved, fresh, _AT_ONCE)


def _list_when_digested(project: Project) -> list[results.OpenItem] | None:
    if project.caches.memory.step():
        return None
    stamps = dict(project.refresh(None, write=False).stamps)
    worktrees = f"{common_git_dir(project.root) or project.root / '.git'}/worktrees"
    stamps[worktrees] = stamp(worktrees)
    items = [open_item_result(project.root, item) for item in project.open_work(project.main)]
    if not stamps[worktrees]:  # An edit in a worktree changes no file that is cheap to look at.
        with suppress(RetryLater, UnicodeEncodeError):  # The disk is full, or the project's path is not UTF-8.
            project.caches.keep(_PART, _Listed(items, {os.fsencode(path): seen for path, seen in stamps.items()}))
    return items
