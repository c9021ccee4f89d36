"""How a command is declared: its help, its options, its slash command and the function that runs it."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence

from recall_client.api import Client

TYPE_CHECKING = False  # The classes here are plain ones, because typing and dataclasses are slow to import.
if TYPE_CHECKING:
    from typing import Any

Options = argparse.Namespace
Run = Callable[[Client, Options], int | None]  # Returns the exit status, or None for 0.


class UsageError(Exception):
    """The command line is wrong."""


class Option:
    """An option or a positional argument. It takes what `argparse`'s `add_argument` takes."""

    def __init__(self, name: str, **settings: Any) -> None:
        self.name, self.settings = name, settings


class Slash:
    """Makes a command available as `/recall:NAME`, which also needs the file `hooks/commands/NAME.md`."""

    def __init__(
        self, *, default: str = "", verbatim: bool = False, quotes_sessions: bool = False, keep_end: bool = False
    ) -> None:
        self.default = default  # The arguments if none are typed.
        self.verbatim = verbatim  # Its text is kept as typed, with quotes and spaces.
        self.quotes_sessions = quotes_sessions  # So "`recall X`" in its answer must not be changed to "`/recall:X`".
        self.keep_end = keep_end  # An answer that is too long loses its start rather than its end.


class Command:
    """One command. It has the name of the function that runs it, less a final underscore."""

    def __init__(
        self,
        run: Run,
        summary: str,
        *,
        examples: Sequence[str] = ("",),
        options: Sequence[Option] = (),
        slash: Slash | None = None,
        for_project: bool = True,
    ) -> None:
        """`examples` are the arguments after the name. A command that is `for_project` also takes `--project`."""
        self.run, self.name, self.summary = run, run.__name__.removesuffix("_"), summary
        self.examples, self.slash, self.for_project = examples, slash, for_project
        self.options = [*options, PROJECT] if for_project else options


class Group:
    """The commands under one heading of `recall --help`, in the order of their declaration."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.commands: list[Command] = []

    def command(self, summary: str, **details: Any) -> Callable[[Run], Run]:
        """Return a decorator that declares a function as a command. `details` are the keywords of `Command`."""

        def declare(run: Run) -> Run:
            self.commands.append(Command(run, summary, **details))
            return run

        return declare


def switch(name: str, meaning: str) -> Option:
    return Option(name, action="store_true", help=meaning)


def value(name: str, metavar: str, meaning: str) -> Option:
    return Option(name, metavar=metavar, default="", help=meaning)


def number(name: str, meaning: str, default: int = 0) -> Option:
    return Option(name, metavar="N", type=_whole_number, default=default, help=meaning)


def free_text(metavar: str, meaning: str) -> Option:
    """Take all the arguments that are not options, joined by spaces, as `options.text`."""
    return Option("text", metavar=metavar, nargs="?", default="", help=meaning)


def given(options: Options, *names: str) -> int:
    """Count those of the named options that have a value which is not blank."""
    return len([name for name in names if str(getattr(options, name) or "").strip()])


def require(options: Options, condition: object, message: str) -> None:
    """Raise UsageError, with a pointer to the command's help, unless the condition holds."""
    if not condition:
        raise UsageError(f"{message}. See `recall {options.command} --help`.")


def period(options: Options) -> dict[str, Any]:
    """Return the options of `PERIOD` as arguments for a method of `Client`."""
    require(options, options.until <= 0 or options.since < options.until, "--since is later than --until")
    return {"since": options.since, "until": options.until}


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
PERIOD = (
    Option("--since", metavar="DATE", type=start_of, default=0, help=_SINCE),
    Option("--until", metavar="DATE", type=_end_of, default=0, help="up to and including this day, or up to this time"),
)
