"""Chooses the request that the latest work serves."""

from itertools import pairwise

import numpy as np

from recalld.handoff import cues
from recalld.handoff.digest import names_a_subject
from recalld.handoff.window import Window
from recalld.text.blocks import CODE, LOG

_NEW_SUBJECT = 0.5  # The share of a request's TF-IDF weight that must be in words new to the work.
_ANSWER_TERMS = 8  # A request with fewer, after a question, is its answer.
_LOOKS = 3  # Reads and commands that make a turn more than an answered aside.


def choose(window: Window) -> list[int]:
    """The turn whose request is the goal, and after it the latest that may have moved on. Empty if none is clear.

    A request replaces the goal if it leads to a plan, or is in new words, answers no question and changes other files.
    """
    vectors, chosen = window.vectors, []
    said, changed = np.zeros(vectors.width, np.bool_), set[str]()
    for number, end in pairwise([*_requests(window), len(window.turns)]):
        turns, request = window.turns[number:end], vectors.terms_of(window.first[number])
        edited = {path for turn in turns for path in turn.edited}
        plans = any(event.kind == "plan" for turn in turns for event in turn.events)
        new_words = vectors.squares[request][~said[vectors.columns[request]]].sum() > _NEW_SUBJECT
        new_files = bool(edited) and edited.isdisjoint(changed)
        is_short = request.stop - request.start < _ANSWER_TERMS
        answers = is_short and bool(chosen) and cues.asks(window.passages[window.numbers(number - 1)[-1]].text)
        if not chosen or plans or (new_words and new_files and not answers):
            chosen, changed = [number], set()
            said[:] = False
        elif new_words and not answers and (edited or sum(turn.actions for turn in turns) >= _LOOKS):
            pasted = any(mark in window.passages[window.first[number]].text for mark in (CODE, LOG[:-1]))
            chosen[1:] = chosen[1:] if pasted else [number]
        changed |= edited
        said[vectors.columns[vectors.starts[window.first[number]] : vectors.starts[window.first[end]]]] = True
    return chosen


def _requests(window: Window) -> list[int]:
    """The turns of the last session whose request could be a goal; without any, those of the session before."""
    for back in (0, 1):
        if turns := [turn for turn in np.flatnonzero(window.back == back).tolist() if _could_be(window, turn)]:
            return turns
    return []


def _could_be(window: Window, number: int) -> bool:
    turn = window.turns[number]
    words = turn.passages.items[0].text
    usable = turn.is_users and not turn.events[0].foreign and words not in (LOG, CODE)
    return (
        usable
        and names_a_subject(turn)
        and not (cues.has(cues.ABOUT_THE_MEMORY, words) or cues.has(cues.REACTS, words))
    )
