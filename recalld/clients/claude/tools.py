"""Tool calls and their results to events. The events carry no time or session yet."""

import re
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from recalld.clients.claude.records import Block, ends_of, part
from recalld.events import Event
from recalld.text import shell

EDITORS = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})
KNOWN = EDITORS | {"AskUserQuestion", "Bash", "ExitPlanMode", "Read", "TaskCreate", "TaskUpdate", "TodoWrite"}

_OUTPUT_EDGE = 8000  # Characters read at each end of a command's output.
_ESCAPE = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_COMMIT = re.compile(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)")
_PULL_REQUEST = re.compile(r"https://[\w./-]{1,200}/pull/\d+")
_REJECTED = "The user doesn't want"


class _Option(msgspec.Struct):
    label: str = ""


class _Question(msgspec.Struct):
    question: str = ""
    options: list[_Option] = []


class _Todo(msgspec.Struct):
    content: str = ""
    status: str = "pending"


class Input(msgspec.Struct):
    file_path: str = ""
    notebook_path: str = ""
    command: str = ""
    plan: str = ""
    subject: str = ""
    status: str = ""
    task_id: str | int = msgspec.field(default="", name="taskId")
    todos: list[_Todo] = []
    questions: list[_Question] = []


class _Task(msgspec.Struct):
    id: str | int


class _Details(msgspec.Struct):
    """From a record's `toolUseResult`."""

    answers: dict[str, str | list[str]] = {}
    task: _Task | None = None
    success: bool = True
    plan: str | None = None


class Result(NamedTuple):
    block: Block
    details: msgspec.Raw


def asked(name: str, given: Input) -> list[Event]:
    """What a call says by itself, before any result."""
    if name == "ExitPlanMode" and given.plan:
        return [Event("plan", 0, given.plan, "proposed")]
    return [Event("question", 0, q.question, detail="\n".join(o.label for o in q.options)) for q in given.questions]


def feedback(result: Block) -> str:
    """What the user said on refusing a call."""
    text = ends_of(result.content) if result.is_error else ""
    said = text.partition("the user said:\n")[2].strip() if text.startswith(_REJECTED) else ""
    return "" if said.startswith("The user wants to clarify") else said


class Tools:
    """Reads one session's finished calls. It keeps the task list, since an update names a task only by its id."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._tasks: dict[str, Event] = {}
        self._todo_ids: dict[str, str] = {}

    def finished(self, name: str, given: Input, result: Result) -> list[Event]:
        if name == "Bash":
            return self._ran(given.command, result.block)
        if result.block.is_error:
            return []
        if path := given.file_path or given.notebook_path:
            return [Event("read" if name == "Read" else "edit", 0, path)]
        if name == "TodoWrite":
            return self._todos(given.todos)
        details = part(result.details, _Details) or _Details()
        if name == "TaskCreate":
            number = details.task.id if details.task else len(self._tasks) + 1
            return self._task(str(number), given.subject, "pending")
        if name == "TaskUpdate" and details.success:
            return self._task(str(given.task_id), given.subject, given.status)
        if name == "ExitPlanMode" and details.plan and not given.plan:
            return [Event("plan", 0, details.plan, "proposed")]
        return [
            Event("answer", 0, answer if isinstance(answer, str) else ", ".join(answer), detail=question)
            for question, answer in details.answers.items()
        ]

    def _ran(self, command: str, result: Block) -> list[Event]:
        output = _edges(ends_of(result.content))
        if result.is_error and output.startswith((_REJECTED, "[Request interrupted", "Interrupted by user")):
            return []
        if result.is_error and output.startswith(("<tool_use_error>", "Permission to use", "PreToolUse:")):
            return []  # It never ran.
        if output.startswith(("Command running in background", "Command was manually backgrounded")):
            return [Event("run", 0, command, "background")]
        if shell.failed(command, output, bool(result.is_error)):
            events = [Event("run", 0, command, "failed", detail=shell.key_lines(self._clean(output)))]
        else:
            events = [Event("run", 0, command, "ok")]
        if "git " in command and "commit" in command:
            events += [Event("commit", 0, subject, ref=sha) for sha, subject in _COMMIT.findall(output)]
        if "gh pr create" in command:
            events += [Event("pr", 0, url) for url in _PULL_REQUEST.findall(output)[-1:]]
        return events

    def _task(self, ref: str, subject: str, status: str) -> list[Event]:
        known = self._tasks.get(ref, Event("task", 0, status="pending"))
        task = Event("task", 0, subject or known.text, status or known.status, ref)
        if task == known or not task.text:
            return []
        self._tasks[ref] = task
        return [task]

    def _todos(self, todos: list[_Todo]) -> list[Event]:
        """Each call holds the whole list, so what is missing from it was dropped."""
        ids = self._todo_ids
        listed = {ids.setdefault(todo.content, f"todo{len(ids) + 1}"): todo for todo in todos}
        events = [event for ref, todo in listed.items() for event in self._task(ref, todo.content, todo.status)]
        for ref in ids.values():
            if ref not in listed and ref in self._tasks and self._tasks[ref].status != "completed":
                events += self._task(ref, "", "deleted")
        return events


def _edges(output: str) -> str:
    """The whole lines at both ends of a long output, so that no secret is halved."""
    if len(output) > 2 * _OUTPUT_EDGE:
        output = output[:_OUTPUT_EDGE].rpartition("\n")[0] + "\n" + output[-_OUTPUT_EDGE:].partition("\n")[2]
    return _ESCAPE.sub("", output) if "\x1b" in output else output
