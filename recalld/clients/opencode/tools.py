"""Turns OpenCode's tool calls into events, which have no time or session yet."""

import re

import msgspec

from recalld.clients.opencode.records import State, error_of
from recalld.clients.shell_events import exit_events
from recalld.clients.tools import Question, TaskList, Todo, answer_events, question_events
from recalld.events import Event
from recalld.text.json import NULL, decode, part, text_of

SUBAGENTS = ("task", "subagent")

_SHELLS = ("bash", "shell")
_KNOWN = frozenset({*_SHELLS, "apply_patch", "edit", "multiedit", "patch", "question", "read", "todowrite", "write"})
_PATCHED = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\r?$")
_FOLDER = re.compile(rb'"<path>[^<]*</path>\\n<type>directory<|\[[^\]]{0,80}"Read directory ')  # In JSON.
_EXIT_NOTICE = re.compile(r"(?:\A|\n)Exited with code [^\n]*\s*\Z")  # Version 2 adds it to the output.
_FEEDBACK = "The user rejected permission to use this specific tool call with the following feedback: "
_CUT_SHORT = ("Tool execution aborted", "Tool execution interrupted", "Command cancelled")


class _Input(msgspec.Struct, rename="camel"):
    file_path: str = ""  # Version 1.
    path: str = ""  # Version 2.
    patch_text: str = ""
    command: str = ""
    todos: list[Todo] = []
    questions: list[Question] = []


class _Metadata(msgspec.Struct):
    exit: int | msgspec.UnsetType | None = msgspec.UNSET  # None if the command was killed.
    status: str = ""
    timeout: bool = False
    signal: str = ""
    answers: list[list[str]] = []


def events(name: str, state: State, tasks: TaskList) -> list[Event]:
    """Return what a call did. Raises ValueError if its record has an unknown shape."""
    if state.status == "error":
        kind, error = error_of(state.error)
        if error.startswith(_FEEDBACK):
            return [Event("aside", 0, error.removeprefix(_FEEDBACK), "rejected")]
        if name not in _SHELLS or not (kind == "aborted" or error.startswith(_CUT_SHORT)):
            return []
    if name in _SHELLS:
        return _ran(state)
    if name not in _KNOWN or not (given := _input(state)):
        return []
    if name == "question":
        return _asked(given.questions, _metadata(state))
    if state.status != "completed":
        return []
    if name == "todowrite":
        listed = [(todo.content, todo.status) for todo in given.todos if todo.status != "cancelled"]
        return tasks.replace(listed)
    if name == "read" and any(_FOLDER.match(output) for output in (state.output, state.content)):
        return []
    paths = _PATCHED.findall(given.patch_text) or [given.file_path or given.path]
    return [Event("read" if name == "read" else "edit", 0, path) for path in paths if path]


def command_of(state: State) -> str:
    return part(state.input, str, "command") or ""


def _input(state: State) -> _Input | None:
    """Return a call's input, unless it is still only text, as it is while it streams. Raises ValueError."""
    return decode(state.input, _Input) if memoryview(state.input)[0] == ord("{") else None


def _metadata(state: State) -> _Metadata:
    return _Metadata() if state.metadata == NULL else decode(state.metadata, _Metadata)


def _ran(state: State) -> list[Event]:
    if not (given := _input(state)) or not (command := given.command):
        return []
    result = _metadata(state)
    if state.status != "completed" or result.exit is None or result.timeout or result.signal:
        return [Event("run", 0, command, "unfinished")]
    if result.status == "running":
        return [Event("run", 0, command, "background")]
    printed = text_of(state.output) or _EXIT_NOTICE.sub("", text_of(state.content))
    return exit_events(command, printed, result.exit or 0)


def _asked(questions: list[Question], result: _Metadata) -> list[Event]:
    pairs = zip((each.question for each in questions), map(", ".join, result.answers), strict=False)
    return question_events(questions) + answer_events(pairs)
