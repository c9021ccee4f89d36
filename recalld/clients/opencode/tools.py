"""Turns OpenCode's tool calls into events, which have no time or session yet."""

import re

import msgspec

from recalld.clients.content import Text
from recalld.clients.opencode.records import State, error_of
from recalld.clients.questions import Question, answer_events, question_events
from recalld.clients.shell_events import exit_events
from recalld.clients.tasks import TaskList
from recalld.events import Event
from recalld.text.json import decode

SUBAGENTS = ("task", "subagent")

_SHELLS = ("bash", "shell")
_KNOWN = frozenset({*_SHELLS, "apply_patch", "edit", "multiedit", "patch", "question", "read", "todowrite", "write"})
_PATCHED = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\r?$")
_FOLDER = re.compile(rb'"<path>[^<]*</path>\\n<type>directory<|\[[^\]]{0,80}"Read directory ')  # In JSON.
_FEEDBACK = "The user rejected permission to use this specific tool call with the following feedback: "
_CUT_SHORT = ("Tool execution aborted", "Tool execution interrupted", "Command cancelled")


class _Todo(msgspec.Struct):
    content: str
    status: str = "pending"


class _Input(msgspec.Struct, rename="camel"):
    file_path: str = ""  # Version 1.
    path: str = ""  # Version 2.
    patch_text: str = ""
    command: str = ""
    todos: list[_Todo] = []
    questions: list[Question] = []


class _Metadata(msgspec.Struct):
    exit: int | msgspec.UnsetType | None = msgspec.UNSET  # None if the command was killed.
    status: str = ""
    timeout: bool = False
    signal: str = ""
    answers: list[list[str]] = []


_INPUT: msgspec.json.Decoder[_Input | str | None] = msgspec.json.Decoder(_Input | str | None)  # Text while it streams.
_METADATA: msgspec.json.Decoder[_Metadata | None] = msgspec.json.Decoder(_Metadata | None)
_OUTPUT: msgspec.json.Decoder[str | list[Text] | None] = msgspec.json.Decoder(str | list[Text] | None)


class Tools:
    """Reads one session's calls, and keeps its task list."""

    def __init__(self) -> None:
        self._tasks = TaskList()

    def events(self, name: str, state: State) -> list[Event]:
        """Return what a call did. Raises ValueError if its record has an unknown shape."""
        if state.status == "error":
            kind, error = error_of(state.error)
            if error.startswith(_FEEDBACK):
                return [Event("aside", 0, error.removeprefix(_FEEDBACK), "rejected")]
            if name not in _SHELLS or not (kind == "aborted" or error.startswith(_CUT_SHORT)):
                return []
        if name in _SHELLS:
            return _ran(state)
        if name not in _KNOWN or not isinstance(given := decode(_INPUT, state.input), _Input):
            return []
        if name == "question":
            return _asked(given.questions, decode(_METADATA, state.metadata) or _Metadata())
        if state.status != "completed":
            return []
        if name == "todowrite":
            listed = [(todo.content, todo.status) for todo in given.todos if todo.status != "cancelled"]
            return self._tasks.replace(listed)
        if name == "read" and any(_FOLDER.match(output) for output in (state.output, state.content)):
            return []
        paths = _PATCHED.findall(given.patch_text) or [given.file_path or given.path]
        return [Event("read" if name == "read" else "edit", 0, path) for path in paths if path]


def command_of(state: State) -> str:
    given = decode(_INPUT, state.input)
    return given.command if isinstance(given, _Input) else ""


def _ran(state: State) -> list[Event]:
    if not (command := command_of(state)):
        return []
    result = decode(_METADATA, state.metadata) or _Metadata()
    if state.status != "completed" or result.exit is None or result.timeout or result.signal:
        return [Event("run", 0, command, "unfinished")]
    if result.status == "running":
        return [Event("run", 0, command, "background")]
    printed = decode(_OUTPUT, state.output) or decode(_OUTPUT, state.content) or ""
    if not isinstance(printed, str):
        printed = "\n".join(item.text for item in printed if not item.text.startswith("Exited with code "))
    return exit_events(command, printed, result.exit or 0)


def _asked(questions: list[Question], result: _Metadata) -> list[Event]:
    pairs = zip((each.question for each in questions), map(", ".join, result.answers), strict=False)
    return question_events(questions) + answer_events(pairs)
