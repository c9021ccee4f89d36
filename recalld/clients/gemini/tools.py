"""Turns Gemini CLI's finished tool calls into events, which have no time or session yet."""

import os
import re

import msgspec
from msgspec import Raw

from recalld.clients.gemini.records import ToolCall
from recalld.clients.shell_events import command_events, output_edges
from recalld.clients.tools import Question, TaskList, Todo, answer_events, question_events
from recalld.events import Event
from recalld.text.json import NULL, part

SHELL = "run_shell_command"
FINISHED = ("success", "error", "cancelled")
KNOWN = frozenset(
    {SHELL, "read_file", "write_file", "replace", "write_todos", "ask_user", "exit_plan_mode"}
    | {"tracker_create_task", "tracker_update_task"}
)

_STATUSES = {"open": "pending", "blocked": "pending", "closed": "completed", "cancelled": "deleted"}
_OUTPUT = re.compile(r"(?m)^(?:Output|Stdout): ")
_TRAILER = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID|Error(?=: \(none\))): (.*)")
_CUT_SHORT = re.compile(r"Command was (?:automatically )?cancelled|User cancelled")
_CREATED = re.compile(r"Created task (\w+)")
_FEEDBACK = re.compile(r"(?s)Plan rejected\. User feedback: (.*)\n\nThe plan is stored at")
_SCRATCH = "/.gemini/tmp/"  # Where the client has the model write its plans.


class Arguments(msgspec.Struct):
    command: str = ""
    file_path: str = ""
    absolute_path: str = ""
    content: str = ""
    old_string: str = ""
    new_string: str = ""
    plan_filename: str = ""
    plan_path: str = ""
    id: str = ""
    title: str = ""
    status: str = ""
    todos: list[Todo] = []
    questions: list[Question] = []


def finished(call: ToolCall, given: Arguments, tasks: TaskList, plans: dict[str, str]) -> list[Event]:
    """Return a call's events. `plans` keeps each plan that the model writes, until a later call names its file."""
    if call.name == SHELL:
        return _ran(given.command, call)
    if call.name == "ask_user":
        return _asked(given.questions, _output(call))
    if call.status != "success":
        return []
    if call.name == "read_file":
        return [Event("read", 0, given.file_path or given.absolute_path)]
    if call.name == "write_todos":
        return tasks.replace([(t.description, _STATUSES.get(t.status, t.status)) for t in given.todos])
    if call.name == "tracker_update_task":
        return tasks.update(given.id, given.title, _STATUSES.get(given.status, given.status))
    output = _output(call)
    if call.name == "tracker_create_task":
        created = _CREATED.search(output)
        return tasks.update(created[1], given.title, "pending") if created else []
    if call.name == "exit_plan_mode":
        plan = plans.get(os.path.basename(given.plan_filename or given.plan_path))
        feedback = [Event("aside", 0, text, "rejected") for text in _FEEDBACK.findall(output)]
        return [Event("plan", 0, plan, "proposed"), *feedback] if plan else feedback
    if _SCRATCH not in given.file_path + output.partition("\n")[0]:
        return [Event("edit", 0, given.file_path)]
    name = os.path.basename(given.file_path)
    plans[name] = given.content or plans.get(name, "").replace(given.old_string, given.new_string, 1)
    return []


def _output(call: ToolCall) -> str:
    """Return what the model was told of a call. After a resume, `result` also holds the responses to other calls."""
    parts = (part(each, Raw, "functionResponse") for each in part(call.result, list[Raw]) or ())
    responses = {part(response, str, "id"): response for response in parts if response}
    response = responses.get(call.id) or next(iter(responses.values()), NULL)
    text = str(part(response, object, "response", "output") or part(response, object, "response", "error") or "")
    return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def _ran(command: str, call: ToolCall) -> list[Event]:
    """Return a shell call's events. A failed one still has the status "success": its exit code follows its output."""
    text = output_edges(_output(call))
    if text.startswith("Command moved to background"):
        return [Event("run", 0, command, "background")]
    if _CUT_SHORT.match(text.removeprefix("[Operation Cancelled] Reason: ")):
        return [Event("run", 0, command, "unfinished")]
    start = _OUTPUT.search(text)
    if call.status != "success" and not start:  # It was refused, and never ran.
        return []
    output, fields = text[start.end() if start else 0 :], dict[str, str]()
    while True:  # From the end, and each field once, since the output may have such lines too.
        before, newline, line = output.rpartition("\n")
        field = _TRAILER.fullmatch(line)
        if not (field and newline) or field[1] in fields:
            break
        output, fields[field[1]] = before, field[2]
    if fields.get("Signal", "(none)") not in ("(none)", "0"):
        return [Event("run", 0, command, "unfinished")]
    code = fields.get("Exit Code", "0")
    failed, output = code not in ("0", "(none)"), output.removeprefix("(empty)")
    return command_events(command, f"Exit code {code}\n{output}" if failed else output, failed)


def _asked(questions: list[Question], output: str) -> list[Event]:
    given = part(output, dict[int, str], "answers") or {}
    pairs = ((each.question, given.get(number, "")) for number, each in enumerate(questions))
    return question_events(questions) + answer_events(pairs)
