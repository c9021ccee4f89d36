"""Requests about how work is done that the user makes again and again."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import msgspec

from recalld.summary.cues import Cue, cues, without
from recalld.summary.request import Request, gist
from recalld.summary.terms import Terms, share, terms

_LONGEST = 90  # Characters.
_TERSE = 30
_MOST_TERMS = 8
_SESSIONS = 3  # Two are enough when the words are nearly the same.
_ALIKE = 0.6
_PARTICULAR = re.compile(r"://|\d|^[/!]")  # A link, a number or a slash command.
_CLAUSE = re.compile(r"[,;] |[，、،；]| -+>? | \(")
_UNFIT: frozenset[Cue] = frozenset({"trouble", "standing", "once", "shift"})


class Ask(msgspec.Struct, frozen=True, array_like=True, gc=False):
    words: str
    terms: tuple[str, ...]
    gist: tuple[str, ...]  # Those of its terms that are no chore: "commit and push" teaches nothing.


def asks(request: Request, *, follows_up: bool) -> Iterator[Ask]:
    """Short commands about the workflow. In any language, a terse follow-up that has no cue at all counts too."""
    for sentence in request.sentences[:6]:
        if not sentence.sure or ("question" in sentence.cues and "request" not in sentence.cues):
            continue
        if not sentence.cues.isdisjoint(("workflow", "upkeep")):
            found = filter(_is_errand, _CLAUSE.split(sentence.text))
            yield from filter(None, map(_ask, found))
        if (
            follows_up
            and len(request.text) < _TERSE
            and sentence.cues <= {"reversal", "verification", "workflow", "routine", "errand"}
        ):
            yield from filter(None, [_ask(sentence.text)])


def recurring(by_session: Sequence[Sequence[Ask]]) -> list[tuple[int, str]]:
    """In how many sessions each was asked, and its most typical words. The most frequent come first."""
    groups: dict[tuple[str, ...], dict[int, Ask]] = defaultdict(dict)
    for session, asked in enumerate(by_session):
        for ask in asked:
            for key in combinations(ask.terms, min(2, len(ask.terms))):
                if key[0] in ask.gist or key[-1] in ask.gist:
                    groups[key].setdefault(session, ask)
    found: list[tuple[int, str]] = []
    told: set[Ask] = set()
    for group in sorted((list(group.values()) for group in groups.values() if len(group) > 1), key=len, reverse=True):
        if 2 * len(told.intersection(group)) < len(set(group)) and (len(group) >= _SESSIONS or _agree(*group)):
            found.append((len(group), _typical(group).words))
            told.update(group)
    return found


def _is_errand(clause: str) -> bool:
    found = cues(clause)
    if found & _UNFIT or ("pointer" in found and "task" not in found and "errand" not in found):
        return False
    return bool(found & {"workflow", "upkeep"} and found & {"task", "errand"})


def _ask(clause: str) -> Ask | None:
    if len(clause) > _LONGEST or _PARTICULAR.search(clause):
        return None
    every = terms(without(clause, "opener"))
    if not 0 < len(every) <= _MOST_TERMS or not (own := {term for term in gist(clause) & every if len(term) > 1}):
        return None
    return Ask(clause, tuple(sorted(every)), tuple(sorted(own)))


def _agree(one: Ask, other: Ask) -> bool:
    first, second = Terms(one.gist), Terms(other.gist)
    return len({*one.terms} & {*other.terms}) >= 3 and share(first | second, first & second) >= _ALIKE


def _typical(group: Sequence[Ask]) -> Ask:
    """The one with most of the words that others have too, and fewest of its own."""
    uses = Counter(term for ask in group for term in ask.terms)
    return max(group, key=lambda ask: (sum(uses[term] - 1.5 for term in ask.terms), -len(ask.words)))
