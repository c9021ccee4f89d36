"""What a search takes and what it gives."""

from typing import Literal

import msgspec

PASSAGE = 600  # The most characters in a hit.


class Query(msgspec.Struct, frozen=True):
    """The text and filters of a search. Any text is valid; with none, the newest passages are listed.

    `file` keeps turns that read or edited a path: whole, its last components, or a folder.
    `since` and `until` are milliseconds since the epoch; 0 is open and `until` is exclusive.
    Hits that score below `least_score` may be left out, which saves reading them.
    """

    text: str
    file: str = ""
    branch: str = ""
    since: int = 0
    until: int = 0
    kind: Literal["", "prompt", "reply", "command", "error"] = ""
    limit: int = 10
    least_score: float = 0


class Hit(msgspec.Struct, frozen=True):
    """One search result. `id` is the event's, and `kind` one of a query's kinds, "edit", "message" or "paste".

    `score` is relative to the best that the query could score, so hits from several projects can be merged.
    """

    id: str
    session: str
    at: int
    kind: str
    branch: str
    text: str
    score: float
    overruled_by: str = ""  # The start of the user's next prompt, if that rejected what the hit says.
