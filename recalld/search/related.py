"""Finds the earlier work that a first prompt returns to, and the messages that tell how it went.

The passage that matches a request best is usually the old request itself, which says nothing new. So the match only
picks sessions; within them, messages are chosen by their role.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from recalld.events import NOTES
from recalld.search.everyday import EVERYDAY, only_steers
from recalld.search.index_file import IndexFile
from recalld.search.match import Match, best
from recalld.search.passages import Kind, by_kind
from recalld.search.table import Floats, Ints
from recalld.text.terms import terms

_READ = 2000  # Characters of the prompt that count.
_TERMS = 12
_SPECIFIC = 5  # A prompt fully names a subject once its terms are together as rare as this many unique words.
_ENOUGH = 3.0  # The evidence needed to say anything.
_SESSIONS, _MESSAGES = 4, 14
_PIECES = 5  # Passages read of one message.
_RIVAL = 0.6  # A session is drawn on if it matches this well beside the best.
_ASSENTS = 6  # Turns that are looked at for the request which a "yes" or a "commit" serves.
_REQUESTS = (Kind.PROMPT, Kind.PLAN, Kind.MESSAGE)
_MATCHING = by_kind(1, dict.fromkeys((Kind.COMMAND, Kind.ERROR, Kind.EDIT, Kind.SUMMARY, Kind.PASTE), 0.5))

# Worth is a sum of terms, like log-odds: each point makes a message about three times as likely to hold a needed fact.
_ROLES = by_kind(-np.inf, {Kind.PROMPT: 0.4, Kind.REPLY: 0.8, Kind.SUMMARY: -0.9, Kind.PLAN: -0.4, Kind.COMMIT: 1.0})
_SESSION_MATCH, _TURN_MATCH, _OWN_MATCH = 10.0, 0.3, 1.0
_LONG_SESSION, _BUSY_TURN, _LATE_TURN, _BEFORE_MATCH = -0.6, 0.2, 0.7, -0.3


class Message(NamedTuple):
    """A message put together from its passages, the first of which is `number`. Not `whole` if its end was not read."""

    number: int
    session: str
    at: int
    kind: Kind
    speaker: str
    text: str
    whole: bool


class Source(NamedTuple):
    """A message that may be quoted, with the request that it serves."""

    message: Message
    request: Message | None
    worth: float


def related(file: IndexFile, prompt: str, session: str) -> list[Source]:
    """Return the messages of other sessions that may tell of the prompt's subject. Often there are none."""
    table, asked = file.table, terms(prompt[:_READ])
    if not len(table) or EVERYDAY.issuperset(asked):
        return []
    match = Match(file, asked, _TERMS, everyday=EVERYDAY)
    shown = [number for name in (session, NOTES) if (number := file.session_number(name)) is not None]
    numbers = np.flatnonzero(match.passages > 0.2)
    numbers = numbers[~np.isin(table.turn_session.take(table.turn.take(numbers)), shown)]
    numbers = numbers[best(table.at[numbers], match.passages[numbers] + match.turns[table.turn[numbers]], 400)]
    if not len(numbers) or _evidence(file, match, numbers[table.distinct(numbers)[:20]]) < _ENOUGH:
        return []
    return _sources(file, match, _turn_worth(file, match, numbers))


def _evidence(file: IndexFile, match: Match, leaders: Ints) -> float:
    """Score how surely the prompt returns to earlier work.

    It is high when the prompt names a subject and most of it stands in one place, in the same word order.

    Words that the history lacks count as the rarest, so a new subject scores low. So does a chore ("commit and push"),
    however often it was asked for.
    """
    turn = file.table.turn.item(leaders[0])
    together = match.passages.item(leaders[0]) + match.turns.item(turn) + 1.5 * match.holds_subject(turn)
    phrased = {term for _, passage in file.scan(leaders) for term in match.phrased(terms(passage.text))}
    return (together + match.share(phrased)) * math.sqrt(min(match.specificity, _SPECIFIC))


def _turn_worth(file: IndexFile, match: Match, matching: Ints) -> Floats:
    """Score each turn of the best-matching sessions. All other turns get minus infinity."""
    table = file.table
    turns = table.turn[matching]
    scores = match.passages[matching] * _MATCHING[table.kind[matching]] + match.turns[turns]
    sessions = table.turn_session[turns]
    scores = scores + 0.5 * match.sessions()[sessions]
    order = best(table.at[matching], scores, len(scores))
    leaders = order[np.sort(np.unique(sessions[order], return_index=True)[1])[:_SESSIONS]]
    worth = np.full(len(match.turns), -np.inf)
    for anchor, score in zip(turns[leaders], scores[leaders] / scores.max(), strict=True):
        if score >= _RIVAL:
            own = np.flatnonzero(table.turn_session == table.turn_session[anchor])
            worth[own] = (
                _SESSION_MATCH * score
                + _LONG_SESSION * math.log(len(own))
                + _TURN_MATCH * match.turns[own]
                + _BUSY_TURN * np.log1p(table.turn_length[own])
                + _LATE_TURN * np.arange(len(own)) / len(own)
                + _BEFORE_MATCH * (own < anchor)
            )
    return worth


def _sources(file: IndexFile, match: Match, turn_worth: Floats) -> list[Source]:
    """The best messages of these turns, but for their requests. Only a turn's last reply counts as its outcome."""
    table = file.table
    numbers = table.in_turns(np.flatnonzero(np.isfinite(turn_worth)))
    at, kinds = table.at[numbers], table.kind[numbers]
    starts = np.flatnonzero(np.append(True, (at[1:] != at[:-1]) | (kinds[1:] != kinds[:-1])))
    firsts, kinds, turns = numbers[starts], kinds[starts], table.turn[numbers[starts]]
    unwanted = np.where(kinds == Kind.REPLY, ~table.closing(firsts), firsts == table.turn_first[turns])
    worth = turn_worth[turns] + np.where(unwanted, -np.inf, _ROLES[kinds])
    worth += _OWN_MATCH * np.maximum.reduceat(match.passages[numbers], starts)
    places = best(at[starts], worth, _MESSAGES)

    read = cache(partial(_message, file))
    return [
        Source(message, _request(file, turns.item(place), read), worth.item(place))
        for place in places[np.isfinite(worth[places])].tolist()
        if (message := read(firsts.item(place)))
    ]


def _request(file: IndexFile, turn: int, read: Callable[[int], Message | None]) -> Message | None:
    """What opened the turn or, if that only steers, the request before it."""
    table = file.table
    own = (table.turn_session[: turn + 1] == table.turn_session[turn]).nonzero()[0]
    openings = table.turn_first[own[::-1][:_ASSENTS]].tolist()
    requests = filter(None, (read(number) for number in openings if table.kind.item(number) in _REQUESTS))
    nearest = next(requests, None)
    if nearest and only_steers(nearest.text):
        return next((request for request in requests if not only_steers(request.text)), nearest)
    return nearest


def _message(file: IndexFile, number: int) -> Message | None:
    """The message whose first passage this is."""
    first, *rest = file.passages_from(number, _PIECES + 1)
    if not first.speaker:
        return None
    texts = [first.text, *(passage.text for passage in takewhile(lambda passage: not passage.speaker, rest))]
    at, kind = file.table.at.item(number), Kind(file.table.kind.item(number))
    return Message(number, first.session, at, kind, first.speaker, "".join(texts[:_PIECES]), len(texts) <= _PIECES)
