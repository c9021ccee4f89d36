"""Runs a command, and turns its failures into one line of text and an exit status."""

import os
from collections.abc import Sequence

from recall_client.api import Client
from recall_client.cli import terminal
from recall_client.cli.arguments import HelpRequested, parse
from recall_client.cli.declaration import COMMANDS, UsageError
from recall_client.connection import RecallError


def execute(argv: Sequence[str], project: str = "") -> int:
    """Run a command line, print any failure as one line, and return the exit status.

    A slash command gives its session's `project`, which `--project` then cannot change.
    """
    try:
        return _run(argv, project)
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


def _run(argv: Sequence[str], fixed_project: str) -> int:
    try:
        options = parse(argv)
    except HelpRequested as text:
        terminal.say(str(text))
        return 0
    command = COMMANDS[options.command]
    if fixed_project:
        options.require(not getattr(options, "project", ""), "--project works in a terminal only")
        options.project = fixed_project
    project = os.path.expanduser(getattr(options, "project", ""))
    if project and options.command != "forget" and not os.path.isdir(project):  # A deleted one can be forgotten.
        raise UsageError(f"--project takes a folder, and {project} is none.")
    try:
        client = Client(project or ("." if command.for_project else "/"))
    except FileNotFoundError:
        raise UsageError("the working directory no longer exists: `cd` to another.") from None
    client.on_progress = terminal.progress_bar("Reading the history")
    return command.run(client, options) or 0
