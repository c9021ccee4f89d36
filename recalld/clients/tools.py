"""The events of the tools that all clients have: questions to the user, and a task list.

The events have no time or session yet. `shell_events` has those of commands.
"""

from collections.abc import Iterable

import msgspec

from recalld.events import Event

_STATUSES = ("pending", "in_progress", "completed", "deleted")


class _Option(msgspec.Struct):
    label: str = ""


class Question(msgspec.Struct):
    question: str = ""
    options: list[_Option | str] | None = None
    id: str | int = ""


def question_events(questions: list[Question]) -> list[Event]:
    """Return an event for each question, with its options."""
    return [Event("question", 0, each.question, detail="\n".join(_labels(each))) for each in questions]


def answer_events(pairs: Iterable[tuple[str, str]]) -> list[Event]:
    """Return an event for each pair of a question and its answer, unless that is empty."""
    return [Event("answer", 0, answer, detail=question) for question, answer in pairs if answer]


def _labels(question: Question) -> list[str]:
    return [option if isinstance(option, str) else option.label for option in question.options or ()]


class Todo(msgspec.Struct):
    """An item of a whole list of tasks. Its subject is in one of the first two fields."""

    content: str = ""
    description: str = ""
    status: str = "pending"


class TaskList:
    """Tracks a session's tasks. Each method returns an event for every task that it changed."""

    def __init__(self) -> None:
        self._tasks: dict[str, Event] = {}
        self._ids: dict[str, str] = {}  # By subject, for lists that have none.
        self._listed: list[str] = []  # The ids in the latest whole list.

    def __len__(self) -> int:
        return len(self._tasks)

    def update(self, ref: str, subject: str, status: str) -> list[Event]:
        """Change one task. An empty subject or an unknown status leaves the earlier one."""
        known = self._tasks.get(ref, Event("task", 0, status="pending"))
        task = Event("task", 0, subject or known.text, status if status in _STATUSES else known.status, ref)
        if task == known or not task.text:
            return []
        self._tasks[ref] = task
        return [task]

    def update_shared(self, ref: str, subject: str, status: str) -> list[Event]:
        """Change a task of a list that several sessions share. If another session made it, its event has no subject."""
        if ref in self._tasks or subject or status not in _STATUSES:
            return self.update(ref, subject, status)
        return [Event("task", 0, "", status, ref)]

    def replace(self, todos: Iterable[tuple[str, str]]) -> list[Event]:
        """Take a whole list of subjects and statuses. An unfinished task that it lacks was deleted."""
        ids = self._ids
        listed = {ids.setdefault(subject, f"todo{len(ids) + 1}"): (subject, status) for subject, status in todos}
        events = [event for ref, todo in listed.items() for event in self.update(ref, *todo)]
        for ref in self._listed:
            if ref not in listed and ref in self._tasks and self._tasks[ref].status != "completed":
                events += self.update(ref, "", "deleted")
        self._listed = list(listed)
        return events
