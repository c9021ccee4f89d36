"""Orders the sessions' digests by time, and chooses the lead: the session that a hand-off is about."""

import math
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile

from recalld.clock import DAY, HOUR
from recalld.handoff import rules
from recalld.handoff.digest import Digest
from recalld.handoff.memos import Memos
from recalld.handoff.surroundings import MAIN_BRANCHES

_CLOCK_ERROR = 6 * HOUR
_REORDERED = 16  # The newest sessions, among which one with a false date is put in its place.


class Timeline:
    """The digests, ordered by their last event. `arrival` gives a number that grows as sessions are taken in."""

    def __init__(self, digests: Iterable[Digest], arrival: Callable[[str], int]) -> None:
        self._arrival = arrival
        self._digests = {digest.session: digest for digest in digests}
        self._order = sorted(self._digests.values(), key=_position)
        self._rules: list[rules.Rule] | None = None
        self._memos: Memos | None = None

    def __len__(self) -> int:
        return len(self._order)

    def get(self, session: str) -> Digest | None:
        return self._digests.get(session)

    def put(self, session: str, digest: Digest | None) -> None:
        """Add or replace the session's digest, or with None remove it."""
        if old := self._digests.pop(session, None):
            del self._order[bisect_left(self._order, _position(old), key=_position)]
        if digest:
            self._digests[session] = digest
            insort(self._order, digest, key=_position)
        if (old.rules if old else ()) != (digest.rules if digest else ()) or self._has_false_dates():
            self._rules = None
        if (old.memos if old else ()) != (digest.memos if digest else ()):
            self._memos = None

    def memos(self) -> Memos:
        """Return the memos of all sessions that still hold."""
        if self._memos is None:
            written = (memo for digest in self._order for memo in digest.memos)
            self._memos = Memos(sorted(written, key=lambda memo: memo.at))
        return self._memos

    def _has_false_dates(self) -> bool:
        return any(digest.redated for digest in self._order[-_REORDERED - 1 :])

    def rules(self) -> list[rules.Rule]:
        """The standing instructions of all sessions, oldest first."""
        if self._rules is None:
            given, limit = [], math.inf
            for digest in self.newest():
                given += [
                    (min(rule.at, limit) if digest.redated else rule.at, rule.text, rule) for rule in digest.rules
                ]
                limit = min(limit, digest.start - 1)
            self._rules = rules.standing(rule for *_, rule in sorted(given, key=lambda entry: entry[:2]))
        return self._rules

    def newest(self) -> Iterator[Digest]:
        """Sessions from the newest back. One whose date lay in the future comes after that day's later arrivals."""
        sessions = reversed(self._order)
        head = list(islice(sessions, _REORDERED))
        for digest in [digest for digest in head if digest.redated]:
            arrived = self._arrival(digest.session)
            later = [other for other in head if self._arrival(other.session) > arrived and other.end > digest.end - DAY]
            if later and head.index(later[-1]) > head.index(digest):
                head.remove(digest)
                head.insert(head.index(later[-1]) + 1, digest)
        yield from head
        yield from sessions

    def lead(self, branch: str, after: int, last_heard: str) -> Digest | None:
        """Choose the lead: the latest real work, on `branch` if that is a side branch with any; else the latest
        session.

        Sessions that ended by the time `after` do not count. Clocks differ, as between a container and its host, so the
        session `last_heard` of is the latest if it also reached the history last, and its time is not far behind.
        """
        choices: list[Callable[[Digest], bool]] = [
            lambda digest: digest.is_work,
            lambda digest: not digest.headless,
            lambda digest: True,
        ]
        if branch not in MAIN_BRANCHES:
            choices.insert(0, lambda digest: digest.is_work and digest.branch == branch)
        for fits in choices:
            if found := next(filter(fits, takewhile(lambda digest: digest.end > after, self.newest())), None):
                heard = self._digests.get(last_heard)
                is_later = heard and fits(heard) and heard.end > max(found.end - _CLOCK_ERROR, after)
                return heard if is_later and self._arrival(last_heard) > self._arrival(found.session) else found
        return None

    def latest_on(self, branch: str) -> Digest | None:
        """The branch's latest real work; failing that, its latest session."""
        sessions = [digest for digest in self.newest() if digest.branch == branch]
        return max(sessions, key=lambda digest: digest.is_work, default=None)


def _position(digest: Digest) -> tuple[int, int, str]:
    """Return the sort key. Of two sessions that ended together, the later to start is the newer."""
    return digest.end, digest.start, digest.session
