"""Shows Markdown on a terminal, rendered a piece at a time so that the first screen comes at once."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Heading, Markdown
from rich.theme import Theme

_WIDTH = 120
_PIECE = 20_000  # Characters.
_STYLES = {"markdown.code": "cyan", "markdown.block_quote": "none", "markdown.h1": "bold underline"}


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Page(Markdown):
    """Keeps what plain Markdown would swallow from a conversation: line breaks, <tags>, &entities; and __names__."""

    elements = Markdown.elements | {"heading_open": _Heading}

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        text = re.sub(r"(?m)^- .*\n(?=\w)", "\\g<0>\n", text)  # A line after a list is not part of its last item.
        self.parsed = MarkdownIt().enable("table").disable(["html_block", "html_inline", "entity"]).parse(text)
        for block in self.parsed:
            for token in block.children or ():
                if token.type == "softbreak":
                    token.type = "hardbreak"
                elif token.type.startswith(("em_", "strong_")) and token.markup.startswith("_"):
                    token.type, token.tag, token.nesting, token.content = "text", "", 0, token.markup


def page(text: str) -> None:
    command = shlex.split(os.environ.get("PAGER", "less"))
    if not command or not shutil.which(command[0]):
        sys.stdout.writelines(_rendered(text))
        return
    environment = {**os.environ, "LESS": f"-FRX {os.environ.get('LESS', '')}"}  # Colours; no paging of one screen.
    with (
        suppress(BrokenPipeError),
        subprocess.Popen(command, stdin=subprocess.PIPE, encoding="utf-8", env=environment) as pager,
    ):
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the pager's.
        assert pager.stdin
        for piece in _rendered(text):
            pager.stdin.write(piece)
            pager.stdin.flush()


def _rendered(text: str) -> Iterator[str]:
    console = Console(width=min(shutil.get_terminal_size().columns, _WIDTH), theme=Theme(_STYLES))
    while text:
        cut = text.find("\n#", _PIECE) + 1 or len(text)
        piece, text = text[:cut], text[cut:]
        with console.capture() as output:
            console.print(_Page(piece), end="\n" if text else "")
        yield output.get()
