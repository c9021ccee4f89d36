"""Finds what the user asks for again and again. It may be a rule that was never stated as one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from recalld.handoff import cues
from recalld.text.display import one_line
from recalld.text.terms import terms

Habit = tuple[str, int]  # The words, and the number of sessions that have them.

_LONGEST = 90  # Characters of a sentence that can be a habit.
_SESSIONS = 4
_SHOWN = 3


def short_orders(message: Iterable[str]) -> list[str]:
    """The short sentences of a user's message that ask for something other than routine."""
    said = (sentence for sentence in message if len(sentence) <= _LONGEST)
    return [one_line(one, 3 * _LONGEST) for one in said if not cues.asks(one) and cues.is_more_than_routine(one)]


def recurring(sessions: Sequence[Sequence[str]]) -> list[Habit]:
    """The sentences whose terms all stand in one sentence in several of these sessions, the commonest first."""
    said = [(text, frozenset(terms(text)), number) for number, texts in enumerate(sessions) for text in texts]
    holding: dict[int, set[int]] = defaultdict(set)
    for place, (_, own, _) in enumerate(said):
        for term in own:
            holding[term].add(place)
    counted = [
        (len({said[place][2] for place in set.intersection(*(holding[term] for term in own))}), text, own)
        for text, own, _ in said
        if own
    ]
    habits: list[Habit] = []
    used: set[int] = set()
    for count, text, own in sorted(counted, key=lambda found: (-found[0], found[1])):
        if count >= _SESSIONS and 2 * len(own & used) < len(own):
            habits.append((text, count))
            used |= own
    return habits[:_SHOWN]
