"""Tracks how far each followed session has been read, and feeds intake what is new."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from recall_shim.checkouts import Checkout
from recall_shim.shared import PAUSE_MARKER, Stamp, stamp
from recalld import clock
from recalld.clients.adapter import SessionRef, Unreadable
from recalld.clients.read_ahead import WORTH_A_CHILD, Reading
from recalld.clients.registry import adapter_for
from recalld.errors import DaemonError
from recalld.intake.intake import Intake
from recalld.project.config import Settings
from recalld.stamps import modified_at, size_of

LINGER = 3000  # Milliseconds for which an ended session is still followed, since its last reply may be written late.


class Followed(NamedTuple):
    """A session that a project reads as it grows."""

    ref: SessionRef
    checkout: Checkout


class _Seen(NamedTuple):
    """A session and its files as they were when it was last read to its end."""

    ref: SessionRef
    stamps: dict[str, Stamp]

    @classmethod
    def now(cls, ref: SessionRef) -> "_Seen":
        return cls(ref, {path: stamp(path) for path in adapter_for(ref.client).watch_paths(ref)})

    @property
    def size(self) -> int:
        return sum(map(size_of, self.stamps.values()))

    @property
    def missing(self) -> bool:
        """Whether the session has had a reply, yet its agent has stored nothing for it."""
        return self.ref.answered and not any(self.stamps.values())


class ReadProgress(NamedTuple):
    """An immutable copy of how far each session has been read. Its methods look at files, so call them in a thread."""

    read: Mapping[str, _Seen] = {}  # By session.
    errors: tuple[str, ...] = ()
    skipped: Mapping[str, int] = {}

    def waiting(self, sessions: Sequence[Followed]) -> list[Followed]:
        """Return the sessions with something unread, oldest first, so that a fork comes after its parent."""
        return sorted((item for item in sessions if self._unread(item.ref)), key=lambda item: item.ref.since)

    def pending(self, sessions: Sequence[Followed]) -> int:
        """Return the number of unread bytes, at least 1 for a file that has changed."""
        pairs = ((_Seen.now(ref), self.read.get(ref.session)) for ref, _ in self.waiting(sessions))
        return sum(max(now.size - (then.size if then else 0), 1) for now, then in pairs if now.size)

    def _unread(self, ref: SessionRef) -> bool:
        now = _Seen.now(ref)
        return now != self.read.get(ref.session) and bool(any(now.stamps.values()) or ref.answered or ref.pauses)


class Backlog:
    """Finds the followed sessions that have grown, and passes them to intake a batch at a time.

    It belongs to a Project, and keeps its state while that is closed.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._read: dict[str, _Seen] = {}
        self._errors: dict[str, str] = {}
        # How many records of the finished sessions could not be used, by reason.
        self.skipped: Counter[str] = Counter()

    def progress(self, intake: Intake | None = None) -> ReadProgress:
        missing = Counter(missing=sum(seen.missing for seen in self._read.values()))
        skipped = self.skipped + missing + (intake.skipped if intake else Counter())
        return ReadProgress(dict(self._read), tuple(self._errors.values()), skipped)

    def stamps(self) -> dict[str, Stamp]:
        """Return the stamps of the sessions' files as they were read."""
        return {path: file for seen in self._read.values() for path, file in seen.stamps.items()}

    def reset(self) -> None:
        """Look at every session again. Call it when the ledger was replaced, since it may now lack their turns."""
        self._read.clear()

    def step(self, intake: Intake, sessions: Sequence[Followed]) -> tuple[list[SessionRef], bool]:
        """Take one batch. Returns the sessions that gained events, and whether more is waiting.

        Raises DaemonError while capture must wait for a faulty config.
        """
        grown = []
        for item in self.progress().waiting(sessions):
            ref, seen, before = item.ref, _Seen.now(item.ref), intake.events
            try:
                more = intake.step(ref, item.checkout.top, capture=captures(item, self._settings))
            except Unreadable as error:
                self._errors[ref.session] = str(error)
                continue
            if intake.events > before:
                grown.append(ref)
            if more:
                return grown, True
            self._errors.pop(ref.session, None)
            self._read[ref.session] = seen
        return grown, False

    def plan_read_ahead(self, intake: Intake, sessions: Sequence[Followed]) -> list[Reading]:
        """Return the arguments for `read_ahead`, or none if too little is waiting to be worth a child process."""
        waiting = self.progress().waiting(sessions)
        if sum(intake.size_if_unread(ref) for ref, _ in waiting) < WORTH_A_CHILD:
            return []
        return [intake.plan(item.ref, item.checkout.top) for item in waiting if captures(item, self._settings)]

    def release_finished(self, intake: Intake, sessions: Sequence[Followed]) -> list[SessionRef]:
        """Release and return the sessions that have ended or been silent for a day, once they are read to their end."""
        finished, now, unread = [], clock.now(), self.progress().waiting(sessions)
        for item in sessions:
            ref, seen = item.ref, _Seen.now(item.ref)
            last_change = max([ref.since, *map(modified_at, seen.stamps.values())])
            silent, ended = now - last_change > clock.DAY, ref.ended and now - ref.ended >= LINGER
            given_up = silent and ref.session in self._errors
            if given_up or ((silent or ended) and item not in unread):
                self.skipped += intake.release(ref) + Counter(["missing"] if seen.missing else [])
                self._read.pop(ref.session, None)
                self._errors.pop(ref.session, None)
                finished.append(ref)
        return finished


def captures(session: Followed, settings: Settings) -> bool:
    """Whether a session's new turns may be stored. Raises DaemonError while capture must wait for a faulty config.

    It checks the pause marker of a worktree only, since intake checks that of the main checkout.
    """
    ref, checkout = session
    config, _, hold = settings.load_for(checkout.top, ref.directory)
    if hold:
        raise DaemonError(hold, "paused")
    paused = checkout.top != checkout.root and stamp(checkout.top / config.output_dir / PAUSE_MARKER)
    excluded = config.excludes(checkout.root) or config.excludes(Path(ref.directory))
    return config.capture_history and not (paused or excluded)
