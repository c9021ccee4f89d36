"""The decorators that declare a command: its line in the help, its examples and its options."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence

from recall_client.api import Client

TYPE_CHECKING = False  # The classes here are plain ones, because typing and dataclasses are slow to import.
if TYPE_CHECKING:
    from typing import Any


class UsageError(Exception):
    """The command line is wrong."""


class Options(argparse.Namespace):
    """A parsed command line. `command` is the command's name."""

    def given(self, *names: str) -> int:
        """Count those of the named options that have a value which is not blank."""
        return len([name for name in names if str(getattr(self, name) or "").strip()])

    def require(self, condition: object, message: str) -> None:
        """Raise UsageError, with a pointer to the command's help, unless the condition holds."""
        if not condition:
            raise UsageError(f"{message}. See `recall {self.command} --help`.")

    def period(self) -> dict[str, Any]:
        """Return `SINCE` and `UNTIL` as arguments for a method of `Client`."""
        self.require(self.until <= 0 or self.since < self.until, "--since is later than --until")
        return {"since": self.since, "until": self.until}


Run = Callable[[Client, Options], int | None]  # Returns the exit status, or None for 0.


class Option:
    """An option or a positional argument, with the settings of `argparse`'s `add_argument`. It decorates a command."""

    def __init__(self, name: str, **settings: Any) -> None:
        self.name, self.settings = name, settings

    def __call__(self, run: Run) -> Run:
        vars(run).setdefault("options", []).insert(0, self)  # Decorators are applied from the bottom up.
        return run


class Command:
    """The topmost decorator of a command, which gets the function's name, less a final underscore."""

    def __init__(self, heading: str, summary: str, *, for_project: bool = True) -> None:
        """`heading` is one of those in `recall --help`. A command that is `for_project` also takes `--project`."""
        self.heading, self.summary, self.for_project = heading, summary, for_project

    def __call__(self, run: Run) -> Run:
        self.run, self.name = run, run.__name__.removesuffix("_")
        self.examples: Sequence[str] = getattr(run, "examples", [""])
        self.options: list[Option] = getattr(run, "options", [])
        if self.for_project:
            self.options.append(PROJECT)
        COMMANDS[self.name] = self
        return run


COMMANDS: dict[str, Command] = {}


def examples(*lines: str) -> Callable[[Run], Run]:
    """Add examples to a command's help. Each line holds the arguments that follow the command's name."""

    def add(run: Run) -> Run:
        vars(run)["examples"] = lines
        return run

    return add


def switch(name: str, meaning: str) -> Option:
    return Option(name, action="store_true", help=meaning)


def value(name: str, metavar: str, meaning: str) -> Option:
    return Option(name, metavar=metavar, default="", help=meaning)


def number(name: str, meaning: str, default: int = 0) -> Option:
    return Option(name, metavar="N", type=_whole_number, default=default, help=meaning)


def free_text(metavar: str, meaning: str) -> Option:
    """Take all the arguments that are not options, joined by spaces, as `options.text`."""
    return Option("text", metavar=metavar, nargs="?", default="", help=meaning)


def start_of(date: str) -> float:
    return _span(date)[0]


def _end_of(date: str) -> float:
    return _span(date)[1]


def _span(date: str) -> tuple[float, float]:
    from recall_client import dates

    try:
        return dates.span(date)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _whole_number(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text) or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


JSON = switch("--json", "print JSON, with times in UTC")
PROJECT = value("--project", "DIR", "a folder of the project (default: the working directory)")
_SINCE = "in local time: 2026-03-01, 2026-03-01T14:30, today, yesterday, 12h, 7d or 2w"
SINCE = Option("--since", metavar="DATE", type=start_of, default=0, help=_SINCE)
_UNTIL = "up to and including this day, or up to this time"
UNTIL = Option("--until", metavar="DATE", type=_end_of, default=0, help=_UNTIL)
