"""The one value that flows through Recall: something that happened in a session."""

from datetime import datetime
from typing import Literal

import msgspec

EventKind = Literal[
    # The user's words.
    "prompt",  # Opens a turn. `ref` names its parent record: a later event with the same `ref` rewinds it.
    "slash",  # Opens a turn, `ref` as above. `text` is "/name arguments", or "!command" for the user's own shell.
    "aside",  # Typed while the model worked. `status` is "rejected" when it was the reason for refusing a tool call.
    "answer",  # The reply to a "question", which `detail` repeats.
    "note",  # Pinned by the user, in the session `NOTES`. `ref` is its id; `status` "removed" retracts that id.
    # Words of neither the user nor the model. They never become a goal or a standing instruction.
    "message",  # Opens a turn. `status` is "agent", "scheduled", "sdk", "channel" or "unknown". No `ref` in mid-turn.
    # With `status` "hook" (a Stop hook's feedback) or "task" (a background task has ended), a message has no text.
    "paste",  # What the user pasted into the prompt before it.
    # The model's words.
    "reply",  # Text between tool calls, or the last word of a turn.
    "plan",  # `status` is "proposed", or "approved" for a plan that opens a turn in place of a prompt.
    "question",  # Asked with the question tool; `detail` lists the options.
    "summary",  # The client's own. `status` is "compact" or "away".
    # What was done.
    "read",  # `text` is a path, relative to the project root when it lies inside.
    "edit",  # Likewise; only edits that succeeded.
    "run",  # A shell command. `status` is "ok", "failed" (key lines in `detail`), "background" or "unfinished".
    "task",  # `text` is its subject, `ref` its id, `status` "pending", "in_progress", "completed" or "deleted".
    "commit",  # `text` is the subject, `ref` the short hash if it is known.
    "pr",  # `text` is the URL.
    "interrupt",  # The user stopped the turn, or (`status` "error", reason in `text`) the client did.
]

NOTES = "notes"
DEFAULT_CLIENT = "claude"  # The client of an event, session or hook that names none.
USER_KINDS = frozenset({"prompt", "slash", "aside", "answer", "note"})

_LAST_MOMENT = 253_402_300_799_000  # The end of the year 9999.


class Event(msgspec.Struct, frozen=True, gc=False):
    """`at` is in milliseconds since the epoch. Within a session, events keep the order in which they were taken."""

    kind: EventKind
    at: int
    text: str = ""
    status: str = ""
    ref: str = ""
    detail: str = ""
    session: str = ""
    branch: str = ""
    headless: bool = False  # No person drives the session: a script, a schedule or another agent does.
    client: str = DEFAULT_CLIENT  # The coding agent that ran the session.
    redated: bool = False  # Its own date lay in the future, so `at` is when it was taken in.
    # It is a session's first prompt, and nothing shows whether a person typed it or a script piped it in.
    maybe_piped: bool = False
    foreign: bool = False  # It came with a copied `.recall/` that the user has not adopted. Never written down.

    @property
    def id(self) -> str:
        return event_id(self.session, self.at)

    @property
    def opens_turn(self) -> bool:
        """Whether it is a request. Other input, such as a hook's feedback or an agent's report, continues the turn."""
        if self.kind == "message":
            return self.status in ("sdk", "scheduled", "channel")
        return self.is_input

    @property
    def is_input(self) -> bool:
        """Whether it was sent to the model, by anyone, to make it act."""
        return self.kind in ("prompt", "slash", "message") or (self.kind == "plan" and self.status == "approved")


def event_id(session: str, at: int) -> str:
    """Return the id that search shows and `recall log` opens: the start of the session id, then the time."""
    return f"{session[:8]}.{at:x}"


def in_project(path: str) -> bool:
    """Whether the path of a "read" or "edit" event lies inside the project."""
    return not path.startswith(("/", "~"))


def milliseconds(timestamp: str) -> int:
    """Convert an ISO 8601 time to milliseconds since the epoch; return 0 if it is not one."""
    try:
        at = round(datetime.fromisoformat(timestamp).timestamp() * 1000)
    except (ValueError, OverflowError):
        return 0
    return at if 0 < at < _LAST_MOMENT else 0
