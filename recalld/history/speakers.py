"""Names the speaker of an event, for the hand-off and for what search recalls."""

from recalld.clients.registry import speaker_name
from recalld.events import Event
from recalld.text.display import one_line

USER = "User"
SENDERS = {"agent": "Another agent", "scheduled": "A schedule", "sdk": "A script", "channel": "A channel"}


def speaker_of(event: Event) -> str:
    """The name that the event's words stand under. Only `USER` is the user of this memory."""
    if event.kind == "message":
        return SENDERS.get(event.status, "A message")
    if event.kind == "paste":
        return "Pasted"
    if event.kind == "plan":
        return f"Plan ({one_line(event.status, 20)})"
    if event.kind in ("reply", "question"):
        return speaker_name(event.client)
    if event.kind == "summary":
        return f"{speaker_name(event.client)}'s recap"
    if event.kind == "note" and event.status == "model":
        return "The model's note"
    if event.foreign:
        return "Someone"
    if event.maybe_piped:
        return "Typed or piped in"
    return "A script" if event.headless else USER
