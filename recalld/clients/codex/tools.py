"""Turns Codex's tool calls and their results into events, which have no time or session yet."""

import os
import re
import shlex
from typing import NamedTuple

import msgspec

from recalld.clients.codex.records import Payload
from recalld.clients.shell_events import exit_events
from recalld.clients.tools import Question, answer_events
from recalld.events import Event
from recalld.text.json import part

SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell_call")

_STOPPED = (-1, 124, 130, 137, 143)  # Exit codes of a command that timed out, or was interrupted or killed.
_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,9})$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")
_PATCHED = "Success. Updated the following files:\n"
_PATCHED_FILE = re.compile(r"(?m)^[AMD] (.+)$")
# A plan is JSON, or an object in the model's JavaScript.
_STEP = re.compile(r"""\bstep["']?\s*+:\s*+(["'`])((?:\\.|(?!\1)[^\\\n])*+)\1""")
_STATUS = re.compile(r"""\bstatus["']?\s*+:\s*+["'`](pending|in_progress|completed)""")


class Arguments(msgspec.Struct):
    command: str | list[str] = ""
    cmd: str = ""
    workdir: str | None = None
    session_id: int | str | None = None
    questions: list[Question] = []

    @property
    def script(self) -> str:
        return script(self.command or self.cmd)


class Output(NamedTuple):
    text: str
    exit_code: int | None = None
    process: str = ""  # Its id, if it is still running.


def script(command: str | list[str]) -> str:
    """Return a command without the `bash -lc` around it."""
    if isinstance(command, str):
        return command
    return command[2] if len(command) == 3 and command[1] in ("-c", "-lc") else shlex.join(command)


def parse_output(text: str) -> Output:
    """Split what a shell tool told the model into the command's own output and its outcome."""
    if text.startswith("{") and (exit_code := part(text, int, "metadata", "exit_code")) is not None:
        return Output(part(text, str, "output") or "", exit_code)
    head, found, printed = text.partition("\nOutput:\n")
    code, running = _EXIT_CODE.search(head[:300]), _RUNNING.search(head[:300])
    return Output(printed if found else text, int(code[1]) if code else None, running[1] if running else "")


def ran(command: str, output: str, exit_code: int) -> list[Event]:
    if exit_code in _STOPPED:
        return [Event("run", 0, command, "unfinished")]
    return exit_events(command, output, exit_code)


def changed(item: Payload) -> list[Event]:
    if item.status not in (None, "completed") or item.success is False:
        return []
    changes = item.changes or {}
    return [Event("edit", 0, part(changes[path], str, "move_path") or path) for path in sorted(changes)]


def patched(output: str, directory: str) -> list[Event]:
    """Return the edits that the output of `apply_patch` lists, given the directory that it ran in."""
    paths = _PATCHED_FILE.findall(output) if output.startswith(_PATCHED) else []
    return [Event("edit", 0, os.path.join(directory, path)) for path in paths]


def plan_steps(source: str) -> list[tuple[str, str]]:
    """Return the subjects and statuses that a call gives to `update_plan`; none if they are computed."""
    source = source.rpartition("tools.update_plan(")[2]
    steps = [part(f'"{text}"', str) or text.replace("\\", "") for _, text in _STEP.findall(source)]
    statuses = _STATUS.findall(source)
    return list(zip(steps, statuses, strict=True)) if len(steps) == len(statuses) else []


def answered(questions: list[Question], output: str) -> list[Event]:
    pairs = []
    for each in questions:
        answers = part(output, list[str], "answers", str(each.id), "answers") or ()
        pairs.append((each.question, "\n".join(text.removeprefix("user_note: ") for text in answers)))
    return answer_events(pairs)
