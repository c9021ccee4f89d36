"""Runs `/recall:NAME` as the terminal command of that name, and fits what it prints to a hook's answer.

The shim runs `python -m recall_client.cli.slash NAME PROJECT`, with what was typed after the name on standard input.
"""

import io
import re
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout

from recall_client import formats
from recall_client.cli import arguments, commands

# Each has a file in hooks/commands, and is listed in hooks/hooks.json.
NAMES = (
    "adopt", "dismiss", "fresh", "goal", "log", "note", "pause", "restore",
    "save", "search", "sessions", "show", "standup", "status", "unpause", "why",
)  # fmt: skip

_LIMIT = 9000  # UTF-16 units. Claude Code shows a hook's text whole up to 10,000.
_QUOTING = ("log", "search", "show")  # Their answers quote sessions, whose words must stay as they are.
_HINT = re.compile(rf"`recall (?=(?:{'|'.join(NAMES)})\b)")


def answer(name: str, typed: str, project: str) -> str:
    """Return the text to show, a failure's message included."""
    if name not in NAMES:
        return f"This version of Recall has no command /recall:{name}. /recall:setup updates it."

    def parse() -> arguments.Options:
        options = arguments.parse([name, *_split(name, typed.strip())])
        if getattr(options, "project", ""):
            raise arguments.UsageError("--project works in a terminal only.")
        options.project = project
        if name == "log" and not any(arguments.selection(options).values()):
            options.last = 1
        return options

    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        commands.execute(parse)
    failure = errors.getvalue().removeprefix("recall: ")
    text = output.getvalue() if name in _QUOTING else _as_slash(output.getvalue())
    text = text.replace(formats.log_hint("recall log ID"), formats.log_hint("/recall:log ID")) + _as_slash(failure)
    notice = f"(Cut short: `recall {name}` in a terminal shows all of it.)"
    return formats.shortened(text.rstrip(), _LIMIT, notice, keep_end=name in ("log", "sessions"))


def _as_slash(text: str) -> str:
    return _HINT.sub("`/recall:", text)


def _split(name: str, typed: str) -> list[str]:
    """Split text that has passed no shell: a note or goal stays as it is, and an apostrophe or backslash is text."""
    first, _, rest = typed.partition(" ")
    if name in ("note", "dismiss") and not typed:
        return ["--list"]
    if name == "note" and first == "--edit":
        id, _, text = rest.strip().partition(" ")
        return [first, id, "--", text]
    if name in ("note", "goal") and first not in ("--list", "--remove", "--undo", "--help"):
        return ["--", typed]
    words = shlex.shlex(typed, posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    try:
        return list(words)
    except ValueError:
        return typed.split()


if __name__ == "__main__":
    sys.stdout.buffer.write(answer(sys.argv[1], sys.stdin.buffer.read().decode(), sys.argv[2]).encode())
