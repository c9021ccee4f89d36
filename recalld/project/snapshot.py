"""The immutable copy of a project's state that each job leaves, for any task or thread to read."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from recall_client.results import ProjectStatus
from recall_shim.checkouts import Checkout
from recall_shim.shared import Stamp, stamp
from recalld.handoff.layout import Handoff
from recalld.history.render import iso
from recalld.project.backlog import Followed, ReadProgress
from recalld.project.config import Config, Loaded
from recalld.storage.state_dir import ProjectRecord

_FRESH_SECONDS = 30  # How long git's list of uncommitted files is trusted.


class CachedHandoff(NamedTuple):
    """A hand-off, with the stamps of the files that it was made from."""

    handoff: Handoff | None
    stamps: Mapping[str, Stamp]
    made: float  # On the monotonic clock.
    written: bool  # Whether it was saved as context.md.

    def is_current(self) -> bool:
        return all(stamp(path) == seen for path, seen in self.stamps.items())


class Snapshot(msgspec.Struct, frozen=True):
    """A project as its last job left it."""

    record: ProjectRecord  # A copy.
    restorable: bool
    loaded_config: Loaded = Loaded()
    progress: ReadProgress = ReadProgress()
    handoffs: Mapping[Checkout, CachedHandoff] = {}
    is_open: bool = False
    has_readers: bool = False  # Whether it holds the reader of a session that is still going on.
    moved_from: str = ""  # The former root, if the project was found to have moved.

    @property
    def config(self) -> Config:
        return self.loaded_config.config

    def status(self, error: str = "", pending: int = 0) -> ProjectStatus:
        record = self.record
        return ProjectStatus(
            root=record.root,
            directory=record.directory if record.project else None,
            sessions=record.sessions,
            pending=pending,
            last_write=iso(record.written) if record.written else None,
            last_error=error or next(iter(self.progress.errors), None),
            config_errors=list(self.loaded_config.errors),
            paused=record.paused,
            restorable=self.restorable,
            skipped=dict(self.progress.skipped),
        )

    def current_handoff(self, checkout: Checkout, sessions: Sequence[Followed]) -> CachedHandoff | None:
        """Return the last hand-off if it is up to date. It looks at files, so call it in a thread."""
        cached = self.handoffs.get(checkout)
        if not cached or self.progress.waiting(sessions):
            return None
        fresh = time.monotonic() - cached.made < _FRESH_SECONDS
        return cached if fresh and cached.is_current() else None
