"""Parses a command line. Nothing here prints or exits."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence

from recall_client.cli import manual
from recall_shim import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

Options = argparse.Namespace

_MAX_RESULTS = 1000
_AGENTS = "claude, codex, opencode or gemini"
_WITH_JSON = (
    "show", "search", "sessions", "standup", "resume", "why", "note", "dismiss", "goal", "fresh", "import", "export",
    "status",
)  # fmt: skip


class UsageError(Exception):
    """The command line is wrong."""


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
            raise HelpRequested(manual.overview())
        name, rest = rest[0], ["--help"]
    if name not in manual.COMMANDS:
        from difflib import get_close_matches

        guess = "".join(f" Did you mean `recall {close}`?" for close in get_close_matches(name, manual.COMMANDS, 1))
        raise UsageError(f"there is no command {name!r}.{guess} `recall --help` lists them.")
    parser = _Parser(name)
    _declare(parser)
    options = parser.read(rest)
    _check(parser, options)
    return options


def selection(options: Options) -> dict[str, Any]:
    """Return the options that choose entries, under the names that the API and the protocol use."""
    names = ("id", "session", "last", "all", "file", "branch", "kind", "limit", "since", "until")
    return {name: getattr(options, name) for name in names if name in options}


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: str) -> None:
        self.command = command
        summary = manual.COMMANDS[command][0]
        super().__init__(
            prog=f"recall {command}",
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=manual.examples(command),
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=79),
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def print_help(self, file: Any = None) -> NoReturn:
        raise HelpRequested(self.format_help().rstrip())

    def read(self, arguments: Sequence[str]) -> Options:
        """Parse the arguments. For a command that takes free text, any that is not exactly an option is text."""
        if self.get_default("text") is None:
            return self.parse_args(arguments, Options(command=self.command))
        flags: list[str] = []
        words: list[str] = []
        remaining = iter(arguments)
        for argument in remaining:
            action = self._option_string_actions.get(argument.partition("=")[0])
            if argument == "--":
                words += remaining
            elif action is None:
                words.append(argument)
            elif action.nargs == 0 or "=" in argument or (value := next(remaining, None)) is None:
                flags.append(argument)
            else:
                flags.append(f"{argument}={value}")
        options = self.parse_args(flags, Options(command=self.command))
        options.text = " ".join(words)
        return options


def _declare(parser: _Parser) -> None:
    add = parser.add_argument

    def switch(name: str, meaning: str) -> None:
        add(name, action="store_true", help=meaning)

    def value(name: str, metavar: str, meaning: str) -> None:
        add(name, metavar=metavar, default="", help=meaning)

    def text(metavar: str, meaning: str) -> None:
        add("text", metavar=metavar, nargs="?", default="", help=meaning)

    def period() -> None:
        from recall_client.dates import FORMS

        add("--since", metavar="DATE", type=_start_of, default=0, help=f"in local time: {FORMS}")
        add("--until", metavar="DATE", type=_end_of, default=0, help="up to and including this day, or up to this time")

    match parser.command:
        case "install":
            add("--agent", metavar="NAME", action="append", default=[], help=f"{_AGENTS} (default: those found)")
            switch("--no-service", "use no systemd or launchd: the first hook starts the daemon")
        case "hook":
            value("--agent", "NAME", f"whose hook it is: {_AGENTS} (default: claude)")
        case "uninstall":
            switch("--purge", "also erase each project's history and hand-off")
            switch("--yes", "do not ask before erasing a history")
        case "show":
            value("--branch", "NAME", "lead with this branch's latest work")
            value("--session", "ID", "lead with this session; the start of its id is enough")
        case "sessions":
            switch("--all", "list those of every project")
            period()
            add("--limit", metavar="N", type=_count, default=0, help="the latest N (default: 20, or all with --since)")
        case "standup":
            add("--since", metavar="DATE", type=_start_of, help="such as today or 7d (default: the last working day)")
        case "resume":
            text("ID|WORDS", "the start of a session's id, a search result's id, or words to search for")
            switch("--print", "print the command instead of running it")
        case "why":
            add("path", metavar="PATH[:LINE]", help="a file or folder; the end of a file's path is enough")
            add("--limit", metavar="N", type=_count, default=10, help="the latest N requests (default: 10)")
        case "dismiss":
            text("ID|TEXT", "the id in brackets after the item, or words that only it has")
            switch("--list", "list what was dismissed")
            value("--undo", "ID", "bring an item back")
        case "goal":
            text("TEXT", "the goal")
            switch("--undo", "drop the goal that you set")
        case "fresh":
            switch("--undo", "let the hand-off draw on all work again")
        case "log":
            add("id", metavar="ID", nargs="?", default="", help="a search result's id")
            value("--session", "ID", "one session; the start of its id is enough")
            period()
            add("--last", metavar="N", type=_count, default=0, help="only the latest N sessions")
        case "search":
            text("QUERY", "words or a whole question; it needs no quoting or escaping")
            switch("--all", "search every project")
            value("--file", "PATH", "only turns that touched this file")
            value("--branch", "NAME", "only turns on this branch")
            period()
            add("--kind", choices=("prompt", "reply", "command", "error"), default="", help="only such passages")
            add("--limit", metavar="N", type=_count, default=10, help="at most N results (default: 10)")
        case "note":
            text("TEXT", "the note")
            switch("--list", "list the pinned notes")
            value("--edit", "ID", "give a note this text")
            value("--remove", "ID", "unpin a note")
            value("--undo", "ID", "undo a note's latest edit or removal")
        case "import":
            add("transcripts", metavar="FILE", nargs="*", help="exports or transcripts (default: this project's)")
            switch("--all", "import every project that an agent has sessions for")
            switch("--force", "merge an export that seems to be another project's")
        case "export":
            add("file", metavar="FILE", help="where to write it; only an earlier export is replaced")
        case "forget":
            text("TEXT", "erase this text wherever it stands")
            value("--session", "ID", "erase one session")
            switch("--all", "erase all that is remembered of this project")
            switch("--yes", "do not ask first")
        case "share":
            value("--author", "NAME", "default: git's user.name")
        case "report":
            value("--output", "FILE", "where to write the page")
            switch("--no-open", "do not open a browser")
    if parser.command in _WITH_JSON:
        switch("--json", "print JSON, with times in UTC")
    if parser.command in (*manual.FOR_A_PROJECT, "status"):
        value("--project", "DIR", "a folder of the project (default: the working directory)")


def _check(parser: _Parser, options: Options) -> None:
    def given(*names: str) -> int:
        return sum(bool(str(getattr(options, name) or "").strip()) for name in names)

    if options.command == "note" and (given("text", "list", "remove", "undo") != 1 or given("edit") > given("text")):
        parser.error("give one of a note's text, --list, --edit ID TEXT, --remove ID and --undo ID")
    if options.command == "dismiss" and given("text", "list", "undo") != 1:
        parser.error("give one of an item's id or words, --list and --undo ID")
    if options.command == "goal" and given("text", "undo") != 1:
        parser.error("give the goal's text, or --undo")
    if options.command == "show" and given("branch", "session") > 1:
        parser.error("give --branch or --session, not both")
    if options.command == "import" and given("transcripts", "all") > 1:
        parser.error("give transcripts or --all, not both")
    if options.command == "why" and not given("path"):
        parser.error("give a path")
    if options.command == "forget" and given("text", "session", "all") != 1:
        parser.error("give one of a text, --session ID and --all")
    if options.command == "search" and not given("text", "file", "branch", "kind", "since", "until"):
        parser.error("give some words to search for")
    if options.command == "search" and options.limit > _MAX_RESULTS:
        parser.error(f"--limit can be {_MAX_RESULTS} at most")
    if options.command in ("search", "log", "sessions") and options.since >= options.until > 0:
        parser.error("--since is later than --until")


def _count(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text) or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _start_of(text: str) -> float:
    return _span(text)[0]


def _end_of(text: str) -> float:
    return _span(text)[1]


def _span(text: str) -> tuple[float, float]:
    from recall_client import dates

    try:
        return dates.span(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
