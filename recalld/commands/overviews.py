"""Asks a question of many projects, and gets the overview of one or of all. A closed project is seldom opened."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from anyio import create_task_group

from recall_shim.shared import stamp
from recalld.errors import DaemonError
from recalld.project.handle import ProjectHandle
from recalld.project.project import Project
from recalld.project.registry import ProjectRegistry
from recalld.stamps import modified_at
from recalld.storage import overview_cache
from recalld.storage.journal import HISTORY
from recalld.storage.overview_cache import Overview, Summary, Wanted
from recalld.storage.state_dir import ProjectRecord
from recalld.tasks import in_thread

T = TypeVar("T")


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


async def of_all(projects: ProjectRegistry, since: int, *, with_episodes: bool = False) -> dict[Path, Overview]:
    """Return each project's overview by its root. That of a history which has not changed since then is left empty.

    `with_episodes` adds the episodes of the sessions that ended since then.
    """

    def wanted(summary: Summary) -> bool:
        return with_episodes and summary.end >= since

    def saved(record: ProjectRecord) -> Overview | None:
        history = stamp(f"{record.directory}/{HISTORY}")
        if not history or modified_at(history) < since:
            return {}
        return overview_cache.read_closed(projects.home, record, wanted)

    return await ask_each(projects, projects.handles.values(), saved, lambda handle: of_one(handle, wanted))


async def ask_each(
    projects: ProjectRegistry,
    handles: Iterable[ProjectHandle],
    saved: Callable[[ProjectRecord], T | None],
    fresh: Callable[[ProjectHandle], Awaitable[T]],
    at_once: int = 1,
) -> dict[Path, T]:
    """Return each project's answer by its root. Projects that are empty, gone, broken or excluded are left out.

    Opening hundreds of projects takes seconds. So `saved` first tries, in a thread, to answer from a project's derived
    file. Only if that gives None, or if turns are waiting, is `fresh` called, for `at_once` projects at a time.
    """
    views = [(handle, handle.snapshot, handle.sessions) for handle in handles]
    answers: dict[Path, T] = {}
    unanswered: list[ProjectHandle] = []

    def read_saved() -> None:
        config = projects.settings.load().config
        for handle, snapshot, sessions in views:
            is_behind = snapshot.progress.waiting(sessions)
            if not (is_behind or snapshot.record.project) or not handle.root.is_dir() or config.excludes(handle.root):
                continue
            if not is_behind and (answer := saved(snapshot.record)) is not None:
                answers[handle.root] = answer
            else:
                unanswered.append(handle)

    async def ask_unanswered() -> None:
        while unanswered:
            handle = unanswered.pop()
            if handle.followed:
                with suppress(DaemonError):
                    await handle.catch_up()
            with suppress(DaemonError):
                answers[handle.root] = await fresh(handle)

    await in_thread(read_saved)
    async with create_task_group() as tasks:
        for _ in range(at_once):
            tasks.start_soon(ask_unanswered)
    return answers
