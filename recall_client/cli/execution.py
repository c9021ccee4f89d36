"""Runs a command, and turns its failures into one line of text and an exit status."""

import os
import sys
from collections.abc import Callable

from recall_client.api import Client
from recall_client.cli import terminal
from recall_client.cli.arguments import HelpRequested
from recall_client.cli.commands import COMMANDS
from recall_client.cli.declaration import Options, UsageError
from recall_client.connection import RecallError


def execute(parse: Callable[[], Options]) -> int:
    """Run the command that `parse` returns, print any failure as one line, and return the exit status."""
    try:
        return _dispatch(parse)
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        return 130
    except UsageError as error:
        terminal.error(str(error))
        return 2
    except RecallError as error:
        terminal.error(str(error))
    except OSError as error:
        terminal.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        terminal.error(f"unexpected {error!r}. `recall doctor` checks the installation.")
    return 1


def _dispatch(parse: Callable[[], Options]) -> int:
    try:
        options = parse()
    except HelpRequested as text:
        terminal.say(str(text))
        return 0
    command = COMMANDS[options.command]
    project = os.path.expanduser(getattr(options, "project", ""))
    if project and options.command != "forget" and not os.path.isdir(project):  # A deleted one can be forgotten.
        raise UsageError(f"--project takes a folder, and {project} is none.")
    try:
        client = Client(project or ("." if command.for_project else "/"))
    except FileNotFoundError:
        raise UsageError("the working directory no longer exists: `cd` to another.") from None
    if sys.stderr and sys.stderr.isatty():
        client.on_progress = _ProgressLine().show
    return command.run(client, options) or 0


class _ProgressLine:
    """One line on the terminal that says how far the daemon has read a large history. It is wiped at the end."""

    def __init__(self) -> None:
        self._line = ""

    def show(self, done: int, total: int) -> None:
        line = f"Reading the history: {done / total:.0%}" if done < total else ""
        if line != self._line:
            print(f"\r{' ' * len(self._line)}\r{line}", end="", file=sys.stderr, flush=True)
            self._line = line
