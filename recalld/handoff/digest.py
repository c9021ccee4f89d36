"""Summarises each session in a small record, so that only the latest few sessions need to be read again."""

import re
from collections.abc import Sequence

import msgspec

from recalld.handoff.checks import Check
from recalld.handoff.rules import Rule
from recalld.handoff.turns import Turn, latest_checks
from recalld.history.requests import opening_of, title_of
from recalld.text.blocks import blocks
from recalld.text.display import counted, one_line, size
from recalld.text.sentences import sentences
from recalld.text.speakers import USER, speaker_of
from recalld.text.terms import terms

# Also a URL, and the name of a slash command. A document given with "@" says what to do, so it is left in.
_PATH = re.compile(r"(?<![!-~])(?!@[!-~]{1,200}\.md\b)[!-.0-~]*+/[!-~]*")
_PATHS = 25
_TASKS = 20
_RULES = 100
_ORDERS = 30
_SHORT_TURNS, _SHORT_ACTIONS, _SHORT_BYTES = 2, 5, 1500  # The most that a short exchange has.
_NAMING_TERMS, _NAMING_CHARACTERS = 3, 8  # A request with fewer does not say what it is about.


class Task(msgspec.Struct, frozen=True, array_like=True):
    """An item of the agent's to-do list, in its last state."""

    at: int
    text: str
    is_open: bool


class Digest(msgspec.Struct, frozen=True, array_like=True):
    """A session's summary: its times, branch, standing instructions, tasks, checks and files."""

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
    short_orders: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()
    checks: tuple[Check, ...] = ()
    edited: tuple[str, ...] = ()  # The latest first.
    read: tuple[str, ...] = ()


def digest_of(session: str, turns: Sequence[Turn]) -> Digest:
    last = turns[-1].events[-1]
    headless = not any(turn.is_users or (turn.request and turn.request.status == "channel") for turn in turns)
    tasks = {event.ref: event for turn in turns for event in turn.tasks}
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
        rules=tuple(rule for turn in turns for rule in turn.rules)[-_RULES:],
        short_orders=tuple(dict.fromkeys(text for turn in turns for text in turn.short_orders))[-_ORDERS:],
        tasks=tuple(
            Task(task.at, one_line(task.text, 160), task.status in ("pending", "in_progress"))
            for task in list(tasks.values())[-_TASKS:]
        ),
        checks=tuple(latest_checks(turns)),
        edited=tuple(dict.fromkeys(path for turn in reversed(turns) for path in turn.edited))[:_PATHS],
        read=tuple(dict.fromkeys(path for turn in reversed(turns) for path in turn.read))[:_PATHS],
    )


def names_a_subject(turn: Turn) -> bool:
    """Whether the turn's request says what it is about, unlike "yes", "/commit" or a pasted log."""
    text = turn.request.text[:300] if turn.request else ""
    words = _PATH.sub("", text)
    return not text.startswith("!") and len(words) >= _NAMING_CHARACTERS and len(terms(words)) >= _NAMING_TERMS


def _is_short_exchange(turns: Sequence[Turn]) -> bool:
    if len(turns) > _SHORT_TURNS or sum(turn.actions for turn in turns) > _SHORT_ACTIONS:
        return False
    changed = any(turn.edited or turn.commits or turn.tasks for turn in turns)
    said = sum(size(event.text) for turn in turns for event in turn.events if event.kind == "reply")
    return not changed and said < _SHORT_BYTES and all(turn.kinds.isdisjoint(("plan", "question")) for turn in turns)


def _request_and_outcome(turns: Sequence[Turn]) -> str:
    """The session's closing recap; else its first clear request, with its commits or the reply to that request."""
    if told := sentences(turns[-1].recap)[:-1]:  # Its last sentence is a next step, which may be done by now.
        return f'{speaker_of(turns[-1].events[-1])}: "{one_line(" ".join(told), 300)}"'
    turn = next(filter(names_a_subject, turns), turns[0])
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
