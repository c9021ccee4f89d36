"""`recall import --all`: imports every project that an agent has sessions for, several at a time."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import anyio
from anyio import to_thread

from recall_client.results import ImportedAll
from recall_shim.checkouts import Checkout, worktrees
from recalld.child import Child
from recalld.clients.adapter import PastSession
from recalld.clients.read_ahead import WORTH_A_CHILD
from recalld.commands import import_sessions
from recalld.commands.call import Call
from recalld.commands.request import Progress, Projects
from recalld.errors import DaemonError
from recalld.intake import discovery
from recalld.project.config import Settings
from recalld.project.locate import main_checkout
from recalld.project.past import belonging, project_root

_Plan = dict[Checkout, list[PastSession]]

# Each project at work has a child process that parses and screens its sessions. With more than three, the daemon cannot
# store what they send. One more than there are cores keeps those busy while a child waits for the daemon.
_AT_ONCE = min((os.cpu_count() or 1) + 1, 3)


async def import_all(projects: Projects, homes: Mapping[str, Path], progress: Progress) -> ImportedAll:
    """Import every project's sessions. A project that fails or refuses does not stop the others."""
    errors: list[str] = []
    plan, unplaced = await to_thread.run_sync(_plan, projects, homes, errors, abandon_on_cancel=True)
    result = ImportedAll(projects={}, refused={}, failed={}, errors=errors, unplaced=unplaced)
    sizes = {checkout: sum(past.size for past in sessions) for checkout, sessions in plan.items()}
    total, done = sum(sizes.values()), dict.fromkeys(plan, 0)
    # The largest project is taken first, so that none is left to run alone at the end.
    waiting = sorted(plan, key=sizes.__getitem__)

    def report(checkout: Checkout, position: int, _size: int = 0) -> None:
        done[checkout] = position
        progress(sum(done.values()), total)

    async def import_waiting() -> None:
        async with Child() as child:
            while waiting:
                checkout = waiting.pop()
                root, helper = str(checkout.root), child if total >= WORTH_A_CHILD else None
                try:
                    call = Call(projects.get(checkout.root), checkout, partial(report, checkout))
                    await import_sessions.prepare(call)
                    result["projects"][root] = await import_sessions.take(call, plan[checkout], child=helper)
                except DaemonError as error:
                    result["refused" if error.code == "paused" else "failed"][root] = str(error)
                report(checkout, sizes[checkout])

    async with anyio.create_task_group() as tasks:
        for _ in range(_AT_ONCE):
            tasks.start_soon(import_waiting)
    result["projects"] = dict(sorted(result["projects"].items()))
    return result


def _plan(projects: Projects, homes: Mapping[str, Path], errors: list[str]) -> tuple[_Plan, int]:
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
