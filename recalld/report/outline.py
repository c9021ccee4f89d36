"""Summarises a session for the page's lists, so that the page parses its events only when asked.

The page groups by the reader's local day, which is not known here. Every time zone starts its days on a quarter hour,
so a session is summed up by quarter hours.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

import msgspec

from recalld.events import NOTES, Event, in_project
from recalld.history.render import agent_name
from recalld.search.passages import line_start
from recalld.text.terms import terms

_MINUTE = 60_000
_QUARTER = 15  # Minutes. A longer silence is a break, and does not count as time worked.
_REQUESTS = 3  # Kept for each quarter hour, to choose a title from.
_TITLE = 160  # Characters.
_TELLING = 4  # A request with fewer terms ("yes, continue") does not say what the work was.
_MARKUP = re.compile(r"^[#>\s]+(?:Plan: )?|\*\*|`|\\$|[\u2500-\u259f]", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]+\)")


class Quarter(msgspec.Struct):
    """Consecutive events of one quarter hour, on one branch."""

    first: int  # The first one's place in the session.
    at: int
    branch: str
    requests: list[str]  # Those that say what the work was.
    prompts: int
    commits: list[str]
    files: dict[str, int]  # How often each was edited. Those outside the project are left out.
    minutes: int  # A bit for each minute worked, so that parallel sessions count once.


class Outline(msgspec.Struct):
    """A session's summary for the page's lists."""

    id: str
    opening: str  # The title when no request or commit makes a better one.
    agent: str
    user: str  # The name that its prompts stand under.
    headless: bool
    notes: bool  # The pinned notes, which are searched but are no session.
    quarters: list[Quarter]


def outline(events: Sequence[Event]) -> Outline:
    """Summarise one session, which has at least one event."""
    worked = _minutes_worked(events)
    quarters, first = [], 0
    for (number, branch), group in groupby(events, lambda event: (event.at // (_QUARTER * _MINUTE), event.branch)):
        some = list(group)
        requests = (_headline(event.text) for event in some if event.opens_turn)
        quarters.append(
            Quarter(
                first=first,
                at=some[0].at,
                branch=branch,
                requests=[text for text in requests if len(set(terms(text))) >= _TELLING][:_REQUESTS],
                prompts=sum(event.opens_turn and event.kind != "message" for event in some),
                commits=[line_start(event.text, _TITLE) for event in some if event.kind == "commit"],
                files=Counter(event.text for event in some if event.kind == "edit" and in_project(event.text)),
                minutes=sum(1 << minute for minute in range(_QUARTER) if number * _QUARTER + minute in worked),
            )
        )
        first += len(some)
    session, last = events[0].session, events[-1]
    opening = "Pinned notes" if session == NOTES else _opening(events)
    user = "Someone" if last.foreign else "A script" if last.headless else "You"
    return Outline(session, opening, agent_name(last.client), user, last.headless, session == NOTES, quarters)


def _minutes_worked(events: Sequence[Event]) -> set[int]:
    minutes = {event.at // _MINUTE for event in events}
    gaps = (range(before, after) for before, after in pairwise(sorted(minutes)) if after - before <= _QUARTER)
    return minutes.union(*gaps)


def _opening(events: Sequence[Event]) -> str:
    """Return the first request; failing that, the first thing said or done."""
    texts = (_headline(event.text) for event in sorted(events, key=lambda event: not event.opens_turn))
    return next(filter(None, texts), f"Session {events[0].session[:8]}")


def _headline(text: str) -> str:
    """Return the first paragraph, on one line and without Markdown's marks or box drawing."""
    paragraph = text[:1000].strip().partition("\n\n")[0]
    return line_start(_LINK.sub(r"\1", _MARKUP.sub("", paragraph)), _TITLE)
