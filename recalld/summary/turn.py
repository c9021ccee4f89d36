"""One request and what came of it."""

from collections import deque
from functools import cached_property
from typing import Literal

from recalld.events import Event
from recalld.summary.passages import Passage, passages
from recalld.summary.request import Request, read_request
from recalld.summary.terms import Terms, heft, terms

Ending = Literal["finished", "interrupted", "unfinished"]

_KEPT = 8  # Replies, asides and commits of one turn.


class Turn:
    """`opening` is None for events that came before any request."""

    def __init__(self, opening: Event | None, at: int) -> None:
        self.opening = opening
        self.start = self.end = at
        self.request: Request = read_request(opening.text if opening and opening.kind != "plan" else "")
        self.replies: deque[Event] = deque(maxlen=_KEPT)
        self.asides: deque[Event] = deque(maxlen=_KEPT)
        self.commits: deque[Event] = deque(maxlen=_KEPT)
        self.tasks_done: list[str] = []
        self.questions: list[Event] = []  # Asked with the question tool and not answered.
        self.plan = opening if opening and opening.kind == "plan" else None
        self.summary: Event | None = None
        self.interrupt: Event | None = None
        self.edited: set[str] = set()
        self.edited_at = self.shared_at = 0
        self._edited_since_plan, self._actions_since_plan = False, 0
        self.effort = 2  # Two for the request and for each edit, one for each other action.
        self.events = 0
        self.pull_request = ""
        self._merges = False
        self.has_last_word = False  # Nothing was done after the last reply.
        self._passages: dict[Event, list[Passage]] = {}

    def add(self, event: Event) -> None:
        self.end = max(self.end, event.at)
        self.events += 1
        match event.kind:
            case "reply":
                self._reply(event)
            case "aside" | "answer":
                self.asides.append(event)
                self.questions.clear()
            case "question":
                self.questions = [*self.questions[-3:], event]
            case "plan":
                self.plan, self._edited_since_plan, self._actions_since_plan = event, False, 0
            case "summary":
                self.summary = event
            case "commit":
                self.commits.append(event)
            case "task" if event.status == "completed":
                self.tasks_done = [*self.tasks_done[1 - _KEPT :], event.text[:200]]
            case "pr":
                self.pull_request = "" if self._merges else event.text
            case "interrupt":
                self.interrupt = event
            case "edit" | "read" | "run":
                self._act(event)

    def _act(self, event: Event) -> None:
        if event.kind == "edit" and not is_clients_own(event.text):
            self.edited.add(event.text)
            self.edited_at, self._edited_since_plan = event.at, True
        if event.kind == "run" and ("git push" in event.text or "gh pr " in event.text):
            self.shared_at = event.at
        if event.kind == "run" and "gh pr merge" in event.text:
            self._merges, self.pull_request = True, ""
        self._actions_since_plan += 1
        self.effort += 2 if event.kind == "edit" else 1
        self.has_last_word = False

    def _reply(self, event: Event) -> None:
        if len(self.replies) == _KEPT:  # The shortest of the older ones goes: it is usually "let me look".
            self.replies.remove(min(list(self.replies)[:-2], key=lambda reply: len(reply.text)))
        self.replies.append(event)
        vars(self).pop("reports", None)
        self.has_last_word = True
        self.interrupt = None
        self.questions = []

    def passages(self, event: Event | None) -> list[Passage]:
        """Those of one of this turn's replies, its plan or its summary."""
        if event is None:
            return []
        if event not in self._passages:
            kept = (*self.replies, self.plan, self.summary)
            self._passages = {known: found for known, found in self._passages.items() if known in kept}
            self._passages[event] = passages(event.text)
        return self._passages[event]

    def release(self) -> None:
        """Drops what can be worked out again."""
        self._passages = {}
        vars(self).pop("reports", None)

    def trim(self) -> None:
        """Keeps only the passages of the last reply, which are the ones read again and again."""
        if len(self._passages) > 1:
            self._passages = {self.replies[-1]: self.last_reply} if self.replies else {}

    @property
    def last_reply(self) -> list[Passage]:
        return self.passages(self.replies[-1]) if self.replies else []

    @property
    def closing_words(self) -> str:
        return self.replies[-1].text if self.has_last_word else ""

    @cached_property
    def reports(self) -> list[Terms]:
        """The terms of each passage in which the model says that something is done."""
        said = (passage for reply in self.replies for passage in self.passages(reply))
        done = (passage for passage in said if "done" in passage.cues or "done" in passage.under)
        return [passage.terms for passage in done if not passage.cues & {"step", "question", "later", "lingering"}]

    @cached_property
    def vocabulary(self) -> Terms:
        """Only for a turn that is over."""
        return self.request.gist | terms(self.closing_words[:1000])

    @property
    def replied_at(self) -> int:
        return self.replies[-1].at if self.replies else 0

    @property
    def unheard(self) -> str:
        """What the user added after the last reply."""
        later = [aside.text for aside in self.asides if aside.kind == "aside" and aside.at > self.replied_at]
        return later[-1] if later else ""

    @property
    def is_chore(self) -> bool:
        """Such as "commit this": it neither asked for nor changed anything of substance."""
        return heft(self.request.gist) < 2 and not self.edited and not self.plan and len(self.closing_words) < 600

    @property
    def ended_on_a_commit(self) -> bool:
        return bool(self.commits) and self.commits[-1].at >= max(self.edited_at, self.replied_at)

    @property
    def only_planned(self) -> bool:
        """Files can also be changed through the shell, so a run of actions with a closing word counts as work."""
        worked = self._edited_since_plan or self.commits or (self._actions_since_plan > 3 and self.ending == "finished")
        return self.plan is not None and not worked

    @property
    def ending(self) -> Ending:
        if self.interrupt:
            return "interrupted"
        if self.unheard:
            return "unfinished"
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
