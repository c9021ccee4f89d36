"""Summarises a session for the page's lists, so that the page parses its events only when asked.

The page groups by the reader's local day, which is not known here. Every time zone starts its days on a quarter hour,
so a session is summed up by quarter hours.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

import msgspec

from recalld.events import NOTES, Event, in_project
from recalld.history.render import agent_name
from recalld.history.subjects import EVERYDAY, session_title
from recalld.history.turns import Turn
from recalld.search.passages import line_start
from recalld.text.terms import terms

_MINUTE = 60_000
_QUARTER = 15  # Minutes. A longer silence is a break, and does not count as time worked.
_LINE = 160  # Characters, of a commit's subject or a pull request's title.
_PULL_REQUEST = re.compile(r"https?://[\w./:%~-]+/(\d+)")
_TITLE_OPTION = re.compile(
    r"""\b(?:pr|mr) create\b.*? (?:--title|-t)[ =](?:"((?:[^"\\$]|\\.)+)"|'([^']+)')""", re.DOTALL
)
_WORD = re.compile(r"[a-zà-öø-ɏа-яё]{4,}")  # In other scripts a term is often only part of a word.


class Result(msgspec.Struct, omit_defaults=True):
    """A commit, or a pull request with its `url`."""

    at: int
    text: str
    url: str = ""


class Quarter(msgspec.Struct):
    """Consecutive events of one quarter hour, on one branch."""

    first: int  # The first one's place in the session.
    at: int
    branch: str
    prompts: int
    commits: list[Result]
    pulls: list[Result]
    files: list[str]  # The most often edited first. Those outside the project are left out.
    minutes: list[int]  # Those worked, counted from the epoch, so that parallel sessions count once.


class Resume(msgspec.Struct):
    """A command for the user to copy, and the label of its button."""

    label: str
    command: str


class Outline(msgspec.Struct):
    """A session's summary for the page's lists."""

    id: str
    title: str
    agent: str
    unattended: bool  # Another agent or a script drove it.
    notes: bool  # The pinned notes, which are searched but are no session.
    resume: Resume | None
    subjects: list[str]  # The words of its title and commits that could name a subject.
    quarters: list[Quarter]


class Outliner:
    """Summarises the sessions of one project. `resume_commands` has those of the sessions that can be continued."""

    def __init__(self, project: str, resume_commands: Mapping[str, str]) -> None:
        self._resume_commands = resume_commands
        self._no_subject = EVERYDAY.union(terms(project))
        self._spellings: dict[int, str] = {}  # One for each term, so that all sessions name a subject alike.

    def outline(self, turns: Sequence[Turn]) -> Outline:
        """Summarise one session, which has at least one turn."""
        events = [event for turn in turns for event in turn.events]
        session, last = events[0].session, events[-1]
        title = "Pinned notes" if session == NOTES else (session_title(turns) or f"Session {session[:8]}")
        commits = [event.text for event in events if event.kind == "commit"]
        return Outline(
            id=session,
            title=title,
            agent=agent_name(last.client),
            unattended=last.headless,
            notes=session == NOTES,
            resume=self._resume(session),
            subjects=self._subjects(" ".join([title, *commits])),
            quarters=list(_quarters(events)),
        )

    def _resume(self, session: str) -> Resume | None:
        if session == NOTES:
            return None
        if session in self._resume_commands:
            return Resume("Copy to resume", self._resume_commands[session])
        return Resume("Not resumable; copy", shlex.join(["recall", "show", "--session", session]))

    def _subjects(self, text: str) -> list[str]:
        without_paths = " ".join(token for token in text.lower().split() if "/" not in token and "@" not in token)
        found = []
        for word in _WORD.findall(without_paths):
            found += [self._spellings.setdefault(term, word) for term in terms(word) if term not in self._no_subject]
        return list(dict.fromkeys(found))


def _quarters(events: Sequence[Event]) -> Iterator[Quarter]:
    worked, pulls = _minutes_worked(events), _pull_requests(events)
    first = 0
    for (number, branch), group in groupby(events, lambda event: (event.at // (_QUARTER * _MINUTE), event.branch)):
        some = list(group)
        edits = Counter(event.text for event in some if event.kind == "edit" and in_project(event.text))
        yield Quarter(
            first=first,
            at=some[0].at,
            branch=branch,
            prompts=sum(event.opens_turn and event.kind != "message" for event in some),
            commits=[Result(event.at, line_start(event.text, _LINE)) for event in some if event.kind == "commit"],
            pulls=[pulls.pop(event.text) for event in some if event.kind == "pr" and event.text in pulls],
            files=[path for path, _ in edits.most_common()],
            minutes=[minute for minute in range(number * _QUARTER, (number + 1) * _QUARTER) if minute in worked],
        )
        first += len(some)


def _minutes_worked(events: Sequence[Event]) -> set[int]:
    minutes = {event.at // _MINUTE for event in events}
    gaps = (range(before, after) for before, after in pairwise(sorted(minutes)) if after - before <= _QUARTER)
    return minutes.union(*gaps)


def _pull_requests(events: Sequence[Event]) -> dict[str, Result]:
    """Return the pull requests by address. Each is named by the title in the command that made it, or by its branch."""
    found: dict[str, Result] = {}
    for place, event in enumerate(events):
        if event.kind == "pr" and (address := _PULL_REQUEST.fullmatch(event.text)):
            # Some agents record the address before the command, and others after it.
            beside = [*events[place + 1 : place + 2], *events[place - 1 : place]]
            options = (_TITLE_OPTION.search(other.text) for other in beside if other.kind == "run")
            title = next((option[1] or option[2] for option in options if option), event.branch)
            found.setdefault(event.text, Result(event.at, line_start(f"#{address[1]} {title}", _LINE), event.text))
    return found
