"""Names who said or did each event of a conversation on the page."""

from recalld.events import Event
from recalld.history.render import ITEMS
from recalld.history.speakers import USER, speaker_of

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


def label_of(event: Event) -> str:
    """Return the label that stands over the event. The page is read by the user, so it calls them "You"."""
    if event.kind in _ACTIONS:
        return _ACTIONS[event.kind]
    if event.kind == "note":
        return _NOTES.get(event.status, "Note")
    speaker = speaker_of(event)
    return ("You" if speaker == USER else speaker) + _MANNERS.get(event.kind, "")
