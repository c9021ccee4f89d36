"""One request and what came of it."""

from collections import deque
from functools import cached_property
from typing import Literal

from recalld.capture.events import Event
from recalld.summary.passages import Passage, passages
from recalld.summary.request import Request, read_request

Ending = Literal["finished", "interrupted", "unfinished"]

_KEPT = 8  # Replies, asides and commits of one turn.


class Turn:
    """`opening` is None for events that came before any request."""

    def __init__(self, opening: Event | None, at: int) -> None:
        self.opening = opening
        self.start = self.end = at
        self.request: Request = read_request(opening.text if opening and opening.kind != "plan" else "")
        self.replies: deque[Event] = deque(maxlen=_KEPT)
        self.first_reply = ""
        self.asides: deque[Event] = deque(maxlen=_KEPT)
        self.commits: deque[Event] = deque(maxlen=_KEPT)
        self.questions: list[Event] = []  # Asked with the question tool and not answered.
        self.plan = opening if opening and opening.kind == "plan" else None
        self.summary: Event | None = None
        self.interrupt: Event | None = None
        self.edits = self.actions = 0
        self.edits_since_plan = 0
        self.has_last_word = False  # Nothing was done after the last reply.
        self._passages: dict[Event, list[Passage]] = {}

    def add(self, event: Event) -> None:
        self.end = max(self.end, event.at)
        self.__dict__.pop("memo", None)
        match event.kind:
            case "reply":
                self._reply(event)
            case "aside":
                self.asides.append(event)
                self.questions.clear()
            case "answer":
                self.asides.append(event)
                self.questions.clear()
            case "question":
                self.questions = [*self.questions[-3:], event]
            case "plan":
                self.plan, self.edits_since_plan = event, 0
            case "summary":
                self.summary = event
            case "commit":
                self.commits.append(event)
            case "interrupt":
                self.interrupt = event
            case "edit" | "read" | "run":
                edited = event.kind == "edit" and not is_clients_own(event.text)
                self.edits += edited
                self.edits_since_plan += edited
                self.actions += 1
                self.has_last_word = False

    def _reply(self, event: Event) -> None:
        if len(self.replies) == _KEPT:  # The shortest of the older ones goes: it is usually "let me look".
            self.replies.remove(min(list(self.replies)[:-2], key=lambda reply: len(reply.text)))
        self.replies.append(event)
        self.first_reply = self.first_reply or event.text[:1000]
        self.has_last_word = True
        self.interrupt = None
        self.questions = []

    @cached_property
    def memo(self) -> dict[str, object]:
        """For results that others work out from this turn; emptied when it changes."""
        return {}

    def passages(self, event: Event | None) -> list[Passage]:
        """Those of one of this turn's replies, its plan or its summary."""
        if event is None:
            return []
        if event not in self._passages:
            kept = (*self.replies, self.plan, self.summary)
            self._passages = {known: found for known, found in self._passages.items() if known in kept}
            self._passages[event] = passages(event.text)
        return self._passages[event]

    @property
    def last_reply(self) -> list[Passage]:
        return self.passages(self.replies[-1]) if self.replies else []

    @property
    def ending(self) -> Ending:
        if self.interrupt:
            return "interrupted"
        if self.opening and self.opening.text.startswith("!") and not self.replies:
            return "finished"
        last = self.last_reply[-1:]
        about_to_act = last and len(self.replies[-1].text) < 600 and is_announcement(last[0])
        return "finished" if self.has_last_word and not about_to_act else "unfinished"


def is_announcement(passage: Passage) -> bool:
    return "announce" in passage.cues and not passage.cues & {"question", "pleasantry"}


def is_clients_own(path: str) -> bool:
    """Plan and memory files, and others outside the project."""
    return path.startswith(("/", "~", ".claude/plans/", ".recall/"))
