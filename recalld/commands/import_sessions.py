"""The part of `recall import` that takes past sessions into the history, oldest first."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, compress
from pathlib import Path

from recall_client.results import Imported
from recalld.child import Child
from recalld.clients.adapter import PastSession, SessionRef, Unreadable
from recalld.clients.read_ahead import WORTH_A_CHILD, ReadBatch, Reading
from recalld.commands.call import Call
from recalld.errors import DaemonError
from recalld.events import Event
from recalld.history.ledger import gap_key
from recalld.intake.screening import read_in_groups
from recalld.project import past
from recalld.project.project import Project
from recalld.project.worker import Priority
from recalld.storage.merging import Merge
from recalld.tasks import in_thread


async def import_sessions(
    call: Call, paths: Sequence[Path], homes: Mapping[str, Path], *, undelete: bool = False
) -> Imported:
    """Import the given files, or else the project's sessions."""
    await prepare(call)
    root, config = call.project.root, call.project.snapshot.config
    errors: list[str] = []
    if paths:
        found, errors = await in_thread(past.sessions_in, paths, root, config)
    else:
        found = await in_thread(past.sessions_of, root, config, homes, errors)
    call.project.imports_running += 1
    try:
        result = await take(call, found, errors, undelete=undelete)
        await call.project.refresh(call.checkout, write=None, priority=Priority.BACKGROUND)
    finally:
        call.project.imports_running -= 1
        call.project.wake()
    return result


async def prepare(call: Call) -> None:
    """Take in the live sessions first. Raises DaemonError if the project records nothing at present."""
    await call.project.catch_up()
    await call.run(_refuse_if_off)


async def take(
    call: Call,
    found: Sequence[PastSession],
    errors: Sequence[str] = (),
    *,
    undelete: bool = False,
    child: Child | None = None,
) -> Imported:
    """Import sessions, while the caller counts among `imports_running`. If cancelled, what was taken stays.

    Its jobs run in the background, so that live sessions are captured meanwhile. A large import has its sessions parsed
    in a child process. A caller that imports other projects at the same time gives its own `child`. That one searches
    for secrets too, since the daemon is then the busier of the two.
    """
    handle = call.project
    job = _Import(call, found)
    if readings := await call.run(partial(job.plan_read_ahead, 1 if child else WORTH_A_CHILD)):
        async with Child() as own, (child or own).run(read_in_groups, readings, bool(child)) as groups:
            async for group in groups:
                await handle.submit(partial(job.take, group), Priority.BACKGROUND)
    for session in found:
        if session.ref not in job.complete:
            await handle.repeat(partial(job.step, session.ref), Priority.BACKGROUND)
    deleted = await handle.submit(partial(job.fill_gaps, undelete), Priority.BACKGROUND)
    return Imported(
        transcripts=len(found),
        sessions=len(+job.events),
        events=job.events.total(),
        skipped=dict(job.skipped),
        errors=[*errors, *job.errors],
        restorable=handle.snapshot.restorable,
        deleted=deleted,
    )


class _Import:
    """The jobs of one import, and their tally. Followed sessions are left out: `catch_up` has read them."""

    def __init__(self, call: Call, found: Sequence[PastSession]) -> None:
        self._found, self._progress = found, call.progress
        *starts, self._total = accumulate((session.size for session in found), initial=0)
        self._starts = {session.ref: start for session, start in zip(found, starts, strict=True)}
        self.complete = {session.ref for session in found if session.session in call.project.followed}
        self.events: Counter[str] = Counter()  # By session.
        self.skipped: Counter[str] = Counter()
        self.errors: list[str] = []

    def plan_read_ahead(self, least_bytes: int, project: Project) -> list[Reading]:
        """Return what a child process should read; nothing unless the new sessions have `least_bytes` together."""
        refs = [session.ref for session in self._found if session.ref not in self.complete]
        large = sum(map(project.intake.size_if_unread, refs)) >= least_bytes
        return [project.intake.plan(ref, project.root, past=True) for ref in refs] if large else []

    def take(self, group: Sequence[ReadBatch], project: Project) -> None:
        """Take batches that the child process has read."""
        for read in group:
            ref = read.reading.ref
            with self._appending(ref, project), project.privacy.skipping(read.without_secrets):
                if project.intake.take(read):
                    self.complete.add(ref)
                    self.skipped += read.skipped
            self._report(ref, read.position)

    def step(self, ref: SessionRef, project: Project) -> bool:
        """Read and take a batch, and return whether more of the session is waiting."""
        more = False
        try:
            with self._appending(ref, project):
                more = project.intake.step(ref, project.root, capture=True, past=True)
        except Unreadable as error:
            self.errors.append(str(error))
        self._report(ref, project.intake.position(ref))
        if not more:
            self.skipped += project.intake.release(ref)
        return more

    def fill_gaps(self, undelete: bool, project: Project) -> int:
        """Take again what was lost by accident and is no longer kept, and with `undelete` what the user deleted.

        Returns the number of deleted entries that stay out.
        """
        store = project.store
        has_gaps = store.ledger.has_keys([gap_key(session.session) for session in self._found])
        # Recall 0.3.0 recorded no gap keys, so `undelete` looks through every session.
        sessions = list(self._found if undelete else compress(self._found, has_gaps))
        if not sessions:
            return 0

        def transcripts() -> Iterator[list[Event]]:
            for session in sessions:
                with suppress(Unreadable):  # `step` has reported it.
                    yield project.intake.read_again(session.ref, project.root)

        merge = Merge(store, undelete=undelete)
        merge.add_from_transcripts(transcripts())
        self.events += merge.outcome.added
        return merge.outcome.deleted

    @contextmanager
    def _appending(self, ref: SessionRef, project: Project) -> Iterator[None]:
        """Refuse if capture has been turned off meanwhile, and count the events that the block appends."""
        _refuse_if_off(project)
        before = project.intake.events
        try:
            yield
        finally:
            self.events[ref.session] += project.intake.events - before

    def _report(self, ref: SessionRef, position: int) -> None:
        self._progress(min(self._starts[ref] + position, self._total), self._total)


def _refuse_if_off(project: Project) -> None:
    """Raise DaemonError if capture is off, since an import would then consume the sessions and keep nothing."""
    if project.loaded_config.hold:
        raise DaemonError(project.loaded_config.hold, "paused")
    if project.store.ledger.open_pause:
        raise DaemonError("capture is paused; run `recall unpause` first", "paused")
    if not project.config.capture_history:
        raise DaemonError('"capture_history" is false in recall.config.json; set it to true first', "paused")
