"""Follows one session, event by event, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TypeVar

from recalld.capture.events import Event
from recalld.history.sentences import sentences
from recalld.summary.commands import Commands
from recalld.summary.cues import cues
from recalld.summary.digest import Dated, Digest
from recalld.summary.goal import Goal, next_goal
from recalld.summary.request import Request, read_request
from recalld.summary.rules import Book, amended, statements
from recalld.summary.terms import heft
from recalld.summary.text import clip
from recalld.summary.turn import Turn, is_clients_own

TURNS_KEPT = 40
_REWINDABLE = 200  # Turns.
_TRUNKS = ("main", "master", "trunk", "develop")

_Value = TypeVar("_Value")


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
        self._goal = self._first_goal = Goal()
        self._book: Book = ()
        self._asks: deque[Dated] = deque(maxlen=10)
        self._finished: deque[Dated] = deque(maxlen=12)
        self._tasks: dict[str, Dated] = {}
        self._commands = Commands()
        self._edited: dict[str, int] = {}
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
        goal = self._goal_now()
        effort = 2 * self._requests + 2 * self._edits + self._actions + self._said // 400
        one_shot = self._headless and self._requests <= 1
        return Digest(
            self.id,
            self._start,
            self._end,
            (*(branch for branch in self._branches if branch != self._branch), self._branch),
            effort,
            trivial=one_shot or (not self._edits and not self._tasks and not self._commands.failing and effort < 6),
            goal=goal,
            first_goal=self._first_goal or goal,
            statements=self._book,
            asks=tuple(self._asks),
            tasks=tuple(self._tasks.values()),
            finished=(*self._finished, *self._reported()),
            failing=() if self._reported_green() else tuple(self._commands.failing),
            working=tuple(self._commands.working.values()),
            edited=tuple(islice(reversed(self._edited.items()), 24)),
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
        self._start, self._end = min(self._start or event.at, event.at), max(self._end, event.at)
        self._branch = event.branch or self._branch
        if event.kind == "edit" or self._branch in _TRUNKS:
            _refresh(self._branches, self._branch, None, limit=8)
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
                self._finished.append(Dated(event.at, clip(event.text, 100)))
            case "run":
                self._commands.add(event)
            case "edit" if not is_clients_own(event.text):
                self._edits += 1
                _refresh(self._edited, event.text[:300], self._edited.get(event.text[:300], 0) + 1, limit=200)
            case "read" if not is_clients_own(event.text):
                _refresh(self._read, event.text[:300], None, limit=40)
        self._actions += event.kind in ("read", "run", "edit")
        turn.add(event)

    def _open(self, event: Event) -> None:
        previous = self.turns[-1] if self.turns else None
        self._goal = self._goal_now()
        self._first_goal = self._first_goal if self._first_goal.firm else self._goal
        self._finished.extend(self._reported())
        if self._reported_green():
            self._commands.all_clear()
        self._commands.new_turn()
        self._requests += 1
        self._headless = event.headless
        self._said += len(event.text) if event.kind == "plan" else 0
        self.turns.append(Turn(event, event.at))
        if event.kind == "prompt":
            self._hear(self.turns[-1].request, event, previous)

    def _hear(self, request: Request, event: Event, previous: Turn | None) -> None:
        if "green" in request.cues and not request.cues & {"trouble", "question", "wish", "request"}:
            self._commands.all_clear()
        if event.headless:
            return  # A script or another agent wrote it.
        self._book = amended(self._book, statements(request, event, previous))
        if previous and len(event.text) < 100 and heft(request.gist) >= 1 and "question" not in request.cues:
            self._asks.append(Dated(event.at, request.text))

    def _task(self, event: Event) -> None:
        task = Dated(event.at, clip(event.text, 160))
        if event.status in ("completed", "deleted"):
            self._tasks.pop(event.ref, None)
            self._finished.append(task)
        elif event.ref in self._tasks or len(self._tasks) < 50:
            self._tasks[event.ref] = task

    def _goal_now(self) -> Goal:
        if not self.turns:
            return self._goal
        *before, turn = (self.turns[index] for index in range(-min(3, len(self.turns)), 0))
        return next_goal(self._goal, turn, before)

    def _closing_words(self) -> str:
        turn = self.turns[-1] if self.turns else None
        return turn.replies[-1].text if turn and turn.has_last_word else ""

    def _reported(self) -> list[Dated]:
        """The opening of the last reply, if it says that something was done."""
        opening = " ".join(sentences(self._closing_words()[:300])[:2])
        found = cues(opening)
        done = "done" in found and not found & {"step", "later", "announce", "question"}
        return [Dated(self.turns[-1].end, clip(opening, 120))] if done else []

    def _reported_green(self) -> bool:
        found = cues(self._closing_words()[:3000]) if self._commands.failing else ()
        return "green" in found and not {"lingering", "trouble"} & set(found)


def _refresh(recent: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    """Moves the key to the end, and forgets the one longest untouched when there are too many."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
