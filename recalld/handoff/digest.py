"""Summarises each session in a small record, so that only the latest few sessions need to be read again."""

import re
from collections.abc import Sequence

import msgspec

from recalld.clients.registry import may_be_piped
from recalld.events import Event
from recalld.handoff.checks import Check
from recalld.handoff.layout import item_key
from recalld.handoff.memos import Memo
from recalld.handoff.rules import Rule
from recalld.handoff.turns import StudiedTurn, latest_checks, once_for_each_turn
from recalld.history.requests import opening_of, title_of
from recalld.history.speakers import USER, speaker_of
from recalld.history.subjects import title_turn
from recalld.text.blocks import blocks
from recalld.text.display import counted, one_line, size
from recalld.text.sentences import sentences

_PATHS = 25
_OPEN_TASKS = 20
_CLOSED_TASKS = 60
_RULES = 100
_MEMOS = 1000
_TURN_STARTS = 25
_SHORT_TURNS, _SHORT_ACTIONS, _SHORT_BYTES = 2, 5, 1500  # The most that a short exchange has.
_EDITS_FILES = re.compile(  # A shell command that plainly changes the project's files.
    r"\b(?:sed|perl) (?:-\w+ )?-\w{0,3}i\b|\bgit (?:apply|restore|revert)\b|\bpatch -p"
    r"| --(?:fix|write)\b|\bcat >>? ?[\w.]"
)
_HANDOFF_FILE = "context.md"
_WRITES_A_FILE = (">", "sed -i", "perl -", "tee ", "cp ", "mv ", "patch", "write")


class Task(msgspec.Struct, frozen=True, array_like=True):
    """An item of the agent's task list, in its last state. `text` is empty if another session made the task."""

    at: int
    text: str
    is_open: bool
    key: str
    team_ref: str  # Its name in a list that a team's sessions share; else empty.


class Digest(msgspec.Struct, frozen=True, array_like=True):
    """A session's summary: its times, branch, standing instructions, memos, tasks, checks and files."""

    session: str
    start: int = 0
    end: int = 0
    branch: str = ""
    is_work: bool = False  # A person drove it, and it was more than a short exchange.
    headless: bool = False
    redated: bool = False
    foreign: bool = False
    request_and_outcome: str = ""  # In one line.
    rules: tuple[Rule, ...] = ()
    memos: tuple[Memo, ...] = ()
    tasks: tuple[Task, ...] = ()
    checks: tuple[Check, ...] = ()
    edited: tuple[str, ...] = ()  # The latest first.
    read: tuple[str, ...] = ()
    turn_starts: tuple[int, ...] = ()  # Of the latest turns.
    changed_at: int = 0  # The time of its last edit, also by the shell, or commit.
    committed_at: int = 0
    wrote_handoff_at: int = 0  # When the model last wrote to context.md.
    pull_request: str = ""  # The address of the last one that it opened while on `branch`.


def digest_of(session: str, turns: Sequence[StudiedTurn]) -> Digest:
    last = turns[-1].events[-1]
    headless = not any(map(_may_be_a_persons, turns))
    rules = [rule for turn in turns for rule in turn.rules]
    memos = [memo for turn in turns for memo in turn.memos]
    if len(turns) == 1 and may_be_piped(last.client):  # Its one prompt may be a stranger's text.
        rules, memos = [], [memo for memo in memos if memo.kind != "rule"]
    return Digest(
        session,
        start=turns[0].start,
        end=max(turn.end for turn in turns),
        branch=last.branch,
        is_work=not headless and not _is_short_exchange(turns),
        headless=headless,
        redated=last.redated,
        foreign=last.foreign,
        request_and_outcome=_request_and_outcome(turns),
        rules=tuple(rules[-_RULES:]),
        memos=tuple(memos[-_MEMOS:]),
        tasks=_tasks(turns),
        checks=tuple(latest_checks(turns)),
        edited=tuple(dict.fromkeys(path for turn in reversed(turns) for path in turn.edited))[:_PATHS],
        read=tuple(dict.fromkeys(path for turn in reversed(turns) for path in turn.read))[:_PATHS],
        turn_starts=tuple(turn.start for turn in turns[-_TURN_STARTS:] if not turn.is_wrap),
        changed_at=next(filter(None, map(_last_change, reversed(turns))), 0),
        committed_at=next((turn.end for turn in reversed(turns) if turn.commits), 0),
        wrote_handoff_at=max((event.at for event in turns[-1].events if _writes_handoff(event)), default=0),
        pull_request=_last_pull_request(turns, last.branch),
    )


