"""Keeps summaries of one project's sessions, and makes hand-offs from them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, takewhile

from recalld.clock import DAY
from recalld.events import NOTES, Event
from recalld.handoff import page
from recalld.handoff.corrections import BY_MODEL, FRESH, PINNED, Corrections
from recalld.handoff.digest import Digest, digest_of
from recalld.handoff.layout import Handoff, Item
from recalld.handoff.steps import Step, left_open
from recalld.handoff.surroundings import MAIN_BRANCHES, Surroundings
from recalld.handoff.timeline import Timeline
from recalld.handoff.turns import StudiedTurn
from recalld.handoff.vocabulary import Vocabulary
from recalld.handoff.window import Window
from recalld.handoff.work import Work
from recalld.history.turns import turns_after_append

DIGEST_VERSION = 25  # Raise it with any change to what a digest holds, cue phrases included.
SESSIONS_READ = 12  # The most that the excerpt draws on.

_SESSIONS_DIGESTED = 24  # On each side of the lead, for files and lines about other sessions.
_OPEN_DAYS, _OPEN_SESSIONS = 30, 200  # Open work counts for so long, back from the latest session.
_SESSIONS_WITH_MEMOS = 2  # Memos tell of the earlier ones better than quotations do.
_PARALLEL = 2
_TURNS_READ = 50
_PASSAGES_READ = 500
_WARM_SESSIONS = SESSIONS_READ + 4


class Memory:
    """Makes a project's hand-offs from a digest of every session and the turns of the latest few.

    `load` gives all of a session's events, and `arrival` its place in the history. `digests` may come from a cache.

    A hand-off depends only on the events and the surroundings, not on the order or the pieces in which they came.
    """

    def __init__(
        self, load: Callable[[str], Sequence[Event]], arrival: Callable[[str], int], digests: Iterable[Digest] = ()
    ) -> None:
        self._load = load
        self._timeline = Timeline(digests, arrival)
        self._vocabulary = Vocabulary()
        self._steps: dict[str, list[Step]] = {}  # By session.
        self._warm: dict[str, list[StudiedTurn]] = {}
        self._corrections: Corrections | None = None
        self._latest: tuple[Surroundings, Handoff | None] | None = None

    def extend(self, session: str, events: Sequence[Event]) -> None:
        """Take in events that were just appended to a session, which may be new. `load` already includes them."""
        self._latest = None
        if session == NOTES:
            self._corrections = None
        elif events:
            self._steps.pop(session, None)
            if session in self._warm:
                turns = self._warm[session] = turns_after_append(self._warm[session], events, StudiedTurn)
            else:
                turns = _studied(self._load(session) if self._timeline.get(session) else events)
            self._timeline.put(session, digest_of(session, turns))
            if any(other.session == session for other in islice(self._timeline.newest(), SESSIONS_READ)):
                self._keep_warm(session, turns)

    def drop(self, session: str) -> None:
        """Remove everything derived from the session."""
        self._latest = self._corrections = None
        self._vocabulary = Vocabulary()
        self._steps.pop(session, None)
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

    def handoff(self, surroundings: Surroundings) -> Handoff | None:
        """The page for a new session. None when there is nothing to say."""
        return self._handoff(surroundings, None)

    def _handoff(self, surroundings: Surroundings, work: Work | None) -> Handoff | None:
        """Return the latest page if it is still current. Otherwise make one, from `work` if the caller has that."""
        if self._latest is None or self._latest[0] != surroundings:
            self._latest = surroundings, page.full(work or self.work(surroundings))
        return self._latest[1]

    def open_work(self, surroundings: Surroundings) -> list[Item]:
        """Return all open items, on every branch. Those that the page shows have the same ids here."""
        work = self.work(surroundings)
        items = page.all_open_work(work, self._handoff(surroundings, work))
        return [item for item in items if not page.is_dismissed(work, item)]

    def dismissed(self, surroundings: Surroundings) -> list[Item]:
        """Return the items that would be on the page or open, had the user not dismissed them."""
        work = self.work(surroundings)
        handoff = self._handoff(surroundings, work)
        items = [*(handoff.dismissed if handoff else ()), *page.all_open_work(work, handoff)]
        return [item for item in items if page.is_dismissed(work, item)]

    def side_branches(self) -> list[str]:
        """Return the side branches of the recent sessions, the latest first. Git can tell whether they are merged."""
        branches = dict.fromkeys(session.branch for session in self._recent(-1))
        return [branch for branch in branches if branch not in MAIN_BRANCHES]

    def model_wrote_handoff_at(self) -> int:
        """Return when a model wrote to context.md, if that was in the last turn of a recent session; else 0."""
        return max((other.wrote_handoff_at for other in islice(self._timeline.newest(), SESSIONS_READ)), default=0)

    def after_compaction(self, session: str, surroundings: Surroundings) -> Handoff | None:
        """Return the page for a session that was just compacted: instructions, open tasks and failing checks."""
        return page.after_compaction(self._work(self._timeline.get(session), surroundings))

    def instructions(self) -> Handoff | None:
        """Return a page with only the standing instructions, for a subagent."""
        return page.instructions(self._work(None, Surroundings("")))

    def since(self, session: str, surroundings: Surroundings) -> Handoff | None:
        """Return the page for a resumed session: what happened elsewhere after its last event."""
        if not (resumed := self._timeline.get(session)):
            return None
        later = islice(takewhile(lambda other: other.end > resumed.end, self._timeline.newest()), _SESSIONS_DIGESTED)
        lead = max(later, key=lambda other: other.is_work, default=None)
        work = self._work(lead, surroundings, after=resumed.end)
        work.rules = [rule for rule in work.rules if rule.at > resumed.end]
        work.notes = [note for note in work.notes if note.at > resumed.end]
        return page.meanwhile(work)

    def work(self, surroundings: Surroundings) -> Work:
        """Gather the inputs of the page for a new session."""
        fresh = self.corrections().get(FRESH)
        after = fresh.at if fresh and not (surroundings.lead_session or surroundings.lead_branch) else -1
        return self._work(self._lead(surroundings, after), surroundings, after)

    def _lead(self, surroundings: Surroundings, after: int) -> Digest | None:
        if surroundings.lead_session:
            return self._timeline.get(surroundings.lead_session)
        if surroundings.lead_branch:
            return self._timeline.latest_on(surroundings.lead_branch)
        return self._timeline.lead(surroundings.branch, after, surroundings.last_heard)

    def _work(self, lead: Digest | None, surroundings: Surroundings, after: int = -1) -> Work:
        timeline = self._timeline
        work = Work(
            surroundings,
            len(timeline),
            timeline.rules(),
            self.notes(),
            self.corrections(),
            timeline.memos(),
            self._steps_of,
            after,
            lead,
        )
        if lead:
            sessions = takewhile(lambda other: other.end > after, self._timeline.newest())
            work.newer = list(takewhile(lambda other: other is not lead, sessions))[:_SESSIONS_DIGESTED]
            work.older = list(islice(sessions, _SESSIONS_DIGESTED))
            work.turns = [turn for turn in self._turns(lead.session) if turn.end > after and not turn.is_wrap]
            work.recent = self._recent(after)
            if all(other is not lead for other in work.recent):
                work.recent.append(lead)
            quoted = [lead, *(other for other in work.older if other.is_work)]
            work.window = self._window(quoted[: _SESSIONS_WITH_MEMOS if lead.memos else SESSIONS_READ], work)
        return work

    def _recent(self, after: int) -> list[Digest]:
        sessions = list(islice(self._timeline.newest(), _OPEN_SESSIONS))
        earliest = max(after, sessions[0].end - _OPEN_DAYS * DAY) if sessions else 0
        return [session for session in sessions if session.end > earliest]

    def _steps_of(self, digest: Digest) -> list[Step]:
        session = digest.session
        if session not in self._steps:
            if len(self._steps) > 2 * _OPEN_SESSIONS:
                self._steps.clear()
            self._steps[session] = left_open(self._warm.get(session) or _studied(self._load(session)))
        return self._steps[session]

    def _window(self, sessions: list[Digest], work: Work) -> Window | None:
        """The latest turns of these sessions, which are newest first, up to the limits on what is ranked."""
        turns = (
            (turn, back)
            for back, session in enumerate(sessions)
            for turn in reversed(self._turns(session.session))
            if turn.end > work.after and not turn.is_wrap and turn.passages.items
        )
        kept: list[tuple[StudiedTurn, int]] = []
        passages = characters = 0
        for turn, back in islice(turns, _TURNS_READ):
            passages += len(turn.passages.items)
            characters += sum(len(passage.text) for passage in turn.passages.items)
            if kept and (passages > _PASSAGES_READ or characters > work.surroundings.max_input_chars):
                break
            kept.append((turn, back))
        kept.reverse()
        parallel = [back for back, other in enumerate(sessions) if back and work.is_parallel(other)][:_PARALLEL]
        if not kept:
            return None
        return Window([turn for turn, _ in kept], [back for _, back in kept], parallel, self._vocabulary)

    def _turns(self, session: str) -> list[StudiedTurn]:
        return self._keep_warm(session, self._warm.get(session) or _studied(self._load(session)))

    def _keep_warm(self, session: str, turns: list[StudiedTurn]) -> list[StudiedTurn]:
        self._warm.pop(session, None)
        self._warm[session] = turns
        if len(self._warm) > _WARM_SESSIONS:
            del self._warm[next(iter(self._warm))]
        return turns


def _studied(events: Iterable[Event]) -> list[StudiedTurn]:
    return turns_after_append([], events, StudiedTurn)
