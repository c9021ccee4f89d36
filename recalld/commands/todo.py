"""`recall todo`: the open work of one project or of all. `standup` gets its items here too."""

import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import anyio

from recall_client import results
from recall_shim.checkouts import common_git_dir
from recall_shim.shared import Stamp, stamp
from recalld.commands import overviews
from recalld.commands.call import Call
from recalld.commands.conversions import open_item_result
from recalld.commands.request import ForProject, Progress, Projects, operation
from recalld.errors import DaemonError, RetryLater
from recalld.project.handle import ProjectHandle
from recalld.project.project import Project
from recalld.storage.derived_file import ask_closed, saved_value

_PART = "open items"  # Their name in the derived file.
_AT_ONCE = 4  # Projects that are opened side by side. Most of their time goes in waiting for git.
_WORKTREE_SECONDS = 5  # An edit in a worktree changes no file that is cheap to look at.


class _Listed(NamedTuple):
    """A project's open items, and how to tell that they are still current."""

    items: list[results.OpenItem]
    stamps: dict[bytes, Stamp]  # Of the history, the configs and git's files. A path need not be UTF-8.
    expires: float

    def is_current(self) -> bool:
        return time.monotonic() < self.expires and all(
            stamp(os.fsdecode(path)) == seen for path, seen in self.stamps.items()
        )


# With hundreds of projects, opening each and asking git would take most of the time of `standup`.
_last_listed: WeakKeyDictionary[ProjectHandle, _Listed] = WeakKeyDictionary()


@operation
class Todos(ForProject):
    all: bool = False

    async def perform(self, projects: Projects, progress: Progress) -> object:
        if not self.all:
            return await super().perform(projects, progress)
        roots = sorted(await overviews.of_all(projects, since=0))
        found = await open_work_of(projects, roots)
        return [item for root in roots for item in found.get(root, ())]

    async def run(self, call: Call) -> list[results.OpenItem]:
        await call.handoff()  # This takes in the to-dos that the user has added to context.md.
        items = await call.run(lambda project: project.open_work(call.checkout))
        return [open_item_result(call.project.root, item) for item in items]


async def open_work_of(projects: Projects, roots: Iterable[Path]) -> dict[Path, list[results.OpenItem]]:
    """Return, by root, the open items as seen from each project's main checkout. A broken project is left out."""
    handles = [projects.get(root) for root in roots]
    known = [(handle, handle.snapshot.record, _last_listed.get(handle)) for handle in handles]

    def still_current() -> Iterator[tuple[ProjectHandle, _Listed]]:
        for handle, record, in_memory in known:
            listed = in_memory or ask_closed(projects.home, record, [_PART], lambda db: saved_value(db, _PART, _Listed))
            if listed and listed.is_current():
                yield handle, listed

    current = await anyio.to_thread.run_sync(lambda: dict(still_current()), abandon_on_cancel=True)
    _last_listed.update(current)
    found = {handle.root: listed.items for handle, listed in current.items()}
    limit = anyio.Semaphore(_AT_ONCE)

    async def renew(handle: ProjectHandle) -> None:
        async with limit:
            with suppress(DaemonError):
                _last_listed[handle] = await overviews.visit(handle, _list_when_digested)
                found[handle.root] = _last_listed[handle].items

    async with anyio.create_task_group() as tasks:
        for handle in handles:
            if handle.root not in found:
                tasks.start_soon(renew, handle)
    return found


def _list_when_digested(project: Project) -> _Listed | None:
    if project.caches.memory.step():
        return None
    stamps, expires = dict(project.refresh(None, write=False).stamps), math.inf
    if git_dir := common_git_dir(project.root):
        worktrees = f"{git_dir}/worktrees"
        stamps[worktrees] = stamp(worktrees)
        if stamps[worktrees]:
            expires = time.monotonic() + _WORKTREE_SECONDS
    items = [open_item_result(project.root, item) for item in project.open_work(project.main)]
    listed = _Listed(items, {os.fsencode(path): seen for path, seen in stamps.items()}, expires)
    if expires == math.inf:
        with suppress(RetryLater, UnicodeEncodeError):  # The disk is full, or the project's path is not UTF-8.
            project.caches.keep(_PART, listed)
    return listed
