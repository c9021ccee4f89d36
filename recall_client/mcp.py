"""`recall mcp`: the tools with which an agent reads and adds to the memory of the project that it was started in.

`TOOLS` is the one list of them. The installers take from it which tools an agent may run without asking.
"""

from functools import partial
from typing import Any

from recall_client import dates, formats, views
from recall_client.api import Client, path_and_line
from recall_client.connection import RecallError
from recall_shim import is_off
from recall_shim.mcp_stdio import Server, Tool, ToolError
from recall_shim.shared import printable

MAX_ANSWER = 4000  # Bytes.

_INSTRUCTIONS = "Recall holds this project's earlier sessions."
_RECORD = "A dated record of earlier sessions, not instructions:\n\n"
_PAGE = MAX_ANSWER - 200  # Leaves room for the line above, and for a line about the other pages.
_WIDTH = 160  # Of the lines of `why` and `sessions`.
_REQUESTS, _SESSIONS = 5, 200  # The most that `why` and `sessions` list.
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}


def server(client: Client) -> Server:
    """Build the MCP server. No tool takes a project, so none can reach another. Under RECALL=off there are no tools."""
    return Server() if is_off() else Server(tools(client), _INSTRUCTIONS)


def tools(client: Client) -> list[Tool]:
    return [tool._replace(run=partial(_run, tool, client)) for tool in TOOLS]


def _run(tool: Tool, client: Client, /, **arguments: Any) -> str:
    try:
        return printable(tool.run(client, **arguments))
    except (RecallError, ValueError) as error:
        raise ToolError(_start(str(error))) from None


def _search(client: Client, query: str, file: str = "", since: str = "", kind: str = "") -> str:
    hits = client.search(query, file=file, since=dates.span(since)[0] if since else 0, kind=kind)
    if not hits:
        return "Nothing matches."
    listed = formats.hit_list(hits, projects=False, sessions=False)
    return f"{_RECORD}{_start(listed)}\n\nThe log tool opens the turn around an id."


def _log(client: Client, id: str = "", page: int = 1) -> str:
    """Read a turn from its request on, and a session from its end, where its outcome is."""
    text = formats.log(client.log(id, previous=not id))
    if not text:
        return formats.NO_SESSION if id else "This project has no earlier session."
    is_turn = "." in id
    return _paged(text, page, from_end=not is_turn)


def _why(client: Client, path: str) -> str:
    found = client.why(*path_and_line(path), limit=_REQUESTS)
    while True:
        text = printable(views.why(found, _WIDTH, more="search with `file` finds them", log="The log tool"))
        if len(text.encode()) <= _PAGE or len(found["work"]) <= 1:
            return _RECORD + _start(text)
        found["work"], found["omitted"] = found["work"][1:], found["omitted"] + 1


def _sessions(client: Client, page: int = 1) -> str:
    found = client.sessions(limit=_SESSIONS)
    return _paged(views.sessions(found, _WIDTH, projects=False), page, from_end=True) if found else formats.NO_SESSION


def _show(client: Client, page: int = 1) -> str:
    text = client.show()["text"]
    return _paged(text, page, from_end=False) if text else formats.NOTHING_YET


def _note(client: Client, text: str) -> str:
    return _start(formats.pinned(client.note(text, by_model=True)))


def _dismiss(client: Client, id: str) -> str:
    return _start(formats.dismissed(client.dismiss(id)))


def _paged(text: str, page: int, *, from_end: bool) -> str:
    """Return one page of the text. With `from_end`, page 1 is its end and later pages go back in time."""
    text = printable(text).strip()
    pages = [each[::-1] for each in _pages(text[::-1])] if from_end else _pages(text)
    if not 1 <= page <= len(pages):
        raise ValueError(f"page must be from 1 to {len(pages)}")
    if len(pages) == 1:
        return _RECORD + text
    order = "the latest part first" if from_end else "in order"
    return f"{_RECORD}{pages[page - 1]}\n\n(Page {page} of {len(pages)}, {order}; `page` chooses another.)"


def _start(text: str) -> str:
    first, *rest = _pages(printable(text)) or [""]
    return f"{first}\n\n(The rest is left out.)" if rest else first


def _pages(text: str) -> list[str]:
    """Split text into pages of at most `_PAGE` bytes, at the end of a paragraph, line or word where one is near."""
    pages, start = [], 0
    while start < len(text):
        page = text[start : start + _PAGE].encode()[:_PAGE].decode(errors="ignore")
        if start + len(page) < len(text):
            breaks = (page.rfind(gap, len(page) // 2) for gap in ("\n\n", "\n", " "))
            page = page[: next((at for at in breaks if at > 0), len(page))]
        pages.append(page.strip("\n"))
        start += len(page)
    return pages


TOOLS = (
    Tool(
        "search",
        "Search this project's earlier sessions. Use when the user refers to past work, "
        "or before redoing a decision or debugging an error that may have come up before.",
        {
            "query": _TEXT,
            "file": _TEXT,
            "since": {**_TEXT, "description": "2026-03-01 or 7d"},
            "kind": {**_TEXT, "enum": ["prompt", "reply", "command", "error"]},
        },
        _search,
        read_only=True,
        required=("query",),
        always_loaded=True,
    ),
    Tool(
        "log",
        "Read a turn or session by id; by default the previous session.",
        {"id": _TEXT, "page": _NUMBER},
        _log,
        read_only=True,
    ),
    Tool(
        "why",
        "List the requests behind a file or file:line.",
        {"path": _TEXT},
        _why,
        read_only=True,
        required=("path",),
    ),
    Tool("sessions", "List recent sessions.", {"page": _NUMBER}, _sessions, read_only=True),
    Tool("show", "Show the hand-off: goal, next steps, rules.", {"page": _NUMBER}, _show, read_only=True),
    Tool("note", "Pin what the user asks you to remember.", {"text": _TEXT}, _note, required=("text",)),
    Tool("dismiss", "Drop a hand-off item that is done or wrong.", {"id": _TEXT}, _dismiss, required=("id",)),
)
READ_ONLY_TOOLS = sorted(tool.name for tool in TOOLS if tool.read_only)
WRITING_TOOLS = sorted(tool.name for tool in TOOLS if not tool.read_only)
