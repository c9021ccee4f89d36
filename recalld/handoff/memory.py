"""Keeps summaries of one project's sessions, and makes hand-offs from them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import islice, takewhile

from recalld.events import NOTES, Event
from recalld.handoff import habits, page
from recalld.handoff.corrections import BY_MODEL, FRESH, PINNED, Corrections
from recalld.handoff.digest import Digest, digest_of
from recalld.handoff.situation import Handoff, Situation
from recalld.handoff.timeline import Timeline
from recalld.handoff.turns import Turn, extended
from recalld.handoff.vocabulary import Vocabulary
from recalld.handoff.window import Window
from recalld.handoff.work import Work

DIGEST_VERSION = 17  # Raise it with any change to what a digest holds, cue phrases included.
SESSIONS_READ = 12  # The most that the excerpt draws on.

_SESSIONS_DIGESTED = 24  # On each side of the lead, for files and lines about other sessions.
_PARALLEL = 2
_TURNS_READ = 50
_PASSAGES_READ = 500
_WARM_SESSIONS = SESSIONS_READ + 4


class Memory:
    """Makes a project's hand-offs from a digest of every session and the turns of the latest few.

    `load` gives all of a session's events, and `arrival` its place in the history. `digests` may come from a cache.

    A hand-off depends only on the events and the situation, not on the order or the pieces in which they came.
    """

    def __init__(
        self, load: Callable[[str], Sequence[Event]], arrival: Callable[[str], int], digests: Iterable[Digest] = ()
    ) -> None:
        self._load = load
        self._timeline = Timeline(digests, arrival)
        self._vocabulary = Vocabulary()
        self._recurring = lru_cache(maxsize=1)(habits.recurring)
        self._warm: dict[str, list[Turn]] = {}
        self._corrections: Corrections | None = None
        self._latest: tuple[Situation, Handoff | None] | None = None

    def extend(self, session: str, events: Sequence[Event]) -> None:
        """Take in events that were just appended to a session, which may be new. `load` already includes them."""
        self._latest = None
        if session == NOTES:
            self._corrections = None
        elif events:
            if session in self._warm:
                turns = self._warm[session] = extended(self._warm[session], events)
            else:
                turns = extended([], self._load(session) if self._timeline.get(session) else events)
            self._timeline.put(session, digest_of(session, turns))
            if any(other.session == session for other in islice(self._timeline.newest(), SESSIONS_READ)):
                self._keep_warm(session, turns)

    def drop(self, session: str) -> None:
        """Remove everything derived from the session."""
        self._latest = self._corrections = None
        self._vocabulary = Vocabulary()
        self._recurring.cache_clear()
        self._warm.pop(session, None)
        self._timeline.put(session, None)

    def digest(self, session: str) -> Digest | None:
        """Return the session's digest. If that is cached, the session is loaded only while it is among the latest."""
        return self._timeline.get(session)

    def corrections(self) -> Corrections:
        """The user's notes and corrections."""
        if self._corrections is None:
            self._corrections = Corrections(self._load(NOTES))
        return self._corrections

    def notes(self) -> list[Event]:
        """The pinned notes, oldest first."""
        return self.corrections().all(PINNED, BY_MODEL)

    def handoff(self, situation: Situation) -> Handoff | None:
        """The page for a new session. None when there is nothing to say."""
        if self._latest is None or self._latest[0] != situation:
            self._latest = situation, page.full(self.work(situation))
        return self._latest[1]

    def after_compaction(self, session: str, situation: Situation) -> Handoff | None:
        """Return the page for a session that was just compacted: instructions, open tasks and failing checks."""
        return page.after_compaction(self._work(self._timeline.get(session), situation))

    def since(self, session: str, situation: Situation) -> Handoff | None:
        """Return the page for a resumed session: what happened elsewhere after its last event."""
        if not (resumed := self._timeline.get(session)):
            return None
        later = islice(takewhile(lambda other: other.end > resumed.end, self._timeline.newest()), _SESSIONS_DIGESTED)
        lead = max(later, key=lambda other: other.is_work, default=None)
        work = self._work(lead, situation, after=resumed.end)
        work.rules = [rule for rule in work.rules if rule.at > resumed.end]
        work.notes = [note for note in work.notes if note.at > resumed.end]
        return page.meanwhile(work)

    def work(self, situation: Situation) -> Work:
        """Gather the inputs of the page for a new session."""
        fresh = self.corrections().get(FRESH)
        after = fresh.at if fresh and not (situation.lead_session or situation.lead_branch) else -1
        return self._work(self._lead(situation, after), situation, after)

    def _lead(self, situation: Situation, after: int) -> Digest | None:
        if situation.lead_session:
            return self._timeline.get(situation.lead_session)
        if situation.lead_branch:
            return self._timeline.latest_on(situation.lead_branch)
        return self._timeline.lead(situation.branch, after, situation.last_heard)

    def _work(self, lead: Digest | None, situation: Situation, after: int = -1) -> Work:
        work = Work(
            situation, len(self._timeline), self._timeline.rules(), self.notes(), self.corrections(), after, lead
        )
        if lead:
            sessions = takewhile(lambda other: other.end > after, self._timeline.newest())
            work.newer = list(takewhile(lambda other: other is not lead, sessions))[:_SESSIONS_DIGESTED]
            work.older = list(islice(sessions, _SESSIONS_DIGESTED))
            work.turns = [turn for turn in self._turns(lead.session) if turn.end > after]
            work.habits = self._recurring(tuple(other.short_orders for other in work.older))
            work.window = self._window([lead, *(other for other in work.older if other.is_work)], work)
        return work

    def _window(self, sessions: list[Digest], work: Work) -> Window | None:
        """The latest turns of these sessions, which are newest first, up to the limits on what is ranked."""
        turns = (
            (turn, back)
            for back, session in enumerate(sessions[:SESSIONS_READ])
            for turn in reversed(self._turns(session.session))
            if turn.end > work.after and turn.passages.items
        )
        kept: list[tuple[Turn, int]] = []
        passages = characters = 0
        for turn, back in islice(turns, _TURNS_READ):
            passages += len(turn.passages.items)
            characters += sum(len(passage.text) for passage in turn.passages.items)
            if kept and (passages > _PASSAGES_READ or characters > work.situation.max_input_chars):
                break
            kept.append((turn, back))
        kept.reverse()
        parallel = [back for back, other in enumerate(sessions) if back and work.is_parallel(other)][:_PARALLEL]
        if not kept:
            return None
        return Window([turn for turn, _ in kept], [back for _, back in kept], parallel, self._vocabulary)

    def _turns(self, session: str) -> list[Turn]:
        return self._keep_warm(session, self._warm.get(session) or extended([], self._load(session)))

    def _keep_warm(self, session: str, turns: list[Turn]) -> list[Turn]:
        self._warm.pop(session, None)
        self._warm[session] = turns
        if len(self._warm) > _WARM_SESSIONS:
            del self._warm[next(iter(self._warm))]
        return turns
