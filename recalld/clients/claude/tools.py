"""Turns tool calls and their results into events, which have no time or session yet."""

from typing import NamedTuple

import msgspec

from recalld.clients.claude import questions
from recalld.clients.claude.records import Block, ends_of
from recalld.clients.shell_events import command_events, output_edges
from recalld.clients.tools import Question, TaskList, Todo, question_events
from recalld.events import Event
from recalld.text.json import NULL, part

EDITORS = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})

_KNOWN = EDITORS | {"Bash", "ExitPlanMode", "Read", "TaskCreate", "TaskUpdate", "TodoWrite"}
_REJECTED = "The user doesn't want"
_NEVER_RAN = (
    _REJECTED,
    "[Request interrupted",
    "Interrupted by user",
    "<tool_use_error>",
    "Permission to use",
    "PreToolUse:",
)
_IN_BACKGROUND = (
    "Command running in background",
    "Command was manually backgrounded",
    "Command was moved to the background",
    "Command did not complete within",
)
_CUT_SHORT = ("Command timed out after", "[Request interrupted by user")


class Input(msgspec.Struct):
    file_path: str = ""
    notebook_path: str = ""
    command: str = ""
    plan: str = ""
    subject: str = ""
    status: str = ""
    task_id: str | int = msgspec.field(default="", name="taskId")
    todos: list[Todo] = []
    questions: list[Question] = []
    question: str = ""

    @property
    def all_questions(self) -> list[Question]:
        return self.questions or ([Question(self.question)] if self.question else [])


class _Details(msgspec.Struct, rename="camel"):
    """A record's `toolUseResult`."""

    task: msgspec.Raw = NULL
    success: bool = True
    plan: str | None = None
    interrupted: bool | None = None
    background_task_id: str | None = None
    timed_out_after_ms: float | None = None
    git_operation: msgspec.Raw = NULL


class Result(NamedTuple):
    block: Block
    details: msgspec.Raw


def is_known(name: str) -> bool:
    """Whether calls of this tool go into the history."""
    return name in _KNOWN or questions.is_question_tool(name)


def announced(name: str, given: Input) -> list[Event]:
    """Return what a call says by itself, before any result."""
    if name == "ExitPlanMode" and given.plan:
        return [Event("plan", 0, given.plan, "proposed")]
    return question_events(given.all_questions)


def feedback(result: Block) -> list[Event]:
    """Return what the user said on refusing a call."""
    text = ends_of(result.content) if result.is_error else ""
    said = text.partition("the user said:\n")[2].strip() if text.startswith(_REJECTED) else ""
    if said.startswith(questions.CLARIFY):
        return questions.answered_before_leaving(said)
    return [Event("aside", 0, said, "rejected")] if said else []


def finished(name: str, given: Input, result: Result, tasks: TaskList, team: str) -> list[Event]:
    """Return a call's events. The sessions of a `team` share one task list, so its name is part of a task's id."""
    if name == "Bash":
        return _ran(given.command, result)
    if result.block.is_error:
        return []
    if name == "AskUserQuestion":
        return questions.answered(given.questions, result.details)
    if name not in _KNOWN:
        return questions.answered_in_text(given.all_questions, ends_of(result.block.content))
    if path := given.file_path or given.notebook_path:
        return [Event("read" if name == "Read" else "edit", 0, path)]
    if name == "TodoWrite":
        return tasks.replace((todo.content, todo.status) for todo in given.todos)
    details = part(result.details, _Details) or _Details()
    if name == "TaskCreate":
        number = part(details.task, object, "id")
        number = len(tasks) + 1 if number is None else number
        return tasks.update(f"{team}/{number}" if team else str(number), given.subject, "pending")
    if name == "TaskUpdate" and details.success and team:
        return tasks.update_shared(f"{team}/{given.task_id}", given.subject, given.status)
    if name == "TaskUpdate" and details.success:
        return tasks.update(str(given.task_id), given.subject, given.status)
    if name == "ExitPlanMode" and details.plan and not given.plan:
        return [Event("plan", 0, details.plan, "proposed")]
    return []


def _ran(command: str, result: Result) -> list[Event]:
    output, is_error = output_edges(ends_of(result.block.content)), bool(result.block.is_error)
    if is_error and output.startswith(_NEVER_RAN):
        return []
    details = part(result.details, _Details) or _Details()
    if details.background_task_id or output.startswith(_IN_BACKGROUND):
        return [Event("run", 0, command, "background")]
    sha = part(details.git_operation, str, "commit", "sha") if details.git_operation != NULL else ""
    run, *made = command_events(command, output, is_error, sha or "")
    notice = output.partition("\n")[2] if output.startswith("Exit code") else output
    if details.interrupted or details.timed_out_after_ms or notice.startswith(_CUT_SHORT):
        return [Event("run", 0, command, "unfinished"), *(event for event in made if event.ref)]
    return [run, *made]
