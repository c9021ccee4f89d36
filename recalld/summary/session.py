"""Follows one session, event by event, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice

from recalld.events import Event
from recalld.summary.book import Book, amended
from recalld.summary.commands import Command, Commands, is_attempt
from recalld.summary.cues import cues
from recalld.summary.digest import Dated, Digest
from recalld.summary.goal import Goal, next_goal
from recalld.summary.habits import Ask, asks
from recalld.summary.request import Request, read_request
from recalld.summary.statements import statements
from recalld.summary.text import clip
from recalld.summary.turn import Turn, is_clients_own
from recalld.text.sentences import sentences

TURNS_KEPT = 36
_REWINDABLE = 200  # Turns.
_TOPIC_TURNS = 5  # How far back the words and files of the work at hand are taken from.
_EXPLAINED = 150  # Characters of a reply that would have mentioned a failure that matters.
_TRUNKS = ("main", "master", "trunk", "develop")


class Session:
    """The result depends on the events alone, never on how they were divided among calls."""

    def __init__(self, session: str, events: Sequence[Event]) -> None:
        self.id = session
        self.turns: deque[Turn] = deque(maxlen=TURNS_KEPT)
        self._parents: deque[str] = deque(maxlen=_REWINDABLE)
        self._start = self._end = self._requests = self._edits = self._actions = self._said = 0
        self._headless = False
        self._branch = ""
        self._branches: dict[str, None] = {}
        self._goal = self._main_goal = Goal()
        self._book: Book = ()
        self._asks: deque[Ask] = deque(maxlen=10)
        self._finished: deque[Dated] = deque(maxlen=12)
        self._commits: deque[int] = deque(maxlen=8)
        self._tasks: dict[str, Dated] = {}
        self._commands = Commands()
        self._edited: dict[str, None] = {}
        self._read: dict[str, None] = {}
        for event in self._current(events):
            self._add(event)

    def extended(self, events: Sequence[Event]) -> bool:
        """Takes in more events, unless one rewinds a turn: then the session must be built again from all of them."""
        parents = [event.ref for event in events if event.opens_turn]
        named = list(filter(None, parents))
        if len(set(named)) < len(named) or not set(named).isdisjoint(self._parents):
            return False
        self._parents.extend(parents)
        for event in events:
            self._add(event)
        return True

    def digest(self) -> Digest:
        goal, main_goal = self._goals()
        effort = 2 * self._requests + 2 * self._edits + self._actions + self._said // 400
        one_shot = self._headless and self._requests <= 1
        left_traces = self._edits or self._tasks or self._commands.failing
        return Digest(
            self.id,
            self._start,
            self._end,
            (*(branch for branch in self._branches if branch != self._branch), self._branch),
            effort,
            trivial=one_shot or not (left_traces or effort >= 6 or (goal.firm and self._requests > 1)),
            goal=goal,
            main_goal=main_goal,
            statements=self._book,
            asks=tuple(self._asks),
            tasks=tuple(self._tasks.values()),
            finished=(*self._finished, *self._reported()),
            commits=tuple(self._commits),
            failing=tuple(self._failing()),
            working=tuple(self._commands.working.values()),
            edited=tuple(islice(reversed(self._edited), 24)),
            read=tuple(islice((path for path in reversed(self._read) if path not in self._edited), 10)),
        )

    def _current(self, events: Iterable[Event]) -> list[Event]:
        """Without the turns that the user rewound: those from one whose parent a later turn took."""
        kept: list[Event] = []
        openings: deque[int] = deque(maxlen=_REWINDABLE)
        for event in events:
            if event.opens_turn:
                if event.ref and event.ref in self._parents:
                    while self._parents.pop() != event.ref:
                        openings.pop()
                    del kept[openings.pop() :]
                self._parents.append(event.ref)
                openings.append(len(kept))
            kept.append(event)
        return kept

    def _add(self, event: Event) -> None:
        if event.at > self._end:
            self._end = event.at
        if event.at < self._start or not self._start:
            self._start = event.at
        self._branch = event.branch or self._branch
        if event.kind == "edit" or self._branch in _TRUNKS:
            _refresh(self._branches, self._branch, limit=8)
        if event.opens_turn:
            self._open(event)
            return
        if not self.turns:
            self.turns.append(Turn(None, event.at))
        turn = self.turns[-1]
        match event.kind:
            case "aside" | "answer":
                self._hear(read_request(event.text), event, turn)
            case "reply" | "plan":
                self._said += len(event.text)
            case "task":
                self._task(event)
            case "commit":
                self._commits.append(event.at)
                self._finished.append(Dated(event.at, clip(event.text, 100)))
            case "run":
                self._commands.add(event, turn.start)
            case "edit" if not is_clients_own(event.text):
                self._edits += 1
                _refresh(self._edited, event.text[:300], limit=200)
            case "read" if not is_clients_own(event.text):
                _refresh(self._read, event.text[:300], limit=40)
        self._actions += event.kind in ("read", "run", "edit")
        turn.add(event)

    def _open(self, event: Event) -> None:
        previous = self.turns[-1] if self.turns else None
        self._goal, self._main_goal = self._goals()
        self._finished.extend(self._reported())
        self._commands.failing = self._failing()
        self._requests += 1
        self._headless = event.headless
        self._said += len(event.text) if event.kind == "plan" else 0
        self.turns.append(Turn(event, event.at))
        if event.kind == "prompt":
            self._hear(self.turns[-1].request, event, previous)

    def _hear(self, request: Request, event: Event, previous: Turn | None) -> None:
        if "green" in request.cues and not request.cues & {"trouble", "question", "wish", "request"}:
            self._commands.failing = [failure for failure in self._commands.failing if not failure.is_check]
        if event.headless:
            return  # A script or another agent wrote it.
        self._book = amended(self._book, statements(request, event, previous))
        if event.kind != "answer":
            self._asks.extend([ask for ask in asks(request, follows_up=bool(previous)) if ask not in self._asks])

    def _task(self, event: Event) -> None:
        task = Dated(event.at, clip(event.text, 160))
        if event.status in ("completed", "deleted"):
            self._tasks.pop(event.ref, None)
            self._finished.append(task)
        elif event.ref in self._tasks or len(self._tasks) < 50:
            self._tasks[event.ref] = task

    def _goals(self) -> tuple[Goal, Goal]:
        """The latest and the main one, counting the turn in progress."""
        if not self.turns:
            return self._goal, self._main_goal
        *before, turn = (self.turns[index] for index in range(-min(_TOPIC_TURNS, len(self.turns)), 0))
        goal, main = next_goal(self._goal, turn, before), self._main_goal
        return goal, goal if goal.at == main.at or not main.firm or 3 * main.effort < min(goal.effort, 36) else main

    def _reported(self) -> list[Dated]:
        """The opening of the last reply, if it says that something was done."""
        opening = " ".join(sentences(self.turns[-1].closing_words[:300])[:2]) if self.turns else ""
        found = cues(opening)
        done = "done" in found and not found & {"step", "later", "announce", "question"}
        return [Dated(self.turns[-1].end, clip(opening, 120))] if done else []

    def _failing(self) -> list[Command]:
        """The model may know better than the exit status: a subagent ran the checks, or the error was the answer."""
        failing = self._commands.failing
        if not failing or not (words := self.turns[-1].closing_words[:3000]):
            return failing
        checks = any(failure.is_check for failure in failing)
        first = cues("".join(sentences(words[:400])[:1])) if checks else frozenset()
        if "green" in first or (checks and "green" in cues(words[-200:])):
            whole = cues(words)
            if "lingering" not in whole and "trouble" not in (first if "green" in first else whole):
                failing = [failure for failure in failing if not failure.is_check]
        turn = self.turns[-1]
        if turn.edited:  # Conflicts are resolved by editing, and no command says so.
            failing = [old for old in failing if not (old.error.startswith("CONFLICT") and old.at < turn.edited_at)]
        committed = turn.commits[-1].at if turn.commits else 0
        attempts = [old for old in failing if is_attempt(old, turn.start) or turn.start <= old.at < committed]
        if attempts and (committed or len(words) > _EXPLAINED) and "trouble" not in cues(words):
            failing = [failure for failure in failing if failure not in attempts]
        return failing


def _refresh(recent: dict[str, None], key: str, limit: int) -> None:
    """Moves the key to the end, and forgets the one longest untouched when there are too many."""
    recent.pop(key, None)
    recent[key] = None
    if len(recent) > limit:
        del recent[next(iter(recent))]
