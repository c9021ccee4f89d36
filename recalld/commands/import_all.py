"""`recall import --all`: imports every project that an agent has sessions for, several at a time."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import anyio

from recall_client.results import Activity, Imported, ImportedAll
from recall_shim.checkouts import Checkout, worktrees
from recalld.child import Child
from recalld.clients.adapter import PastSession
from recalld.clients.read_ahead import WORTH_A_CHILD
from recalld.clock import DAY
from recalld.commands import import_sessions, overviews
from recalld.commands.call import Call
from recalld.commands.request import Progress
from recalld.commands.sessions import activities_of
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.intake import discovery
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle
from recalld.project.locate import main_checkout
from recalld.project.past import belonging, project_root
from recalld.project.project import Project
from recalld.project.registry import ProjectRegistry
from recalld.project.worker import Priority
from recalld.tasks import in_thread

_Plan = dict[Checkout, list[PastSession]]

# Each project at work has a child process that parses and screens its sessions. With more than three, the daemon cannot
# store what they send.
_AT_ONCE = min(os.cpu_count() or 1, 3)
_RECENT_PROJECTS = 3


async def import_all(projects: ProjectRegistry, homes: Mapping[str, Path], progress: Progress) -> ImportedAll:
    """Import and index every project's sessions. A project that fails or refuses does not stop the others.

    The result tells where the work stands in the most recent projects, so it waits for their hand-offs. Those of the
    others follow in the background, and a session that starts sooner has its own made at once.
    """
    errors: list[str] = []
    plan, unplaced = await in_thread(_plan, projects, homes, errors)
    result = ImportedAll(projects={}, refused={}, failed={}, errors=errors, unplaced=unplaced, recent=[])
    sizes = {checkout: sum(past.size for past in sessions) for checkout, sessions in plan.items()}
    total, done = sum(sizes.values()), dict.fromkeys(plan, 0)
    waiting = sorted(plan, key=sizes.__getitem__)
    unfinished: list[ProjectHandle] = []  # Those whose hand-off is still to be made.
    last_active: dict[ProjectHandle, int] = {}

    def report(checkout: Checkout, position: int, _size: int = 0) -> None:
        done[checkout] = position
        progress(sum(done.values()), total)

    async def import_one(checkout: Checkout, child: Child | None) -> Imported:
        handle = projects.get(checkout.root)
        call = Call(handle, checkout, partial(report, checkout))
        await import_sessions.prepare(call)
        handle.imports_running += 1
        unfinished.append(handle)
        imported = await import_sessions.take(call, plan[checkout], child=child)
        last_active[handle] = await call.run(_last_active)
        tasks.start_soon(_index, handle)  # Meanwhile the child goes on to the next project.
        return imported

    async def import_waiting(place: int) -> None:
        async with Child() as child:
            while waiting:
                checkout = waiting.pop(place)
                root = str(checkout.root)
                try:
                    result["projects"][root] = await import_one(checkout, child if total >= WORTH_A_CHILD else None)
                except DaemonError as error:
                    result["refused" if error.code == "paused" else "failed"][root] = str(error)
                report(checkout, sizes[checkout])

    try:
        async with anyio.create_task_group() as tasks:
            # One task takes the largest projects first, so that none of those is left to run alone at the end. The
            # others take the smallest, which soon gives the daemon something to index.
            for place in (-1, 0, 0)[:_AT_ONCE]:
                tasks.start_soon(import_waiting, place)
        unfinished.sort(key=lambda handle: (-last_active.get(handle, 0), handle.root))
        for handle in unfinished[:_RECENT_PROJECTS]:
            unfinished.remove(handle)
            await handle.finish_import()
            if handle in last_active:
                result["recent"] += await _work_since(projects, handle, last_active[handle] - 7 * DAY)
    finally:
        projects.finish_imports_later(unfinished)
    result["projects"] = dict(sorted(result["projects"].items()))
    return result


async def _index(handle: ProjectHandle) -> None:
    with suppress(DaemonError):  # A search will try again, and say why it fails.
        await handle.ask_index(lambda _: None, Priority.BACKGROUND)


def _last_active(project: Project) -> int:
    return max((entry.end for name, entry in project.store.catalog.extents.items() if name != NOTES), default=0)


async def _work_since(projects: ProjectRegistry, handle: ProjectHandle, since: int) -> list[Activity]:
    """Return a project's stand-up, or nothing if it cannot be made."""
    with suppress(DaemonError):
        overview = await overviews.of_one(handle, lambda summary: summary.end >= since)
        return await activities_of(projects, {handle.root: overview}, since)
    return []


def _plan(projects: ProjectRegistry, homes: Mapping[str, Path], errors: list[str]) -> tuple[_Plan, int]:
    """Return each project's sessions, and the number of those that belong to none. Adds to `errors`."""
    home = projects.home
    user = Settings(home).load()
    if user.hold:
        raise DaemonError(user.hold, "paused")

    root_of = cache(partial(project_root, user.config, projects))
    roots = sorted({root for past in discovery.stored_sessions((), homes) if (root := root_of(past.directory))})
    # Given the folders, an agent's store can also place the sessions that have moved.
    stored = discovery.stored_sessions([top for root in roots for top in (root, *worktrees(root))], homes, errors)
    plan = {main_checkout(root): found for root in roots if (found := _sessions_of(root, home, stored, root_of))}
    return plan, len(set(stored).difference(*plan.values()))


def _sessions_of(
    root: Path, home: Path, stored: Sequence[PastSession], root_of: Callable[[str], Path | None]
) -> list[PastSession]:
    config = Settings(home, root).load().config
    near = [past for past in stored if root_of(past.directory) in (root, None)]
    return belonging(near, root, config, root_of)
