"""Writes the page. The history goes in only as JSON, which the page's script shows as text."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template

import msgspec

from recalld.events import Event
from recalld.history.render import ITEMS
from recalld.history.speakers import USER, speaker_of
from recalld.history.turns import turns_of
from recalld.report.handoff_cards import Card
from recalld.report.outline import Outliner
from recalld.report.search_data import Segment, SegmentBuilder, search_rules

# Joined into one script, in this order.
_SCRIPTS = """
dom time markdown history words ranking marks search
address handoff filters period timeline results conversation reader main
"""
_ACTIONS = ITEMS | {"edit": "Edited"}
_NOTES = {
    "model": "Note pinned by the model",
    "step": "Next step",
    "dismissed": "Item dismissed",
    "goal": "Goal",
    "fresh": "Hand-off started over",
    "removed": "Note or correction removed",
}
_MANNERS = {"aside": ", meanwhile", "question": " asks"}


def page(
    project: str, handoff: Sequence[Card], sessions: Iterable[Sequence[Event]], resume_commands: Mapping[str, str]
) -> Iterator[str]:
    """Yield the HTML in chunks. The `sessions` are read one at a time, in any order."""
    style = _asset("report.css")
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    yield Template(_asset("report.html")).substitute(
        project=escape(project.encode(errors="replace").decode()),
        style=style,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )
    yield _data("handoff", handoff)
    yield _data("rules", search_rules())
    outliner, builder = Outliner(project, resume_commands), SegmentBuilder()
    for turns in filter(None, map(turns_of, sessions)):
        events = [event for turn in turns for event in turn.events]
        yield _data("outline", outliner.outline(turns))
        yield _data("events", [(e.kind, e.at, _label(e), e.text, e.status, e.detail, e.ref[:12]) for e in events])
        yield from map(_segment_data, builder.add(turns))
    yield _segment_data(builder.last)
    yield f"<script>{script}</script>\n</body>\n</html>\n"


def _label(event: Event) -> str:
    """Return the label that stands over the event. The page is read by the user, so it calls them "You"."""
    if event.kind in _ACTIONS:
        return _ACTIONS[event.kind]
    if event.kind == "note":
        return _NOTES.get(event.status, "Note")
    speaker = speaker_of(event)
    return ("You" if speaker == USER else speaker) + _MANNERS.get(event.kind, "")


def _segment_data(segment: Segment) -> str:
    index = {"letters": list(segment.letters.items()), "passages": segment.passages}
    return _data("words", segment.words()) + _data("beginnings", segment.beginnings()) + _data("segment", index)


def _data(role: str, value: object) -> str:
    """Embed a value as JSON in a script element. "<" is escaped, so it can neither end that nor start a comment."""
    text = msgspec.json.encode(value).decode().replace("<", "\\u003c")
    return f'<script type="application/json" data-role="{role}">{text}</script>\n'


def _asset(name: str) -> str:
    return (files("recalld.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
