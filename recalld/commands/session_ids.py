"""Finds the session that a user means by an id."""

import re
from collections.abc import Collection

from recalld.clients.adapter import client_of, native_id
from recalld.errors import DaemonError
from recalld.history import legacy

_EVENT_ID = re.compile(r"[^.]{8}\.[0-9a-f]{9,12}")


def matching(sessions: Collection[str], id: str) -> list[list[str]]:
    """Return the names of each session that `id` fits: the start of its id or its agent's, or a search result's."""
    found = legacy.sessions_starting(sessions, id[:8] if _EVENT_ID.fullmatch(id) else id)
    return found or [[name] for name in sorted(sessions) if native_id(client_of(name), name).startswith(id)]


def resolve(sessions: Collection[str], start: str) -> list[str]:
    """Return the names under which the history holds the one session that `start` fits. Raises DaemonError."""
    match matching(sessions, start):
        case []:
            raise DaemonError(f"no session's id starts with {start!r}; `recall sessions` lists them", "not_found")
        case [names]:
            return names
        case several:
            listed = ", ".join(names[-1] for names in several[:5])
            raise DaemonError(f"{start!r} starts several session ids: {listed}", "bad_request")
