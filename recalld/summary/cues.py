"""Finds the cue words of every language in a sentence, in one pass."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import Literal, NamedTuple, cast

from recalld.summary.languages import LANGUAGES
from recalld.text.words import fold

Cue = Literal[
    # In the user's words.
    "opener",  # Says nothing, and the clause starts after it: "okay", "please".
    "chore",  # Keeps things moving without being a goal: "continue", "commit".
    "assent",  # Answers the model: "yes".
    "task",  # Sets work going: "add", "we need to".
    "standing",  # Holds from now on: "always", "remember".
    "forbid",  # "Don't".
    "preference",  # How things are done here: "I prefer", "must".
    "wish",  # How this one thing should be: "should", "make sure".
    "choice",  # "Let's use".
    "reversal",  # Takes something back: "after all".
    "general",  # Speaks of every case: "any", "in this project".
    "hedge",  # Makes an instruction a passing thought: "maybe", "no need to".
    "once",  # Holds only for the moment: "for now".
    "shift",  # Changes the subject: "moving on".
    "request",  # "Can you".
    "paste",  # Before a colon, introduces someone else's text: "here is".
    # In anyone's.
    "errand",  # Asks for a small routine thing: "run", "reply".
    "workflow",  # Names a part of how work is done, rather than of the product: "branch", "ticket".
    "upkeep",  # Goes with any work, and gets done without a word: "commit", "rebase", "review comments".
    "sharing",  # The upkeep that comes after committing: "push", "pull request".
    "later",  # Puts work off: "follow-up".
    "question",  # Set by the question mark, not by words.
    "anaphor",  # Stands for something said before: "this", "they".
    "link",  # Carries on from something said before: "so", "however".
    "leans",  # Set when the sentence starts with one of those two.
    "pointer",  # Means something only in its place: "it", "here".
    "green",  # "The tests pass".
    "trouble",  # "Fails", "blocked".
    "neutral",  # Hides a shorter phrase that would mislead.
    # In the model's.
    "announce",  # About to act: "let me".
    "step",  # Still to do: "you need to".
    "offer",  # Makes a question one that waits for an answer: "want me to".
    "options",  # Introduces alternatives.
    "proposal",  # "We could".
    "pleasantry",  # "Anything else".
    "done",  # "Fixed".
    "decision",  # A choice or a dead end: "decided", "didn't work".
    "decisions",  # The heading over a list of them.
    "contrast",  # "Rather than".
    "cause",  # "Because".
    "constraint",  # "Only", "requires".
    "lingering",  # A fault that is left as it is: "pre-existing".
    "passing",  # True only for the moment: "currently", "so far".
    "filler",  # "Here's a summary".
    "routine",  # Said at the end of most turns: "lint is clean".
    # In plans.
    "background",  # The heading over what the plan is for.
    "verification",  # The heading over how to check it.
    "manual",  # A check that a person must make.
]

Script = Literal["ascii", "spaced", "unspaced"]

_BEYOND_ASCII = re.compile("[à-ÿа-я\u0620-\u06d3\u3040-\ud7a3]")
_UNSPACED = re.compile("[\u3040-\ud7a3]")
_LETTERS = "0-9a-z_à-ÿа-я\u0620-\u06d3"
_CODE = re.compile(r"`[^`]{0,200}+`|https?://\S++|\"[^\"]{1,60}+\"")
_QUESTION = re.compile(r'[?？؟][^\w"”」)）]{0,4}$')
_STOPS = tuple(";.!?。¿¡")
_PAUSES = tuple(",:(—–-、،")
_SHORT_CLAUSE = 50  # After a longer one, a comma more likely continues a description than starts a command.
_TRAILING = " .!?:)\"'。؟…"


def _phrases() -> Iterator[tuple[str, Cue]]:
    for language in LANGUAGES:
        for cue, phrases in language.items():
            for phrase in filter(None, map(str.strip, re.split(r"[|\n]", fold(phrases)))):
                yield phrase, cast(Cue, cue)


def _trie(phrases: Iterable[str], end: str) -> str:
    """An alternation that shares prefixes, so its cost does not grow with the number of phrases."""
    branches, stops = [], []
    for letter, group in groupby(sorted(set(phrases)), key=lambda phrase: phrase[:1]):
        if letter in ("", "*"):
            stops.append("" if letter else end)
        else:
            branches.append(re.escape(letter) + _trie((phrase[1:] for phrase in group), end))
    options = branches + stops
    return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"


class _Meaning(NamedTuple):
    anywhere: frozenset[Cue]
    at_start: frozenset[Cue]  # Of a clause.
    at_end: frozenset[Cue]  # Of the sentence.
    alone: frozenset[Cue]  # At both.


@cache
def _meanings() -> dict[str, _Meaning]:
    places: dict[str, list[set[Cue]]] = defaultdict(lambda: [set() for _ in _Meaning._fields])
    for phrase, cue in _phrases():
        places[phrase.strip("^$*")][phrase.startswith("^") + 2 * phrase.endswith("$")].add(cue)
    return {phrase: _Meaning(*(_shared(frozenset(some)) for some in found)) for phrase, found in places.items()}


@cache
def _pattern(script: Script) -> re.Pattern[str]:
    """The phrases that such a text can hold.

    Where words are spaced, a phrase is matched with the character before it, which `re` can scan for quickly.
    """
    phrases = {phrase.strip("^$") for phrase, _ in _phrases() if _script(phrase) in ("ascii", script)}
    unspaced = set(filter(_UNSPACED.search, phrases))
    stems = _trie(phrases - unspaced, r"(?![/'-]?[0-9a-z_])" if unspaced else r"(?![/'-]?\w)")
    if unspaced:
        return re.compile(rf"(?<![{_LETTERS}/'-])({stems})[{_LETTERS}]*+|({_trie(unspaced, '')})")
    return re.compile(rf"[^{_LETTERS}/'-]({stems})[{_LETTERS}]*+")


def _script(text: str) -> Script:
    """Dashes, arrows and the like leave a text as good as ASCII."""
    if text.isascii() or not _BEYOND_ASCII.search(text):
        return "ascii"
    return "unspaced" if _UNSPACED.search(text) else "spaced"


def cues(sentence: str) -> frozenset[Cue]:
    """The cues in a sentence. Inline code, links and short quotations give none."""
    has_code = "`" in sentence or '"' in sentence or "://" in sentence
    found: set[Cue] = set()
    for start, _, meant in _find(fold(_CODE.sub("_", sentence) if has_code else sentence)):
        found |= meant
        if not start and ("anaphor" in meant or "link" in meant):
            found.add("leans")
    if _QUESTION.search(sentence[-5:]):
        found.add("question")
    return _shared(frozenset(found))


def without(sentence: str, *unwanted: Cue) -> str:
    """The folded sentence, with the phrases of these cues taken out."""
    text = fold(sentence)
    kept, position = [], 0
    for start, end, meant in _find(text):
        if not meant.isdisjoint(unwanted):
            kept.append(text[position:start])
            position = end
    return " ".join([*kept, text[position:]])


@lru_cache(maxsize=256)
def _shared(found: frozenset[Cue]) -> frozenset[Cue]:
    """Most sentences have one of a few combinations, which need not be kept once for each."""
    return found


def _find(text: str) -> Iterator[tuple[int, int, frozenset[Cue]]]:
    meanings = _meanings()
    after_opener = 0
    for match in _pattern(_script(text)).finditer(f" {text}"):
        group = match.lastindex or 0
        start, end = match.start(group) - 1, match.end() - 1
        meant, at_start, at_end, alone = meanings[match[group]]
        ends = (at_end or alone) and not text[end : end + 8].strip(_TRAILING)
        if ends:
            meant |= at_end
        if at_start or alone:
            before = text[max(after_opener, start - 4) : start].rstrip()
            if not before or before.endswith(_STOPS) or (before.endswith(_PAUSES) and start < _SHORT_CLAUSE):
                meant |= at_start | alone if ends else at_start
                after_opener = end if "opener" in at_start else after_opener
        yield start, end, meant
