"""Tells what a person typed from what the client and its wrappers put in their name."""

from recalld.clients.claude import speakers
from recalld.events import Event


def typed(text: str) -> Event | None:
    return Event("prompt", 0, words) if (words := speakers.typed(text)) else None
