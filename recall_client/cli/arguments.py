"""Parses a command line by the commands' declarations. Nothing here prints or exits."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence

from recall_client.cli.commands import HEADINGS
from recall_client.cli.declaration import COMMANDS, Command, Options, UsageError
from recall_shim import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# argparse looks on disk for a translation of each of its messages, which would slow the start of every command.
argparse._ = str  # type: ignore[attr-defined]


class HelpRequested(Exception):
    """The command line asks for the text that this exception carries."""


def parse(argv: Sequence[str]) -> Options:
    """Return the options, with the command's name as `command`."""
    if len(argv) > 2 and argv[0] == "--project":  # It may come before the command's name.
        argv = [argv[2], *argv[:2], *argv[3:]]
    name, *rest = argv or ["help"]
    if name in ("-V", "--version"):
        raise HelpRequested(f"recall {VERSION}")
    if name in ("-h", "--help", "help"):
        if not rest:
            raise HelpRequested(_overview())
        name, rest = rest[0], ["--help"]
    if name not in COMMANDS:
        from difflib import get_close_matches

        guess = "".join(f" Did you mean `recall {close}`?" for close in get_close_matches(name, COMMANDS, 1))
        raise UsageError(f"there is no command {name!r}.{guess} `recall --help` lists them.")
    return _Parser(COMMANDS[name]).read(rest)


def looks_like_option(argument: str) -> bool:
    """Whether it has the form of `-x`, `--name` or `--name=value`. "- item", "-5" and "-----BEGIN" do not."""
    return bool(re.fullmatch(r"--?[A-Za-z][\w-]*", argument.partition("=")[0]))


def _overview() -> str:
    parts = ["usage: recall COMMAND [options]", "Project memory for coding agents, kept on this machine."]
    for heading in HEADINGS:
        lines = [f"  {name:<11}{each.summary}" for name, each in COMMANDS.items() if each.heading == heading]
        parts.append("\n".join([f"{heading}:", *lines]))
    parts.append("To begin: `recall install`, then `recall import --all`.")
    return "\n\n".join(parts) + "\n`recall COMMAND --help` gives options and examples; `recall -V`, the version."


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: Command) -> None:
        self._name = command.name
        examples = [f"  recall {command.name} {example}".rstrip() for example in command.examples]
        super().__init__(
            prog=f"recall {command.name}",
            description=f"{command.summary[0].upper()}{command.summary[1:]}.",
            epilog="\n".join(["examples:", *examples]),
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=79),
            allow_abbrev=False,
        )
        for option in command.options:
            self.add_argument(option.name, **option.settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def print_help(self, file: Any = None) -> NoReturn:
        raise HelpRequested(self.format_help().rstrip())

    def read(self, arguments: Sequence[str]) -> Options:
        """Parse the arguments. Once free text has begun, any argument that is not exactly an option is more of it."""
        if self.get_default("text") is None:
            return self.parse_args(arguments, Options(command=self._name))
        flags: list[str] = []
        words: list[str] = []
        unknown = ""
        remaining = iter(arguments)
        for argument in remaining:
            action = self._option_string_actions.get(argument.partition("=")[0])
            if argument == "--":
                words += remaining
            elif action is None:
                if not words and looks_like_option(argument):
                    unknown = argument
                words.append(argument)
            elif action.nargs == 0 or "=" in argument or (value := next(remaining, None)) is None:
                flags.append(argument)
            else:
                flags.append(f"{argument}={value}")
        options = self.parse_args(flags, Options(command=self._name))
        # `recall search --force-with-lease` looks for another program's option, and there is nothing else it can mean.
        if unknown and not (self._name == "search" and len(words) == 1):
            self.error(f"there is no option {unknown}; if it is part of the text, put -- before it")
        options.text = " ".join(words)
        return options
