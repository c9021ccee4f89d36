"""A project's history as one self-contained web page."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from recalld.capture.events import Event


def page(project: str, handoff: str, sessions: Iterable[Sequence[Event]]) -> Iterator[str]:
    yield f"<!doctype html><meta charset=utf-8><title>{escape(project)}</title><pre>{escape(handoff)}</pre>"
    for events in sessions:
        yield "".join(f"<pre>{escape(event.text)}</pre>" for event in events)
