"""The transcripts that a project is following, and how far each has been read."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from recall_shim.offline import PAUSE_MARKER, stamp
from recalld import clock
from recalld.intake.jsonl_reader import SessionRef, Unreadable
from recalld.project.locate import Checkout, excluded
from recalld.project.project import Project

LINGER = 3000  # Milliseconds that an ended session is still followed: its last reply can be late.


class Followed(NamedTuple):
    source: SessionRef
    checkout: Checkout


class Backlog:
    """The event loop changes `followed`, and threads read copies of it. `step` and `finished` are the worker's."""

    def __init__(self) -> None:
        self.followed: dict[str, Followed] = {}
        self.errors: dict[str, str] = {}
        self.skipped: Counter[str] = Counter()  # In transcripts that are no longer followed.
        self.read: dict[str, tuple[SessionRef, list[int]]] = {}  # With the file's stamp at the time.

    def waiting(self) -> list[Followed]:
        """Oldest first, so that a fork comes after its parent."""
        every = sorted(self.followed.copy().values(), key=lambda item: item.source.since)
        return [item for item in every if self._waits(item.source)]

    def pending(self) -> int:
        """Bytes, at least 1 for a file that has changed."""
        sizes = ((stamp(path), self.read.get(path)) for path in (item.source.path for item in self.waiting()))
        return sum(max(now[1] - (then[1][1] if then and then[1] else 0), 1) for now, then in sizes if now)

    def stamps(self) -> dict[str, list[int]]:
        return {path: seen for path, (_, seen) in self.read.items()}

    def step(self, project: Project) -> bool:
        """Take one batch, and say whether more is waiting."""
        for source, checkout in self.waiting():
            project.settings.check_usable()
            seen, config = stamp(source.path), project.config
            wanted = not any(excluded(path, config.exclude) for path in (checkout.root, Path(source.directory)))
            marked = checkout.top != checkout.root and stamp(f"{checkout.top}/{config.output_dir}/{PAUSE_MARKER}")
            try:
                if project.intake.step(source, checkout.top, capture=config.capture_history and wanted and not marked):
                    return True
            except Unreadable as error:
                self.errors[source.path] = str(error)
            else:
                self.errors.pop(source.path, None)
                self.read[source.path] = source, seen
        return False

    def finished(self, project: Project) -> list[SessionRef]:
        """Sessions that have ended, or been silent for a day, and are read to their end or beyond reach."""
        sources, now = [], clock.now()
        for source, _ in self.followed.copy().values():
            seen = stamp(source.path)
            silent = now - max(source.since, seen[2] // 1_000_000 if seen else 0)
            over = (source.ended and now - source.ended >= LINGER) or silent > clock.DAY
            if over and (not self._waits(source) or (source.path in self.errors and silent > clock.DAY)):
                self.skipped += project.intake.release(source) + self._missing(source)
                self.read.pop(source.path, None)
                self.errors.pop(source.path, None)
                sources.append(source)
        return sources

    def all_skipped(self, project: Project | None) -> dict[str, int]:
        counts = [project.intake.skipped] if project else []
        counts += [self._missing(source) for source, _ in self.read.values()]
        return dict(sum(counts, self.skipped))

    def _waits(self, source: SessionRef) -> bool:
        seen, then = stamp(source.path), self.read.get(source.path)
        return then != (source, seen) and bool(seen or source.answered or source.pauses)

    def _missing(self, source: SessionRef) -> Counter[str]:
        return Counter({"missing": 1} if source.answered and not stamp(source.path) else {})
