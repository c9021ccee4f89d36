"""Writes the page. The history goes in only as JSON, which the page's script shows as text."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template

import msgspec

from recalld.events import Event
from recalld.report.outline import outline
from recalld.report.search_data import SegmentBuilder, search_rules

# Joined into one script, in this order.
_SCRIPTS = """
dom time markdown history terms ranking marks search
address handoff filters month timeline results conversation reader main
"""


def page(project: str, handoff: str, sessions: Iterable[Sequence[Event]]) -> Iterator[str]:
    """Yield the HTML in chunks. `handoff` is Markdown; `sessions` are read one at a time, in any order."""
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
    builder = SegmentBuilder()
    for events in filter(None, sessions):
        yield _data("outline", outline(events))
        yield _data("events", [(e.kind, e.at, e.text, e.status, e.detail, e.ref[:12]) for e in events])
        for segment in builder.add(events):
            yield _data("segment", segment)
    yield _data("segment", builder.seal())
    yield f"<script>{script}</script>\n</body>\n</html>\n"


def _data(role: str, value: object) -> str:
    """Embed a value as JSON in a script element. "<" is escaped, so it can neither end that nor start a comment."""
    text = msgspec.json.encode(value).decode().replace("<", "\\u003c")
    return f'<script type="application/json" data-role="{role}">{text}</script>\n'


def _asset(name: str) -> str:
    return (files("recalld.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
