"""Runs `/recall:NAME` as the terminal command of that name, and fits what it prints to a hook's answer.

The shim runs `python -m recall_client.cli.slash NAME PROJECT`, with what was typed after the name on standard input.
"""

import io
import os
import re
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout

from recall_client import bundled, formats
from recall_client.cli import arguments, execution
from recall_client.cli.declaration import COMMANDS, Command
from recall_shim.agents import AGENTS

# A command has a slash command if there is a file of its name in `hooks/commands`.
NAMES = sorted(COMMANDS.keys() & {name.removesuffix(".md") for name in os.listdir(bundled("hooks/commands"))})

_DEFAULTS = {"dismiss": "--list", "log": "--last 1", "note": "--list"}  # The arguments if none are typed.
_VERBATIM = {"goal", "note", "todo"}  # Their text is kept as typed, with quotes and spaces.
_QUOTING = {"log", "search", "show", "todo"}  # They quote sessions, where "`recall X`" must not become "`/recall:X`".
_LATEST_LAST = {"import", "log", "sessions"}  # An answer that is too long loses its start rather than its end.
_LIMIT = 9000  # UTF-16 units. Claude Code shows a hook's text whole up to 10,000.
_HINT = re.compile(rf"`recall (?=(?:{'|'.join(NAMES)})\b)")


def answer(name: str, typed: str, project: str) -> str:
    """Return the text to show, a failure's message included; "" if Recall has no such slash command."""
    if name not in NAMES:
        return ""
    line = typed.strip() or _DEFAULTS.get(name, "")
    words = _split_options(COMMANDS[name], line) if name in _VERBATIM else _split(line)
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        execution.execute([name, *words], project)
    failure = errors.getvalue().removeprefix("recall: ")
    text = output.getvalue() if name in _QUOTING else _as_slash(output.getvalue())
    text = text.replace(formats.log_hint("recall log ID"), formats.log_hint("/recall:log ID")) + _as_slash(failure)
    notice = f"(Cut short: `recall {name}` in a terminal shows all of it.)"
    return formats.shortened(text.rstrip(), _LIMIT, notice, keep_end=name in _LATEST_LAST) or "Done."


def _as_slash(text: str) -> str:
    return _HINT.sub("`/recall:", text)


def _split_options(command: Command, typed: str) -> list[str]:
    """Split off the options at the start, and keep what follows them as one text."""
    with_value = {option.name for option in command.options if "metavar" in option.settings}
    options: list[str] = []
    for word in re.finditer(r"\S+", typed):
        if word[0] == "--":
            return [*options, "--", typed[word.end() :].lstrip()]
        if not (arguments.looks_like_option(word[0]) or (options and options[-1] in with_value)):
            return [*options, "--", typed[word.start() :]]
        options.append(word[0])
    return options


def _split(typed: str) -> list[str]:
    """Split text that has passed no shell. Double quotes join words; an apostrophe or a backslash is text."""
    words = shlex.shlex(typed, posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    try:
        return list(words)
    except ValueError:
        return typed.split()


if __name__ == "__main__":
    for agent in AGENTS.values():  # The user has typed this command, although an agent runs it.
        os.environ.pop(agent.shell_variable, None)
    sys.stdout.buffer.write(answer(sys.argv[1], sys.stdin.buffer.read().decode(), sys.argv[2]).encode())
