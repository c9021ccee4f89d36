"""Gets the overview of one project or of all, from the derived file while that is current."""

from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from anyio import to_thread
from msgspec.structs import replace

from recall_shim.shared import stamp
from recalld.commands.request import Projects
from recalld.errors import DaemonError
from recalld.handoff.layout import Item
from recalld.handoff.surroundings import Surroundings
from recalld.project.handle import ProjectHandle
from recalld.project.project import Project
from recalld.storage import overview_cache
from recalld.storage.derived_file import source_of
from recalld.storage.journal import HISTORY
from recalld.storage.overview_cache import Overview, Summary, Wanted

# Each project's sessions without their episodes, and the source that they were made from. With hundreds of projects,
# opening every derived file would take most of the time of `sessions --all` and `standup`.
_last_listed: WeakKeyDictionary[ProjectHandle, tuple[str, dict[str, Summary]]] = WeakKeyDictionary()


def _no_episodes(_: Summary) -> bool:
    return False


async def of_one(handle: ProjectHandle, wanted: Wanted = _no_episodes, *, steps: bool = False) -> Overview:
    """Return a project's current overview, with the episodes of the wanted sessions.

    A project that is closed is closed again, so that no other has to make room.
    """
    update = _Update(wanted, steps)
    if handle.snapshot.is_open:
        await handle.repeat(update.step)
    else:
        await handle.worker.submit_unopened(update.visit)
    return update.overview


async def full_branch(handle: ProjectHandle, branch: str) -> str:
    """Complete a branch's name, of which `recall sessions` shows only the last part."""
    names = {each.branch for each in (await of_one(handle)).sessions.values()}
    fitting = [name for name in names if name.endswith(f"/{branch}")]
    return fitting[0] if len(fitting) == 1 and branch not in names else branch


async def of_all(projects: Projects, since: int, *, in_full: bool) -> dict[Path, Overview]:
    """Return, by root, the overviews of the projects written to since then, but those gone, broken or excluded.

    `in_full` adds the open steps, and the episodes of the sessions that ended since then.
    """

    def wanted(summary: Summary) -> bool:
        return in_full and summary.end >= since

    views = [(handle, handle.snapshot, handle.sessions) for handle in projects.handles.values()]
    sources: dict[ProjectHandle, str] = {}

    def read_saved() -> tuple[dict[Path, Overview], dict[ProjectHandle, bool]]:
        """Return the overviews that need no job, and for each other project whether turns are waiting."""
        config, current, outdated = projects.settings.load().config, {}, {}
        for handle, snapshot, sessions in views:
            record, waiting = snapshot.record, bool(snapshot.progress.waiting(sessions))
            history = stamp(f"{record.directory}/{HISTORY}") if record.project else ()
            if not (waiting or (history and history[2] // 1_000_000 >= since)) or config.excludes(handle.root):
                continue
            if waiting or snapshot.importing:
                outdated[handle] = waiting
                continue
            source, (then, listed) = source_of(record, history), _last_listed.get(handle, ("", {}))
            if then != source:
                sources[handle] = source
            if then == source and not any(map(wanted, listed.values())):
                current[handle.root] = Overview(listed)
            elif saved := overview_cache.read_closed(projects.home, record, wanted, with_steps=in_full):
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
            found[handle.root] = await of_one(handle, wanted, steps=in_full)
    for handle, source in sources.items():
        if overview := found.get(handle.root):
            _last_listed[handle] = source, {name: replace(each, packed=b"") for name, each in overview.sessions.items()}
    return found


class _Update:
    """The jobs that bring one overview up to date."""

    def __init__(self, wanted: Wanted, with_steps: bool) -> None:
        self._wanted, self._with_steps = wanted, with_steps
        self.overview = Overview({})

    def step(self, project: Project) -> bool:
        """Work for a moment, and return whether more is left."""
        if not project.store.exists:
            return False
        cache, steps = project.caches.overview, None
        if cache.step():
            return True
        if self._with_steps and (steps := cache.steps) is None:
            if project.caches.memory.step():
                return True
            steps = _open_steps(project)
            if not project.caches.importing:
                cache.keep_steps(steps)
        self.overview = Overview(cache.sessions(self._wanted), steps)
        return False

    def visit(self, project: Project) -> None:
        """Do all the work in one job, and leave the project as open or closed as it was."""
        was_open = project.is_open
        try:
            while project.run(self.step):
                pass
        finally:
            if not was_open:
                project.close()


def _open_steps(project: Project) -> list[Item]:
    return project.memory().open_work(Surroundings(project.root.name))
