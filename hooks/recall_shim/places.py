"""The one list of the places where Recall keeps words of a project's conversations.

The daemon reads it for `forget`, and the client for `uninstall --purge`, which must work without a daemon. A new file
that holds such words needs a row here, and nothing else, to be erased by both.
"""

from enum import Enum
from typing import NamedTuple


class Area(Enum):
    """The folder that a place is in."""

    OUTPUT = "the project's output folder, usually .recall/"
    STATE = "the project's folder in the state"
    HOME = "the state, outside any project's folder"


class Holds(Enum):
    """What a file holds, which decides how words are taken out of it."""

    HISTORY = "the history or its mirror, which the history's store rewrites"
    TURNS = "turns that the history may lack, so it is searched and edited"
    QUOTES = "a hand-off that a person has edited, so it is edited too, or deleted to forget a session"
    PAGE = "a page that the user can have made again, so it is deleted when words leave the history"
    CACHE = "what Recall makes again by itself, so it is deleted at any change other than an append"


class Place(NamedTuple):
    area: Area
    pattern: str  # A glob, relative to the area.
    holds: Holds


# The first row that matches a file counts. A name like `.history.md.new` is what a crash left of a new version.
PLACES = (
    Place(Area.OUTPUT, "history.md", Holds.HISTORY),
    Place(Area.OUTPUT, "history.md*", Holds.TURNS),  # Such as an editor's backup.
    Place(Area.OUTPUT, "context.md", Holds.PAGE),
    Place(Area.OUTPUT, "context.edited-*.md", Holds.QUOTES),
    Place(Area.OUTPUT, "report.html", Holds.PAGE),
    Place(Area.STATE, "mirror/history.md", Holds.HISTORY),
    Place(Area.STATE, "lost/history.md", Holds.TURNS),
    Place(Area.STATE, "mirror/.*.new", Holds.CACHE),
    Place(Area.STATE, "lost/.*.new", Holds.CACHE),
    Place(Area.STATE, "caches/**/*", Holds.CACHE),  # The derived file.
    Place(Area.HOME, "handoffs/*", Holds.CACHE),  # The shim's copies of the hand-off, one for each checkout.
)


def patterns_in(area: Area) -> "list[str]":
    return [place.pattern for place in PLACES if place.area is area]
