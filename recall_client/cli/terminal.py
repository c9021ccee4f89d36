"""Prints all of the command line's output, escaped so that no stored text can control the terminal."""

import json
import os
import re
import sys

from recall_shim.shared import printable

_COLOURS = {
    r"^ *(?:error:|FAIL\b)": "31",
    r"^ *(?:note:|warn\b)": "33",
    r"^ok\b": "32",
    r"^(?:\w{3} \d\d? \w{3} \d{4}\b.*|\S+(?=: \d+ sessions?\b))": "1",  # A day; a project of the stand-up.
    r"^(?:/.*|\S+(?=  \d{4}-\d\d-\d\d).*)": "1",  # A project's path; the heading of a result or note.
}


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


def error(text: str) -> None:
    print(printable(f"recall: {text}"), file=sys.stderr, flush=True)


def document(markdown: str) -> None:
    """Show Markdown: rendered and paged on a terminal, plain in a pipe."""
    text = printable(markdown).rstrip("\n")
    if interactive():
        from recall_client.cli import pager

        pager.page(text)
    else:
        print(text, flush=True)


def confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
