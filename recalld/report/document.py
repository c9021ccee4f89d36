"""Writes the page. The history goes in only as JSON, which the page's script shows as text."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template

import msgspec

from recalld.events import NOTES, Event

_SCRIPTS = ("text.js", "conversation.js", "charts.js", "report.js")


class _Outline(msgspec.Struct):
    """What the timeline and the charts need, so that the page reads a session's events only when asked."""

    id: str
    title: str
    start: int
    end: int
    branch: str
    turns: list[int]  # When each began.
    files: dict[str, int]  # How often each was edited.
    commits: int


def page(project: str, handoff: str, sessions: Iterable[Sequence[Event]]) -> Iterator[str]:
    """The HTML in chunks. `handoff` is Markdown; `sessions` are read one at a time."""
    style, script = _asset("report.css"), "".join(map(_asset, _SCRIPTS))
    yield Template(_asset("report.html")).substitute(
        project=escape(project.encode(errors="replace").decode()),
        style=style,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )
    yield _data("handoff", handoff)
    for events in sessions:
        if events and events[0].session != NOTES:
            yield _data("outline", _outline(events))
            yield _data("events", [(e.kind, e.at, e.text, e.status, e.detail, e.ref[:12]) for e in events])
    yield f"<script>{script}</script>\n</body>\n</html>\n"


def _outline(events: Sequence[Event]) -> _Outline:
    turns = [event for event in events if event.opens_turn]
    openings = (event.text for event in (*(turn for turn in turns if turn.kind != "slash"), *turns, *events))
    title = next(filter(None, openings), "")[:1000].lstrip("# \n").partition("\n\n")[0]
    return _Outline(
        id=events[0].session[:8],
        title=" ".join(title.split())[:200],
        start=min(event.at for event in events),
        end=max(event.at for event in events),
        branch=events[-1].branch,
        turns=[turn.at for turn in turns],
        files=Counter(event.text for event in events if event.kind == "edit"),
        commits=sum(event.kind == "commit" for event in events),
    )


def _data(role: str, value: object) -> str:
    """With no "<" in it, JSON can neither end its element nor start a comment."""
    text = msgspec.json.encode(value).decode().replace("<", "\\u003c")
    return f'<script type="application/json" data-role="{role}">{text}</script>\n'


def _asset(name: str) -> str:
    return files("recalld.report").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
