"""Renders events as the Markdown of `history.md`, which `docs/formats.md` describes."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache

from recalld.clients.registry import speaker_name
from recalld.events import DEFAULT_CLIENT, NOTES, Event
from recalld.history.escape import NEWLINE, escape, escape_value

BLOCK = "<!-- recall/1 "

# Kinds that take one line of a list, with their label. The others are quoted under a speaker.
ITEMS = {
    "read": "Read",
    "edit": "Changed",
    "run": "Ran",
    "task": "Task",
    "commit": "Committed",
    "pr": "Pull request",
    "interrupt": "Interrupted",
}
_SPEAKERS = {
    "prompt": "You",
    "slash": "You",
    "aside": "You, meanwhile",
    "answer": "You answered",
    "note": "Note",
    "message": "Message",
    "paste": "Pasted",
    "reply": "{agent}",
    "plan": "Plan",
    "question": "{agent} asked",
    "summary": "Summary",
}
_DETAILS = {"answer": "To the question", "question": "Options"}
_TICKS = re.compile("`+")
_COMMENT = re.compile(r" ?<!-- [^\n]*? -->")
_EPOCH = datetime(1970, 1, 1)


def title(project: str) -> str:
    return f"# Recall history: {escape(project).replace(chr(10), ' ')}\n\n"


def agent_name(client: str) -> str:
    """Return the name under which a client's replies are shown."""
    return escape_value(speaker_name(client))


def iso(at: int) -> str:
    """Format a time as ISO 8601 in UTC, to the millisecond."""
    minute, rest = divmod(at, 60_000)
    return f"{_iso_minute(minute)}:{rest // 1000:02}.{rest % 1000:03}Z"


@lru_cache(maxsize=16)
def _iso_minute(minute: int) -> str:
    return (_EPOCH + timedelta(minutes=minute)).isoformat(timespec="minutes")


def render(events: Iterable[Event], marker: str = "", blank: bool = True) -> str:
    """Return the text to append to a file whose last block has `marker`, and which ends in a `blank` line or not.

    Rendering events in several parts gives the same bytes as rendering them at once.
    """
    parts, where, wanted = [], None, ""
    for event in events:
        block = event.session, event.branch, event.headless, event.client, event.redated, event.maybe_piped
        if block != where:
            where, wanted = block, _marker(event)
        item = event.kind in ITEMS
        opens_block = wanted != marker or event.is_input
        if not blank and (opens_block or not item):
            parts.append("\n")
        if opens_block:
            same_session = marker.split()[2:3] == wanted.split()[2:3]
            parts.append(f"{wanted}\n\n" if same_session else f"{_heading(event)} {wanted}\n\n")
        parts.append(_item(event) if item else _speech(event))
        marker, blank = wanted, not item
    return "".join(parts)


def readable(events: Iterable[Event]) -> str:
    """Render events without the comments, for showing."""
    text = _COMMENT.sub("", render(events))
    return re.sub(r"\n{3,}", "\n\n", text).replace("&#x3C;!--", "<!--")


def comment(event: Event) -> str:
    """Return the comment that gives an entry's kind, time, status and ref."""
    status = f" status={escape_value(event.status)}" if event.status else ""
    ref = f" ref={escape_value(event.ref)}" if event.ref else ""
    return f"<!-- {event.kind} {iso(event.at)}{status}{ref} -->"


def _marker(event: Event) -> str:
    headless = " headless=1" if event.headless else ""
    client = f" client={escape_value(event.client)}" if event.client != DEFAULT_CLIENT else ""
    redated = " redated=1" if event.redated else ""
    piped = " piped=maybe" if event.maybe_piped else ""
    branch = f" branch={escape_value(event.branch)}" if event.branch else ""
    return f"{BLOCK}session={escape_value(event.session)}{headless}{client}{redated}{piped}{branch} -->"


def _heading(event: Event) -> str:
    name = "Notes" if event.session == NOTES else f"Session {escape_value(event.session[:8])}"
    return " · ".join(filter(None, (f"## {name}", f"{_minute(event.at)} UTC", escape_value(event.branch))))


def _minute(at: int) -> str:
    return iso(at)[:16].replace("T", " ")


def _speech(event: Event) -> str:
    status = f" ({escape_value(event.status)})" if event.status else ""
    time = f" · {_minute(event.at)}" if event.is_input else ""
    speaker = _SPEAKERS[event.kind].format(agent=agent_name(event.client))
    text = f"**{speaker}**{status}{time} {comment(event)}\n{_quote(event.text)}\n"
    if event.detail:
        text += f"{_DETAILS.get(event.kind, 'Detail')}: <!-- detail -->\n{_quote(event.detail)}\n"
    return text


def _item(event: Event) -> str:
    text = escape(event.text).replace("\n", NEWLINE)
    if text:
        ticks = "`" * (max(map(len, _TICKS.findall(text))) + 1) if "`" in text else "`"
        padding = " " if text[0] in "` " or text[-1] in "` " else ""
        text = f" {ticks}{padding}{text}{padding}{ticks}"
    remark = event.ref if event.kind == "commit" else event.status
    remark = f" ({escape_value(remark).replace('`', '')})" if remark else ""
    return f"- {ITEMS[event.kind]}{text}{remark} {comment(event)}\n{_quote(event.detail, '  ')}"


def _quote(text: str, indent: str = "") -> str:
    if not text:
        return ""
    return "".join([f"{indent}> {line}\n" if line else f"{indent}>\n" for line in escape(text).split("\n")])
