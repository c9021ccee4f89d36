"""Gets the overview of one project or of all, from the derived file while that is current."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from anyio import to_thread

from recall_shim.shared import stamp
from recalld.commands.request import Projects
from recalld.errors import DaemonError
from recalld.project.handle import ProjectHandle
from recalld.project.project import Project
from recalld.stamps import modified_at
from recalld.storage import overview_cache
from recalld.storage.derived_file import source_of
from recalld.storage.journal import HISTORY
from recalld.storage.overview_cache import Overview, Summary, Wanted

T = TypeVar("T")

# Each project's overview as it was last read, and the source that it was made from. With hundreds of projects,
# opening every derived file would take most of the time of `sessions --all` and `standup`.
_last_read: WeakKeyDictionary[ProjectHandle, tuple[str, Overview]] = WeakKeyDictionary()


def _no_episodes(_: Summary) -> bool:
    return False


async def of_one(handle: ProjectHandle, wanted: Wanted = _no_episodes) -> Overview:
    """Return a project's current overview, with the episodes of the wanted sessions."""

    def step(project: Project) -> Overview | None:
        if not project.store.exists:
            return {}
        cache = project.caches.overview
        return None if cache.step() else cache.sessions(wanted)

    return await visit(handle, step)


async def visit(handle: ProjectHandle, step: Callable[[Project], T | None]) -> T:
    """Repeat a job until it has an answer. A closed project is closed again, so that no other has to make room."""

    def all_at_once(project: Project) -> T:
        was_open = project.is_open
        try:
            while (answer := project.run(step)) is None:
                pass
            return answer
        finally:
            if not was_open:
                project.close()

    if not handle.snapshot.is_open:
        return await handle.worker.submit_unopened(all_at_once)
    while (answer := await handle.submit(step)) is None:
        pass
    return answer


async def full_branch(handle: ProjectHandle, branch: str) -> str:
    """Complete a branch's name, of which `recall sessions` shows only the last part."""
    names = {each.branch for each in (await of_one(handle)).values()}
    fitting = [name for name in names if name.endswith(f"/{branch}")]
    return fitting[0] if len(fitting) == 1 and branch not in names else branch


async def of_all(projects: Projects, since: int, *, with_episodes: bool = False) -> dict[Path, Overview]:
    """Return, by root, the overview of each project whose history has changed since then.

    Projects that are gone, broken or excluded are left out. `with_episodes` adds the episodes of the sessions that
    ended since then.
    """

    def wanted(summary: Summary) -> bool:
        return with_episodes and summary.end >= since

    views = [(handle, handle.snapshot, handle.sessions) for handle in projects.handles.values()]
    sources: dict[ProjectHandle, str] = {}

    def read_saved() -> tuple[dict[Path, Overview], dict[ProjectHandle, bool]]:
        """Return the overviews that need no job, and for each other project whether turns are waiting."""
        config, current, outdated = projects.settings.load().config, {}, {}
        for handle, snapshot, sessions in views:
            record, waiting = snapshot.record, bool(snapshot.progress.waiting(sessions))
            history = stamp(f"{record.directory}/{HISTORY}") if record.project else ()
            if not (waiting or (history and modified_at(history) >= since)) or config.excludes(handle.root):
                continue
            if waiting:
                outdated[handle] = True
                continue
            source = sources[handle] = source_of(record, history)
            earlier_source, earlier = _last_read.get(handle, ("", {}))
            if earlier_source == source and all(each.packed for each in earlier.values() if wanted(each)):
                current[handle.root] = earlier
            elif (saved := overview_cache.read_closed(projects.home, record, wanted)) is not None:
                current[handle.root] = saved
            else:
                outdated[handle] = False
        return current, outdated

    found, outdated = await to_thread.run_sync(read_saved, abandon_on_cancel=True)
    for handle, waiting in outdated.items():
        with suppress(DaemonError):
            if waiting:
                await handle.catch_up()
        with suppress(DaemonError):
            found[handle.root] = await of_one(handle, wanted)
    for handle, source in sources.items():
        if handle.root in found:
            _last_read[handle] = source, found[handle.root]
    return found
