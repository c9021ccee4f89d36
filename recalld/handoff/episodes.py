"""Divides a session into episodes: a request that names its subject, with its follow-up turns such as "yes"."""

from collections.abc import Sequence

import msgspec

from recalld.events import Event
from recalld.handoff import cues
from recalld.handoff.digest import names_a_subject
from recalld.handoff.situation import Commit
from recalld.handoff.turns import Turn, extended
from recalld.history.requests import opening_of, title_of
from recalld.text.blocks import LOG, blocks
from recalld.text.display import one_line
from recalld.text.speakers import USER, speaker_of

_REQUEST_BYTES = _OUTCOME_BYTES = 240
_ROUTINE_CHARACTERS = 100  # A longer request is never just "go ahead".


class Episode(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A request and its follow-up turns, with their outcome, commits and edits."""

    id: str  # Of its first event.
    start: int
    end: int
    branch: str
    request: str  # After its speaker, unless that is the user.
    outcome: str  # The start of the reply to its last change, or else to its request.
    is_clear: bool  # Only a session's first episode can lack a clear request.
    commits: tuple[Commit, ...]
    edits: dict[str, list[int]]  # By path, the time of each turn's first edit.


def episodes_of(events: Sequence[Event]) -> list[Episode]:
    """Return a session's episodes in order, without the turns that a rewind has undone."""
    groups: list[list[Turn]] = []
    for turn in extended([], events):
        if not groups or _is_clear(turn):
            groups.append([])
        groups[-1].append(turn)
    return [_episode(turns) for turns in groups]


def _is_clear(turn: Turn) -> bool:
    if not (turn.request and names_a_subject(turn)):
        return False
    text = turn.request.text
    if len(text) > _ROUTINE_CHARACTERS:
        return True
    carries_on = cues.has(cues.REACTS, text) or cues.has(cues.UPKEEP, text)
    return not carries_on and (not text.isascii() or cues.is_more_than_routine(text))


def _episode(turns: Sequence[Turn]) -> Episode:
    first, events = turns[0], [event for turn in turns for event in turn.events]
    edits: dict[str, list[int]] = {}
    for turn in turns:
        for path, at in {event.text: event.at for event in reversed(turn.events) if event.kind == "edit"}.items():
            edits.setdefault(path, []).append(at)
    closing = [*(turn for turn in reversed(turns) if turn.edited), *turns]
    reply = next((turn.reply.text for turn in closing if turn.reply), "")
    return Episode(
        first.events[0].id,
        first.start,
        max(turn.end for turn in turns),
        events[-1].branch,
        _request(first.request) if first.request else "",
        one_line(" ".join(block.text for block in blocks(reply[:1500])), _OUTCOME_BYTES),
        _is_clear(first),
        tuple(Commit(e.at, e.ref, one_line(e.text, _OUTCOME_BYTES)) for e in events if e.kind == "commit"),
        edits,
    )


def _request(event: Event) -> str:
    words = title_of(event) or opening_of(event) or LOG
    speaker = "Plan" if event.kind == "plan" else speaker_of(event)
    return one_line(words if speaker == USER else f"{speaker}: {words}", _REQUEST_BYTES)
