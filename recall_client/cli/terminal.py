"""Prints all of the command line's output, escaped so that no stored text can control the terminal."""

import json
import os
import re
import sys

from recall_client.cli.declaration import Options
from recall_client.connection import Progress, RecallError
from recall_shim.shared import printable

_COLOURS = {
    r"^ *(?:error:|FAIL\b)": "31",
    r"^ *(?:note:|warn\b)": "33",
    r"^ok\b": "32",
    r"^(?:\w{3} \d\d? \w{3} \d{4}\b.*|\S+(?=: \d+ sessions?\b))": "1",  # A day; a project of the stand-up.
    r"^(?:/.*|\S+(?=  \d{4}-\d\d-\d\d).*)": "1",  # A project's path; the heading of a result or note.
}


def open_streams() -> None:
    """Put /dev/null in the place of a standard stream that the caller closed, and print in UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, encoding="utf-8")  # noqa: SIM115 (it stays open until the exit)
            os.set_inheritable(stream.fileno(), True)  # It has taken the closed stream's descriptor.
            setattr(sys, name, stream)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]


def drop_unwritable_output() -> None:
    """Discard what a closed pipe or a full disk refused. Python would try again as it exits, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def interactive() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def say(text: str, *, wrap: bool = False) -> None:
    """Print the text safely. `wrap` is for prose: paths and commands are left whole, to be copied."""
    text = printable(text)
    if wrap and interactive():
        text = _wrapped(text)
    if interactive() and not os.environ.get("NO_COLOR"):
        for pattern, colour in _COLOURS.items():
            text = re.sub(pattern, f"\x1b[{colour}m\\g<0>\x1b[0m", text, flags=re.MULTILINE)
    if text:
        print(text, flush=True)


def width() -> int:
    """Return the columns to fill: 80 in a pipe."""
    if not (interactive() or "COLUMNS" in os.environ):
        return 80
    import shutil

    return max(min(shutil.get_terminal_size().columns, 120), 40)


def _wrapped(text: str) -> str:
    """Wrap long lines between words, keeping their indent."""
    import textwrap

    columns, lines = width(), []
    for line in text.split("\n"):
        lead = re.match(r" *(?:- |\w+:  +)?", line)  # With a bullet or a speaker's name.
        indent = " " * (lead.end() if lead else 0)
        lines.append(textwrap.fill(line, columns, subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(lines)


def say_json(value: object) -> None:
    print(printable(json.dumps(value, ensure_ascii=False, indent=2)), flush=True)


def answer(options: Options, data: object, text: str, *, wrap: bool = True) -> None:
    """Print `data` with --json, and else `text`."""
    if options.json:
        say_json(data)
    else:
        say(text, wrap=wrap)


def error(text: str) -> None:
    try:
        print(printable(f"recall: {text}"), file=sys.stderr, flush=True)
    except OSError:
        return  # There is nowhere to say it; the exit status still tells.


def document(markdown: str, otherwise: str) -> None:
    """Show Markdown, rendered and paged on a terminal and plain in a pipe. If there is none, say `otherwise`."""
    text = printable(markdown).rstrip("\n")
    if not markdown:
        say(otherwise)
    elif interactive():
        from recall_client.cli import pager

        pager.page(text)
    else:
        print(text, flush=True)


def progress_bar(label: str, *, at_once: bool = False) -> Progress | None:
    """Return a function that draws a bar until the work is done, or None if there is no terminal to draw it on.

    Unless `at_once`, the bar appears only at the first call, since most commands never report any progress.
    """
    display = None

    def show(done: int, total: int) -> None:
        nonlocal display
        if done < total and not display:
            from rich import console, progress

            columns = (label, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn())
            display = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            display.add_task(label)
        if display:
            display.update(display.task_ids[0], completed=done, total=total)
            if done < total:
                display.start()
            else:
                display.stop()

    if not sys.stderr.isatty():
        return None
    if at_once:
        show(0, 1)
    return show


def confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def confirm_erasure(question: str) -> bool:
    if not sys.stdin.isatty():
        raise RecallError("unconfirmed", "nothing was erased: there is no terminal to ask on, so add --yes.")
    if not (agreed := confirm(question)):
        say("Nothing was erased.")
    return agreed
