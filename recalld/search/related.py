"""Finds the earlier work that a first prompt returns to, and the passages that tell how it went.

The passage that matches a request best is usually the old request itself, which says nothing new. So the match only
picks sessions; within them, passages are chosen by their role.
"""

import math

import numpy as np

from recalld.events import NOTES
from recalld.search.everyday import EVERYDAY
from recalld.search.excerpts import excerpts
from recalld.search.index_file import IndexFile
from recalld.search.match import Match, best
from recalld.search.passages import Kind, by_kind
from recalld.search.query import Hit
from recalld.search.table import Floats, Ints
from recalld.text.terms import terms

_READ = 2000  # Characters of the prompt that count.
_TERMS = 12
_SPECIFIC = 5  # A prompt fully names a subject once its terms are together as rare as this many unique words.
_ENOUGH = 3.2  # The evidence needed to say anything.
_SESSIONS, _PASSAGES = 4, 32
_RIVAL = 0.6  # A session is drawn on if it matches this well beside the best.
_MATCHING = by_kind(1, {Kind.COMMAND: 0.5, Kind.ERROR: 0.5, Kind.EDIT: 0.5, Kind.SUMMARY: 0.5})

# Worth is a sum of terms, like log-odds: each point makes a passage about three times as likely to hold a needed fact.
_ROLES = by_kind(-np.inf, {Kind.PROMPT: 0, Kind.REPLY: 0, Kind.SUMMARY: 0, Kind.PLAN: -0.5, Kind.COMMIT: 1.7})
_SESSION_MATCH = 6.0
_OUTCOME = _TYPED = 1.0
_EARLIER_TURN, _LONG_SESSION, _DEEP_IN_TEXT = -0.6, -0.6, -0.5


def related(store: IndexFile, prompt: str, known: str, session: str) -> list[Hit]:
    table, asked = store.table, terms(prompt[:_READ])
    if not len(table) or not asked:
        return []
    match = Match(store, asked, _TERMS, everyday=EVERYDAY)
    shown = [number for name in (session, NOTES) if (number := store.session_number(name)) is not None]
    numbers = np.flatnonzero(match.passages > 0.2)
    numbers = numbers[~np.isin(table.turn_session, shown).take(table.turn.take(numbers))]
    numbers = numbers[best(table.at[numbers], match.passages[numbers] + match.turns[table.turn[numbers]], 400)]
    if not len(numbers) or _evidence(store, match, numbers[table.distinct(numbers)[:20]]) < _ENOUGH:
        return []
    worth = _passage_worth(store, match, _turn_worth(store, match, numbers))
    sources = [store.hit(number, passage, worth[number]) for number, passage in store.scan(np.array(sorted(worth)))]
    return excerpts(sources, asked, known)


def _evidence(store: IndexFile, match: Match, leaders: Ints) -> float:
    """High when the prompt names a subject and most of it stands in one place, in the same word order.

    Words that the history lacks count as the rarest, so a new subject scores low. So does a chore ("commit and push"),
    however often it was asked for.
    """
    turn = store.table.turn.item(leaders[0])
    together = match.passages.item(leaders[0]) + match.turns.item(turn) + 1.5 * match.holds_subject(turn)
    phrased = {term for _, passage in store.scan(leaders) for term in match.phrased(terms(passage.text))}
    return (together + match.share(phrased)) * math.sqrt(min(match.specificity, _SPECIFIC))


def _turn_worth(store: IndexFile, match: Match, matching: Ints) -> Floats:
    """Every turn of the best sessions has some worth. Others have minus infinity."""
    table = store.table
    scores = np.zeros(len(match.turns))
    np.maximum.at(scores, table.turn[matching], match.passages[matching] * _MATCHING[table.kind[matching]])
    scores += (scores > 0) * (match.turns + 0.5 * match.sessions()[table.turn_session])
    scores /= scores.max()
    worth = np.full(len(scores), -np.inf)
    for _ in range(_SESSIONS):
        anchor = len(scores) - 1 - int(scores[::-1].argmax())  # Of equals, the latest.
        if scores[anchor] < _RIVAL:
            break
        turns = np.flatnonzero(table.turn_session == table.turn_session[anchor])
        worth[turns] = _SESSION_MATCH * scores[anchor] + _LONG_SESSION * math.log(len(turns))
        worth[turns[turns < anchor]] += _EARLIER_TURN
        scores[turns] = 0
    return worth


def _passage_worth(store: IndexFile, match: Match, turn_worth: Floats) -> dict[int, float]:
    table = store.table
    numbers = table.in_turns(np.flatnonzero(np.isfinite(turn_worth)))
    at, kinds = table.at[numbers], table.kind[numbers]
    starts = np.flatnonzero(np.append(True, (at[1:] != at[:-1]) | (kinds[1:] != kinds[:-1])))  # Of each whole text.
    sizes = np.diff(starts, append=len(numbers))
    worth = (
        turn_worth[table.turn[numbers]]
        + match.passages[numbers]
        + _ROLES[kinds]
        + _OUTCOME * table.closing(numbers)
        + _TYPED * ((kinds == Kind.PROMPT) & (np.repeat(sizes, sizes) == 1))  # Long prompts are mostly pasted.
        + _DEEP_IN_TEXT * np.log1p(np.arange(len(numbers)) - np.repeat(starts, sizes))
    )
    places = best(at, worth, _PASSAGES)
    return {numbers.item(place): worth.item(place) for place in places[np.isfinite(worth[places])]}
