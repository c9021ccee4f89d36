"""Runs `/recall:NAME` as the terminal command of that name, and fits what it prints to a hook's answer.

The shim runs `python -m recall_client.cli.slash NAME PROJECT`, with what was typed after the name on standard input.
"""

import io
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout

from recall_client import formats
from recall_client.cli import arguments, commands

# Each has a file in hooks/commands, and is listed in hooks/hooks.json.
NAMES = ("adopt", "log", "note", "pause", "restore", "save", "search", "show", "status", "unpause")

_LIMIT = 9000  # UTF-16 units. Claude Code shows a hook's text whole up to 10,000.


def answer(name: str, typed: str, project: str) -> str:
    """Return the text to show, a failure's message included."""
    if name not in NAMES:
        return f"This version of Recall has no command /recall:{name}. /recall:setup updates it."

    def parse() -> arguments.Options:
        options = arguments.parse([name, *_split(name, typed.strip())])
        if options.project:
            raise arguments.UsageError("--project works in a terminal only.")
        options.project = project
        if name == "log" and not any(arguments.selection(options).values()):
            options.last = 1
        return options

    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        commands.execute(parse)
    text = output.getvalue().replace(formats.log_hint("recall log ID"), formats.log_hint("/recall:log ID"))
    failure = errors.getvalue().removeprefix("recall: ").replace(f"recall {name}", f"/recall:{name}")
    notice = f"(Cut short: `recall {name}` in a terminal shows all of it.)"
    return formats.shortened((text + failure).rstrip(), _LIMIT, notice, keep_end=name == "log")


def _split(name: str, typed: str) -> list[str]:
    """Split text that has passed no shell: a note stays as it is, and an apostrophe or backslash is text."""
    if name == "note" and typed.partition(" ")[0] not in ("--list", "--remove", "--help"):
        return ["--", typed] if typed else ["--list"]
    words = shlex.shlex(typed, posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    try:
        return list(words)
    except ValueError:
        return typed.split()


if __name__ == "__main__":
    sys.stdout.buffer.write(answer(sys.argv[1], sys.stdin.buffer.read().decode(), sys.argv[2]).encode())
