"""`recall import`: past transcripts into the history, oldest first."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import anyio

from recall_client.results import Imported
from recalld.clients.claude import past
from recalld.errors import DaemonError, explain
from recalld.intake.jsonl_reader import SessionRef, Unreadable
from recalld.project.project import Project
from recalld.project.worker import ProjectWorker


async def run(
    worker: ProjectWorker, paths: list[Path], claude_dir: Path, progress: Callable[[int, int], None]
) -> Imported:
    """Without `paths`, the project's own. If cancelled, what was taken stays, and the next import goes on."""
    errors: list[str] = []
    skipped: Counter[str] = Counter()
    held: set[str] = set()  # The caches hear of these at the end, so that hooks meanwhile do not wait for them.
    await worker.catch_up()
    found = await worker.run(partial(_gather, paths, claude_dir, errors))
    done, total, sessions, events = 0, sum(item.size for item in found), 0, 0

    def step(source: SessionRef, project: Project) -> bool:
        nonlocal events
        _refuse_if_off(project)
        followed, before = worker.backlog.followed.get(source.path), project.intake.events
        top = followed.checkout.top if followed else project.main.root
        project.store.held = held
        try:
            more = project.intake.step(followed.source if followed else source, top, capture=True, past=not followed)
        except Unreadable as error:
            errors.append(str(error))
            more = False
        finally:
            project.store.held = None
        events += project.intake.events - before
        progress(min(done + project.intake.tails[source.path].position, total), total)
        if not (more or followed):
            skipped.update(project.intake.release(source.path))
        return more

    def release(project: Project) -> None:
        project.store.tell(held)
        held.clear()

    worker.importing += 1
    try:
        for item in found:
            before = events
            while await worker.run(partial(step, SessionRef(str(item.path), item.path.stem, str(worker.root)))):
                while worker.awaited:
                    await anyio.sleep(0.002)
            done, sessions = done + item.size, sessions + (events > before)
        await worker.run(release)
        await worker.refresh(await worker.run(lambda project: worker.checkout or project.main), save=False)
    finally:
        with anyio.CancelScope(shield=True), suppress(DaemonError):
            await worker.run(release)
        worker.importing -= 1
        worker.ring()
    return Imported(
        transcripts=len(found),
        sessions=sessions,
        events=events,
        skipped=dict(skipped),
        errors=errors,
        restorable=worker.status()["restorable"],
    )


def _gather(paths: list[Path], claude_dir: Path, errors: list[str], project: Project) -> list[past.Past]:
    _refuse_if_off(project)
    found = []
    for path in dict.fromkeys(paths or past.find(claude_dir, project.main)):
        try:
            found.append(past.describe(path))
        except FileNotFoundError:
            errors.append(f"{path} does not exist")
        except (OSError, DaemonError) as error:
            errors.append(str(explain(error)))
    return sorted(item for item in found if paths or past.belongs(item, project.main, project.config.exclude))


def _refuse_if_off(project: Project) -> None:
    """Importing then would consume the sessions and keep nothing."""
    project.settings.check_usable()
    if project.store.ledger.open_pause:
        raise DaemonError("capture is paused; run `recall unpause` first", "paused")
    if not project.config.capture_history:
        raise DaemonError('"capture_history" is false in recall.config.json; set it to true first', "paused")