def _last_pull_request(turns: Sequence[StudiedTurn], branch: str) -> str:
    events = (event for turn in reversed(turns) if "pr" in turn.kinds for event in reversed(turn.events))
    return next((event.text for event in events if event.kind == "pr" and event.branch == branch), "")


def _may_be_a_persons(turn: StudiedTurn) -> bool:
    return turn.is_users or bool(turn.request and (turn.request.status == "channel" or turn.request.maybe_piped))


@once_for_each_turn
def _last_change(turn: StudiedTurn) -> int:
    """Return the time of the turn's last change; 0 if it made none."""
    edited = set(turn.edited)
    return max((event.at for event in turn.events if _is_change(event, edited)), default=0)


def _is_change(event: Event, edited: set[str]) -> bool:
    if event.kind == "run":
        return event.status == "ok" and bool(_EDITS_FILES.search(event.text))
    return event.kind == "commit" or (event.kind == "edit" and event.text in edited)


def _writes_handoff(event: Event) -> bool:
    if event.kind == "edit":
        return event.text.rpartition("/")[2] == _HANDOFF_FILE
    return event.kind == "run" and _HANDOFF_FILE in event.text and any(way in event.text for way in _WRITES_A_FILE)


def _tasks(turns: Sequence[StudiedTurn]) -> tuple[Task, ...]:
    """Return the latest closed tasks, then the open ones."""
    tasks: dict[str, Task] = {}
    for event in (event for turn in turns for event in turn.tasks):
        team, _, number = event.ref.rpartition("/")  # 0.3.0 stored a team's task under its number alone.
        earlier = tasks.get(event.ref) or tasks.pop(number, None)
        tasks[event.ref] = Task(
            event.at,
            one_line(event.text, 160),
            is_open=event.status in ("pending", "in_progress"),
            key=earlier.key if earlier else item_key("t", f"{event.session} {event.ref}"),
            team_ref=event.ref if team else "",
        )
    closed = [task for task in tasks.values() if not task.is_open]
    return (*closed[-_CLOSED_TASKS:], *[task for task in tasks.values() if task.is_open][-_OPEN_TASKS:])


def _is_short_exchange(turns: Sequence[StudiedTurn]) -> bool:
    if len(turns) > _SHORT_TURNS or sum(turn.actions for turn in turns) > _SHORT_ACTIONS:
        return False
    if any(turn.changed_something or turn.tasks or turn.kinds & {"plan", "question"} for turn in turns):
        return False
    if any(turn.is_wrap and turn.memos for turn in turns):
        return False
    return sum(size(event.text) for turn in turns for event in turn.events if event.kind == "reply") < _SHORT_BYTES


def _request_and_outcome(turns: Sequence[StudiedTurn]) -> str:
    """Return the session's closing recap; else the request that it is named for, with its commits or the reply."""
    if told := sentences(turns[-1].recap)[:-1]:  # Its last sentence is a next step, which may be done by now.
        return f'{speaker_of(turns[-1].events[-1])}: "{one_line(" ".join(told), 300)}"'
    turn = title_turn(turns)
    if not turn.request:
        return "no request"
    speaker, words = speaker_of(turn.request), one_line(opening_of(turn.request), 110)
    request = f"«{words}»" if speaker == USER else f'{speaker}: "{title_of(turn.request) or words}"'
    if commits := [subject for each in turns for subject in each.commits]:
        count = "commit" if len(commits) == 1 else f"{counted(len(commits), 'commit')}, the last"
        return f'{request} → {count} "{one_line(commits[-1], 90)}"'
    if edited := {path for each in turns for path in each.edited}:
        return f"{request} → {counted(len(edited), 'file')} changed"
    reply = " ".join(block.text for block in blocks(turn.reply.text[:1000])) if turn.reply else ""
    return f'{request} → "{one_line(reply, 140)}"' if reply else f"{request} → no reply"
