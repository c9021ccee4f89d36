"""Parses the Markdown of `history.md` into events. What a person added between the entries is passed over."""

import re
from typing import cast, get_args

from msgspec.structs import replace

from recalld.events import DEFAULT_CLIENT, Event, EventKind, milliseconds
from recalld.history import legacy
from recalld.history.escape import NEWLINE, unescape
from recalld.history.render import ITEMS

_KINDS = "|".join(get_args(EventKind))
COMMENT = re.compile(rf"<!-- (recall/1|detail|(?:{_KINDS})(?= \d{{4}}-))((?: [^\s>]{{1,4096}}){{0,8}}) -->")
_QUOTED = re.compile(r"\n {0,3}>(?: (.*)|$)", re.MULTILINE)


def parse(text: str) -> list[Event]:
    """Return the events in a text, including those that the original Recall plugin wrote. Never raises."""
    text = text.replace("\r\n", "\n").removeprefix("\ufeff")
    events = []
    for heading, body in legacy.sections(text):
        first = COMMENT.search(body)
        own = body.rfind("\n", 0, first.start()) + 1 if first else len(body)
        events += legacy.parse(heading, body[:own])
        events += _blocks(body[own:])
    return events


def values(words: str) -> dict[str, str]:
    """Parse the `name=value` words of a comment."""
    return {name: unescape(value) for name, _, value in (word.partition("=") for word in words.split(" "))}


def _blocks(text: str) -> list[Event]:
    events: list[Event] = []
    block = "", "", False, DEFAULT_CLIENT, False, False  # The fields of an event, from `session` to `maybe_piped`.
    pieces = COMMENT.split(text)
    for i in range(1, len(pieces), 3):
        before, kind, words, after = pieces[i - 1 : i + 3]
        if kind == "recall/1":
            given = values(words)
            session, branch = given.get("session", ""), given.get("branch", "")
            client = given.get("client", DEFAULT_CLIENT)
            block = session, branch, "headless" in given, client, "redated" in given, "piped" in given
            continue
        quote = unescape("\n".join(_QUOTED.findall(after)))
        if kind == "detail":
            events[-1:] = [replace(event, detail=quote) for event in events[-1:]]
            continue
        time, _, words = words[1:].partition(" ")
        given = values(words) if words else {}
        said, detail = (_code(before[before.rfind("\n") + 1 :]), quote) if kind in ITEMS else (quote, "")
        status, ref = given.get("status", ""), given.get("ref", "")
        events.append(Event(cast(EventKind, kind), milliseconds(time), said, status, ref, detail, *block))
    return events


def _code(line: str) -> str:
    text = line[line.find("`") : line.rfind("`") + 1].strip("`")
    if text.startswith(" ") and text.endswith(" "):
        text = text[1:-1]
    return unescape(text.replace(NEWLINE, "\n"))
