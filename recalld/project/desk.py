"""The blocking half of a project's worker: opens the project on demand, and keeps what outlives its warm state."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from recalld.errors import DaemonError, RetryLater, reported
from recalld.intake.backlog import Backlog
from recalld.project import hook_output
from recalld.project.config import Settings
from recalld.project.locate import Checkout, main_checkout
from recalld.project.project import CachedHandoff, Project
from recalld.project.status import status_of
from recalld.storage.context_file import CONTEXT
from recalld.storage.journal import HISTORY
from recalld.storage.state_dir import ProjectRecord, StateDir

T = TypeVar("T")

_RETRY_SECONDS = 6
_FRESH_SECONDS = 30  # For which git's list of uncommitted files is trusted.


class Desk:
    """For one thread at a time. Any thread may call `current` and read the attributes."""

    def __init__(self, home: Path, facts: ProjectRecord, settings: Settings, backlog: Backlog) -> None:
        self._home, self._root, self._settings, self._backlog = home, Path(facts.root), settings, backlog
        self.facts = facts
        self.status = status_of(None, facts)
        self.project: Project | None = None
        self.news = False  # Something has happened since the daemon started, so the caches are worth loading.
        self.session_ended = False  # Since context.md was last considered.
        self._briefings: dict[Checkout, CachedHandoff] = {}
        self._saved: CachedHandoff | None = None

    @property
    def size(self) -> int:
        """Of the history, while it is warm."""
        return project.store.catalog.size if (project := self.project) else 0

    @property
    def reading(self) -> bool:
        """Whether it holds the reader of an open session."""
        return any(tail.reader for tail in list(project.intake.tails.values())) if (project := self.project) else False

    def run(self, action: Callable[[Project], T]) -> T:
        """Only DaemonError escapes."""
        deadline = time.monotonic() + _RETRY_SECONDS
        while True:
            try:
                return self._opened().run(lambda project: self._act(project, action))
            except RetryLater:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
            except Exception as error:
                fault = reported(error)
                if fault.code in ("fault", "internal"):
                    self.cool(save=False)  # What was warm may be ahead of the files.
                raise fault from None

    def take(self, project: Project) -> bool:
        """One batch of the backlog; True if more is waiting."""
        before = project.intake.events
        more = self._backlog.step(project)
        if project.intake.events > before:
            self._briefings = {}
        return more

    def due(self, project: Project) -> bool:
        """Whether the hand-off needs making again."""
        history, context = (project.store.place.own.stamp(name) for name in (HISTORY, CONTEXT))
        self.news |= bool(history and not (context and context[2] > history[2]))
        return self.news and (self.session_ended or not (self._saved and self._saved.holds()))

    def refresh(self, checkout: Checkout, save: bool | None, project: Project) -> CachedHandoff:
        checkout = checkout if checkout.top.is_dir() else project.main  # A worktree may have been removed.
        when = project.config.auto_save_context
        by_config = when == "on_change" or (when == "on_end" and self.session_ended)
        briefing = project.refresh(checkout, save=by_config if save is None else save)
        self._briefings = {top: old for top, old in self._briefings.items() if old.holds()} | {checkout: briefing}
        if save is not False:
            self._saved, self.session_ended = briefing, False
        with suppress(OSError):  # A full disk must not cost a session its hand-off.
            left = briefing._replace(stamps=briefing.stamps | self._backlog.stamps())
            hook_output.leave_for_shim(self._home, checkout, left, project.config, project.state.facts)
        return briefing

    def current(self, checkout: Checkout, importing: bool) -> CachedHandoff | None:
        """The last hand-off, if it is still right. What an import has brought so far does not count."""
        briefing = self._briefings.get(checkout)
        if not briefing or self._backlog.waiting():
            return None
        return (
            briefing if importing or (time.monotonic() - briefing.made < _FRESH_SECONDS and briefing.holds()) else None
        )

    def lighten(self, save: bool = True) -> None:
        """Let the caches go, and keep the readers."""
        if self.project:
            with suppress(OSError, DaemonError):
                if save:
                    self.project.save_caches()
            self.project.drop_caches()

    def cool(self, save: bool = True) -> None:
        if project := self.project:
            self.lighten(save)
            self.project = None
            self._backlog.skipped += project.intake.release_all()

    def expire(self, keep: int) -> None:
        with suppress(OSError, DaemonError):
            state = self.project.state if self.project else StateDir(self._home, self._root)
            was = state.facts.project
            state.expire(keep)
            self.facts = state.facts
            if was and not state.facts.project:
                self.status = status_of(None, state.facts)
                hook_output.withdraw_from_shim(self._home, self._root, was)

    def _opened(self) -> Project:
        if not self._root.is_dir():
            remedy = "if it moved, run `recall save` there; if not, `recall forget --all --project` drops Recall's copy"
            raise DaemonError(f"{self._root} is gone: {remedy}", "missing")
        main = main_checkout(self._root)
        if not self.project or self.project.main != main:
            self.cool()
            self.project = Project(main, StateDir(self._home, self._root), self._settings, self._changed_outside)
        return self.project

    def _act(self, project: Project, action: Callable[[Project], T]) -> T:
        result = action(project)
        self.facts = project.state.facts
        self.status = status_of(project, self.facts) | {"skipped": self._backlog.all_skipped(project)}
        return result

    def _changed_outside(self) -> None:
        """Other checkouts' hand-offs may hold what has just been deleted."""
        hook_output.withdraw_from_shim(self._home, self._root, self.facts.project)
        self._backlog.read, self._briefings, self._saved, self.news = {}, {}, None, True
