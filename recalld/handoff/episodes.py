"""Divides a session into episodes: a request that names its subject, with its follow-up turns such as "yes"."""

from collections.abc import Sequence

import msgspec

from recalld.events import Event
from recalld.handoff import cues
from recalld.handoff.surroundings import Commit
from recalld.history.memos import has_counted_memos, split_memos
from recalld.history.subjects import headline, names_a_subject
from recalld.history.turns import Turn
from recalld.text.blocks import blocks
from recalld.text.display import one_line

_OUTCOME_BYTES = 240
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


def episodes_of(turns: Sequence[Turn]) -> list[Episode]:
    """Return a session's episodes in order. The first that names a subject has the session's title as its request."""
    groups: list[list[Turn]] = []
    for turn in turns:
        if not groups or (_names_a_subject(turn) and not (_names_a_subject(groups[-1][0]) and _follows_up(turn))):
            groups.append([])
        groups[-1].append(turn)
    return [_episode(group) for group in groups]


def _names_a_subject(turn: Turn) -> bool:
    return bool(turn.request and names_a_subject(turn.request.text))


def _follows_up(turn: Turn) -> bool:
    """Whether a short request reacts to the work before it, as "no, use Postgres" and "commit the parser" do."""
    text = turn.events[0].text
    return len(text) <= _ROUTINE_CHARACTERS and (cues.has(cues.REACTS, text) or cues.has(cues.UPKEEP, text))


def _episode(turns: Sequence[Turn]) -> Episode:
    first, events = turns[0], [event for turn in turns for event in turn.events]
    edits: dict[str, list[int]] = {}
    for turn in turns:
        for path, at in {event.text: event.at for event in reversed(turn.events) if event.kind == "edit"}.items():
            edits.setdefault(path, []).append(at)
    closing = [*(turn for turn in reversed(turns) if turn.edited), *turns]
    reply = next((_without_memos(turn.reply) for turn in closing if turn.reply), "")
    return Episode(
        first.events[0].id,
        first.start,
        max(turn.end for turn in turns),
        events[-1].branch,
        headline(first.request) if first.request else "",
        one_line(" ".join(block.text for block in blocks(reply[:1500])), _OUTCOME_BYTES),
        _names_a_subject(first),
        tuple(Commit(e.at, e.ref, one_line(e.text, _OUTCOME_BYTES)) for e in events if e.kind == "commit"),
        edits,
    )


def _without_memos(reply: Event) -> str:
    return split_memos(reply.text)[0] if has_counted_memos(reply) else reply.text
