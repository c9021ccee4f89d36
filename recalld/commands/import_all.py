"""`recall import --all`: imports every project that an agent has sessions for, one after the other."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from anyio import to_thread

from recall_client.results import ImportedAll
from recalld.clients.adapter import PastSession
from recalld.commands import import_sessions
from recalld.commands.call import Call
from recalld.errors import DaemonError
from recalld.intake import discovery
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle
from recalld.project.locate import main_checkout, worktrees
from recalld.project.past import belonging, project_root
from recalld.storage.checkout import Checkout

_Plan = dict[Checkout, list[PastSession]]


async def import_all(
    handle_of: Callable[[Path], ProjectHandle],
    known: Container[Path],
    home: Path,
    homes: Mapping[str, Path],
    progress: Callable[[int, int], None],
) -> ImportedAll:
    """Import every project's sessions. One that fails or refuses stops no other.

    `known` holds the roots of the projects that exist already.
    """
    errors: list[str] = []
    plan, unplaced = await to_thread.run_sync(_plan, known, home, homes, errors, abandon_on_cancel=True)
    result = ImportedAll(projects={}, refused={}, failed={}, errors=errors, unplaced=unplaced)
    done, total = 0, sum(past.size for sessions in plan.values() for past in sessions)
    for checkout, sessions in plan.items():
        root = str(checkout.root)
        call = Call(handle_of(checkout.root), checkout, partial(_report, progress, done, total))
        try:
            await import_sessions.prepare(call)
            result["projects"][root] = await import_sessions.take(call, sessions)
        except DaemonError as error:
            result["refused" if error.code == "paused" else "failed"][root] = str(error)
        done += sum(past.size for past in sessions)
        progress(done, total)
    return result


def _report(progress: Callable[[int, int], None], before: int, total: int, done: int, _: int) -> None:
    progress(before + done, total)


def _plan(known: Container[Path], home: Path, homes: Mapping[str, Path], errors: list[str]) -> tuple[_Plan, int]:
    """Return each project's sessions, and the number of those that belong to none. Adds to `errors`."""
    user = Settings(home).load()
    if user.hold:
        raise DaemonError(user.hold, "paused")

    root_of = cache(partial(project_root, user.config, known))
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
