"""Works out which of a session's turns still stand. The index only grows, so it marks the others as undone."""

from collections.abc import Sequence

import msgspec

from recalld.events import Event, EventKind
from recalld.history.objections import may_object
from recalld.history.turns import turns_of


class Opening(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What the index remembers of the first event of a turn. A note counts as a turn of its own."""

    turn: int
    kind: EventKind
    at: int
    status: str
    ref: str
    may_object: bool

    @classmethod
    def of(cls, turn: int, event: Event) -> "Opening":
        return cls(turn, event.kind, event.at, event.status, event.ref, may_object(event))


def standing(openings: Sequence[Opening]) -> list[Opening]:
    """Return the turns that the user has not rewound, and the notes that no later one has replaced or removed."""
    refs = [opening.ref for opening in openings if opening.ref]
    if len(set(refs)) == len(refs):  # Only a repeated `ref` can undo anything.
        return list(openings)
    if openings[0].kind == "note":
        in_order = sorted(openings, key=lambda note: (note.at, note.status == "removed"))
        return list({note.ref or note.turn: note for note in in_order}.values())
    # In place of its time, each request carries its position, by which it is found again.
    requests = (Event(each.kind, place, status=each.status, ref=each.ref) for place, each in enumerate(openings))
    return [openings[turn.start] for turn in turns_of(requests)]
