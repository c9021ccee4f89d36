"""Reads what the original Recall plugin wrote into `history.md`.

It knew sessions by their first eight characters, gave a time only to the heading, and kept no outcomes.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from recalld.clients.claude.speakers import attribute
from recalld.clients.speakers import Words
from recalld.events import Event, EventKind, milliseconds
from recalld.privacy.private import Private
from recalld.privacy.redact import redact
from recalld.text.private_tags import TAG

HEADING = r"\n## Session ([\w-]{1,8}) — (\d{4}-\d\d-\d\d \d\d:\d\d)"
ENTRY = r"\n(?:\*\*(You|Claude):\*\* |  - `(\w{1,100})(?:: |(?=`)))"
CONTEXT_TITLE = "# Project Context — "
UNHEADED = "original"  # The session of entries that stand before any heading.

_HEADING = re.compile(HEADING, re.ASCII)
_ENTRY = re.compile(ENTRY)
_MARKUP = re.compile(f"{HEADING}|{ENTRY}")
_TOOLS: dict[str, EventKind] = {"Read": "read", "Bash": "run"}
_TOOLS |= dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit", "Write"), "edit")


def names_of(session: str) -> set[str]:
    """Return the names under which the history may hold a session: its id, and the plugin's short form of it."""
    return {session, session[:8]}


def sessions_starting(names: Iterable[str], start: str) -> list[list[str]]:
    """Return, for each session whose id begins with `start`, the names under which the history holds it."""
    found = sorted({name for name in names if name.startswith(start) or name == start[:8]})
    if start in found:
        return [[name for name in found if start in names_of(name) or name in names_of(start)]]
    longer = [name for name in found if not any(other != name and name in names_of(other) for other in found)]
    return [[name for name in found if name in names_of(session)] for session in longer]


def cursors_in(offsets_file: bytes) -> dict[str, dict[str, Any]]:
    """Return how far the original plugin had read each transcript, from the file in which it noted that."""
    with suppress(ValueError, RecursionError):
        offsets = msgspec.convert(json.loads(offsets_file), dict[str, int])
        return {session: {"offset": offset} for session, offset in offsets.items() if offset > 0}
    return {}


def without_keys(cursors: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Return the cursors that came from the plugin. It kept no keys, so the ledger has none for what it had read."""
    return {session: cursor for session, cursor in cursors.items() if cursor.keys() == {"offset"}}


def with_keys(cursor: dict[str, Any]) -> dict[str, Any]:
    """Mark such a cursor once the ledger has those keys."""
    return cursor | {"keys": True}


def sections(text: str) -> Iterator[tuple[tuple[str, str], str]]:
    """Split at the plugin's headings, into (session, time) and the text under it."""
    pieces = [UNHEADED, "", *_HEADING.split("\n" + text)]
    for i in range(0, len(pieces), 3):
        yield (pieces[i], pieces[i + 1]), pieces[i + 2]


def placed(events: list[Event], start: int, root: str, title: str) -> list[Event]:
    """Shift one session's events to begin at `start`, and make paths relative to the root, which `title` names."""
    folder, later = f"/{title.partition(' — ')[2].strip()}/", max(start - events[0].at, 0)

    def text(event: Event) -> str:
        if event.kind not in ("read", "edit"):
            return event.text
        return event.text.partition(f"{root}/" if event.text.startswith(f"{root}/") else folder)[2] or event.text

    return [replace(event, at=event.at + later, text=text(event)) for event in events]


def without_private(markdown: str) -> str:
    """Remove private spans, and their words where they recur under the same heading. The plugin's markup stays."""
    if not TAG.search(markdown):
        return markdown
    markdown = "\n" + markdown  # The markup is known by the line break before it.
    markups = list(_MARKUP.finditer(markdown))
    ends = [*(markup.start() for markup in markups), len(markdown)]
    private = Private()
    parts = [private.strip(markdown[: ends[0]], typed=False)]
    for markup, end in zip(markups, ends[1:], strict=True):
        is_prompt = markup[0].startswith("\n**You:")
        if markup[0].startswith("\n##"):
            private = Private()
        elif is_prompt:
            private.next_turn()
        text = markdown[markup.end() : end]
        said = text.rstrip()  # A span that is never closed must not take the line ends with it.
        parts += markup[0], private.strip(said, typed=is_prompt), text[len(said) :]
    return "".join(parts)[1:]


def parse(heading: tuple[str, str], text: str) -> list[Event]:
    """Parse the text under a heading. It is filtered here, since the plugin let secrets and private spans through."""
    session, start = heading[0], milliseconds(heading[1] + "Z")
    events: list[Event] = []
    pieces = _ENTRY.split(without_private(text))
    for i in range(1, len(pieces), 3):
        speaker, tool, said = pieces[i], pieces[i + 1], pieces[i + 2].strip()
        if speaker == "You":
            drafts = attribute(said)
        elif speaker:
            drafts = [Words("reply", said)]
        else:
            drafts = [Words(_TOOLS[tool], said.removesuffix("`"))] if tool in _TOOLS else []
        for kind, words, status in drafts:
            at = start + len(events)
            event = Event(kind, at, redact(words), status, session=session)
            events.append(replace(event, ref=f"{at:x}") if event.is_input else event)
    return events
