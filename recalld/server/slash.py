"""Answers to the plugin's slash commands. They take the options of the `recall` commands of the same name."""

import shlex
from argparse import Namespace
from collections.abc import Awaitable, Callable
from typing import Any

from recall_client import formats
from recall_client.cli import arguments as command_line

Call = Callable[[dict[str, Any]], Awaitable[Any]]

NAMES = ("log", "note", "pause", "save", "search", "show", "status", "unpause")

_LIMIT = 9000  # UTF-16 units. Claude Code shows a hook's text whole up to 10,000.


async def answer(name: str, arguments: str, call: Call) -> str:
    """The text to show for `/recall:<name> <arguments>`, a failure's message included. Only cancellation escapes."""
    if name not in NAMES:
        return f"Recall's daemon has no command /recall:{formats.printable(name)}. /recall:setup updates it."
    try:
        options = command_line.parse([name, *_split(name, arguments.strip())])
        if options.project:
            raise command_line.UsageError("--project works in a terminal only.")
        text = await _run(options, call)
    except Exception as error:
        text = str(error).replace(f"recall {name}", f"/recall:{name}")
    return _fitted(formats.printable(text), name)


def _split(name: str, arguments: str) -> list[str]:
    """What is typed here has passed no shell: a note stays as it is, and an apostrophe or backslash is text."""
    if name == "note" and arguments.partition(" ")[0] not in ("--list", "--remove", "--help"):
        return ["--", arguments] if arguments else ["--list"]
    words = shlex.shlex(arguments, posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    try:
        return list(words)
    except ValueError:
        return arguments.split()


async def _run(options: Namespace, call: Call) -> str:
    match options.command:
        case "save":
            return formats.saved(await call({"op": "save"}))
        case "show":
            return (await call({"op": "show"}))["text"] or formats.NOTHING_YET
        case "log":
            chosen = command_line.selection(options)
            if not any(chosen.values()):
                chosen["last"] = 1
            return formats.log(await call({"op": "log", **chosen})) or formats.NO_SESSION
        case "search":
            hits = await call({"op": "search", "query": options.text, **command_line.selection(options)})
            return formats.hits(hits, projects=options.all, log_command="recall log" if options.all else "/recall:log")
        case "note" if options.list:
            return formats.notes(await call({"op": "notes"}))
        case "note" if options.remove:
            return formats.unpinned(await call({"op": "unnote", "id": options.remove}))
        case "note":
            return formats.pinned(await call({"op": "note", "text": options.text}))
        case "pause" | "unpause":
            await call({"op": options.command})
            return formats.PAUSED if options.command == "pause" else formats.UNPAUSED
        case _:
            project = await call({"op": "check"})
            daemon = await call({"op": "status"})
            daemon["projects"] = [project]
            return formats.status(daemon)


def _fitted(text: str, name: str) -> str:
    """Of a long log the end is kept; of anything else, the start."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _LIMIT:
        return text.rstrip()
    notice = f"(Cut short: `recall {name}` in a terminal shows all of it.)"
    if name == "log":
        return f"{notice}\n…{units[-2 * _LIMIT :].decode('utf-16-le', 'ignore').rstrip()}"
    return f"{units[: 2 * _LIMIT].decode('utf-16-le', 'ignore')}…\n{notice}"
