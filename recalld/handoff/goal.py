"""Chooses the request that the latest work serves."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recalld.handoff import cues
from recalld.handoff.turns import StudiedTurn, once_for_each_turn
from recalld.handoff.window import Window
from recalld.text.blocks import CODE, LOG
from recalld.text.terms import terms

GOAL_BYTES = 420  # Of a request that is quoted as the goal.

_NEW_SUBJECT = 0.5  # The share of a request's TF-IDF weight that must be in words new to the work.
_OTHER_SUBJECT = 0.8
_ANSWER_TERMS = 8  # A request with fewer, after a question, is its answer.
_LEAST_TERMS = 3  # A shorter request may be "go on" in a language whose everyday words Recall does not know.
_LOOKS = 3  # Reads and commands that make a turn more than an answered aside.
_PASTED_DOCUMENT = re.compile(r"#.{1500}", re.DOTALL)
_NO_GOAL = (cues.ABOUT_THE_MEMORY, cues.REACTS, cues.UPKEEP)


class Goal(NamedTuple):
    """The turn whose request is most likely the goal.

    Unless it `is_clear`, the page quotes it in its place, and does not call it the goal.
    """

    turn: int
    is_clear: bool


def choose(window: Window) -> Goal | None:
    """Choose the goal by going through the last session's requests in order.

    One replaces the goal if it leads to a plan, or is in new words, answers no question and changes other files. Any
    other in new words puts the goal in doubt: for good after a commit, and otherwise until its files are changed again.
    """
    vectors, goal, has_turned_away = window.vectors, None, False
    said, changed = np.zeros(vectors.width, np.bool_), set[str]()
    for number, end in pairwise([*_requests(window), len(window.turns)]):
        turns, request = window.turns[number:end], vectors.terms_of(window.first[number])
        edited = {path for turn in turns for path in turn.edited}
        plans = any("plan" in turn.kinds for turn in turns)
        is_short = request.stop - request.start < _ANSWER_TERMS
        answers = is_short and cues.asks(window.passages[window.first[number] - 1].text)
        novelty = 0 if answers else vectors.squares[request][~said[vectors.columns[request]]].sum()
        is_new = novelty > _NEW_SUBJECT
        if not goal or plans or (is_new and edited and edited.isdisjoint(changed)):
            if goal and (has_turned_away or not goal.is_clear):
                novelty = 0
            goal = Goal(number, _is_clear(window, number, novelty if goal else None))
            has_turned_away, changed = False, set()
            said[:] = False
        elif is_new and any(turn.commits for turn in window.turns[goal.turn : number]):
            goal = goal._replace(is_clear=False)
        elif not edited.isdisjoint(changed):
            has_turned_away = False
        elif is_new:
            has_turned_away = True
        changed |= edited
        said[vectors.columns[vectors.starts[window.first[number]] : vectors.starts[window.first[end]]]] = True
    if goal and (has_turned_away or _was_delivered(window.turns[goal.turn :]) or _was_left(window, goal.turn)):
        return goal._replace(is_clear=False)
    return goal


def latest_request(window: Window) -> int | None:
    """Return the last turn whose request could be a goal."""
    return next(reversed(_requests(window)), None)


def _was_delivered(turns: Sequence[StudiedTurn]) -> bool:
    """Whether a pull request was opened for the work, and a later, last turn did more."""
    return any("pr" in turn.kinds for turn in turns[:-1]) and turns[-1].actions >= _LOOKS


def _was_left(window: Window, goal: int) -> bool:
    """Whether the goal is an earlier session's, and the last session changed only other files."""
    if not window.back[goal]:
        return False
    last = int(np.argmin(window.back))
    then, now = (
        {path for turn in turns for path in turn.edited} for turns in (window.turns[goal:last], window.turns[last:])
    )
    return bool(then and now) and then.isdisjoint(now)


def _requests(window: Window) -> list[int]:
    """The turns of the last session whose request could be a goal; without any, those of the session before."""
    for back in (0, 1):
        if turns := [turn for turn in np.flatnonzero(window.back == back).tolist() if _could_be(window.turns[turn])]:
            return turns
    return []


@once_for_each_turn
def _could_be(turn: StudiedTurn) -> bool:
    words = turn.passages.items[0].text
    if not turn.is_users or turn.events[0].foreign or words in (LOG, CODE):
        return False
    says_enough = turn.names_a_subject and len(terms(words)) >= _LEAST_TERMS
    return says_enough and not any(cues.has(cue, words) for cue in _NO_GOAL)


def _is_clear(window: Window, number: int, novelty: float | None) -> bool:
    """Whether a request opens the session's work, or plainly starts other work, given its share of new words."""
    request, words = window.turns[number].events[0], window.passages[window.first[number]].text
    if request.kind == "plan" or _PASTED_DOCUMENT.match(request.text):
        return request.kind == "plan"
    if novelty is None:
        return not any(window.turns[turn].edited for turn in range(number) if window.back[turn] == window.back[number])
    return novelty > _OTHER_SUBJECT and not (cues.asks(words) or CODE in words or LOG[:-1] in words)
