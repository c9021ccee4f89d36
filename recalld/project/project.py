"""One project's files and warm state, and the steps that keep them current. Everything here blocks."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from recall_shim.offline import PAUSE_MARKER, stamp
from recalld.commands import notes
from recalld.errors import DaemonError, RetryLater
from recalld.intake import pausing
from recalld.intake.intake import Intake
from recalld.privacy import forgotten
from recalld.privacy.private import Private
from recalld.privacy.redact import redact
from recalld.project.config import Settings
from recalld.project.locate import Checkout
from recalld.storage import git
from recalld.storage.context_file import CONTEXT, ContextFile
from recalld.storage.handoff_cache import MemoryCache
from recalld.storage.history_store import HistoryStore
from recalld.storage.index_cache import IndexCache
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.output_dirs import Placer
from recalld.storage.state_dir import StateDir
from recalld.storage.team import Team
from recalld.summary.memory import Memory
from recalld.summary.situation import Handoff, Situation

T = TypeVar("T")


class CachedHandoff(NamedTuple):
    """A hand-off, with the stamps of the files that it was made from."""

    handoff: Handoff | None
    stamps: dict[str, list[int]]
    made: float

    def holds(self) -> bool:
        return all(stamp(path) == seen for path, seen in self.stamps.items())


class Project:
    """For one thread at a time, through `run`. Dropping it loses nothing but time."""

    def __init__(
        self, main: Checkout, state: StateDir, settings: Settings, changed_outside: Callable[[], None]
    ) -> None:
        self._changed_outside = changed_outside
        self.main, self.state, self.settings = main, state, settings
        self.config = settings.current()
        self._placer = Placer(main)
        self.store = HistoryStore(main, state, self._placer.place(self.config.output_dir))
        self.intake = Intake(self.store, self.clean)
        self._generation = 0
        self._team = Team(self.clean)
        self._repositories: dict[Checkout, git.Repository] = {}
        self._memory: MemoryCache | None = None
        self._index: IndexCache | None = None

    def run(self, action: Callable[["Project"], T]) -> T:
        """Look at what has changed outside, then act. After any error but a refusal, drop this object."""
        try:
            self.config = self.settings.current()
            place = self._placer.place(self.config.output_dir)
            with place.own.locked():
                self.store.attach(place)
                if self._generation != self.store.generation and (self._generation or self.store.differed):
                    self._changed_outside()
                self._generation = self.store.generation
                pausing.follow_marker(self.store)
                return action(self)
        except RetryLater:
            self.store.detach()
            raise

    def clean(self, text: str) -> str:
        text = forgotten.remove(text, self.store.ledger.forgotten)
        return redact(text) if self.config.redact else text

    def clean_typed(self, text: str) -> str:
        return self.clean(Private().strip(text))

    @property
    def memory_cache(self) -> MemoryCache:
        self._memory = self._memory or MemoryCache(self.store)
        return self._memory

    @property
    def index_cache(self) -> IndexCache:
        if self._index and not self._index.present:
            self._index.close()
            self._index = None
        self._index = self._index or IndexCache(self.store)
        return self._index

    def memory(self) -> Memory:
        while self.memory_cache.step():
            pass
        return self.memory_cache.memory

    def situation(self, checkout: Checkout) -> Situation:
        repository = self._repositories.setdefault(checkout, git.Repository(checkout))
        config = self.config
        return Situation(
            self.main.root.name,
            self.clean(repository.branch()) if checkout.git_dir else "",
            repository.state(self.clean) if config.include_git else None,
            self._team.mates(self.store.place, self.state.facts.author),
            config.summary_sentences,
            config.max_input_chars,
        )

    def refresh(self, checkout: Checkout, *, save: bool) -> CachedHandoff:
        """Make the hand-off, and with `save` write it. Lines added to the file are pinned either way."""
        stamps = _stamps([*git.witnesses(checkout), *map(str, self.settings.paths)])
        situation = self.situation(checkout)
        handoff = self.memory().handoff(situation)
        own = self.store.place.own
        while self.store.exists:
            try:
                file = ContextFile(own, written=self.state.facts.context_lines)
            except (OSError, DaemonError):
                if save:
                    raise
                break  # A session still gets its hand-off.
            if added := file.added():
                for line in added:
                    notes.pin(self.store, self.memory().notes(), self.clean_typed(line)[: notes.MAX_NOTE])
                handoff = self.memory().handoff(situation)
            if not (save or added):
                break
            if file.replace(handoff.markdown if handoff else "", self.clean_typed):
                self.state.facts.context_lines = file.written
                self.state.save()
                break
        files = [own.path / HISTORY, own.path / CONTEXT, self.store.place.output.path / PAUSE_MARKER]
        stamps |= _stamps(
            [*map(str, files), *self._team.paths, *([] if self.store.exists else [f"{own.path}/{LEDGER}"])]
        )
        return CachedHandoff(handoff, stamps, time.monotonic())

    def save_caches(self) -> None:
        self.store.save_catalog()
        if self._memory:
            self._memory.save()

    def drop_caches(self) -> None:
        for cache in (self._memory, self._index):
            if cache:
                cache.close()
        self._memory = self._index = None
        self._team = Team(self.clean)


def _stamps(paths: list[str]) -> dict[str, list[int]]:
    return {path: stamp(path) for path in paths}
