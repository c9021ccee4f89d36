"""Finds the cue words of every language in a sentence, in one pass."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import Literal, cast

from recalld.history.words import fold
from recalld.summary.languages import LANGUAGES

Cue = Literal[
    # In the user's words.
    "opener",  # Says nothing, and the clause starts after it: "okay", "please".
    "chore",  # Keeps things moving without being a goal: "continue", "commit".
    "task",  # Sets work going: "add", "we need to".
    "standing",  # Holds from now on: "always", "remember".
    "forbid",  # "Don't".
    "preference",  # How things are done here: "I prefer", "must".
    "wish",  # How this one thing should be: "should", "make sure".
    "choice",  # "Let's use".
    "reversal",  # Takes something back: "after all".
    "once",  # Holds only for the moment: "for now".
    "shift",  # Changes the subject: "moving on".
    "request",  # "Can you".
    "paste",  # Before a colon, introduces someone else's text: "here is".
    # In anyone's.
    "later",  # Puts work off: "follow-up".
    "question",  # Set by the question mark, not by words.
    "anaphor",  # Leans on the sentence before: "this", "they".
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
    "contrast",  # "Rather than".
    "cause",  # "Because".
    "constraint",  # "Only", "requires".
    "lingering",  # A fault that is left as it is: "pre-existing".
    "filler",  # "Here's a summary".
    "routine",  # Said at the end of most turns: "lint is clean".
    # In plans.
    "background",  # The heading over what the plan is for.
    "verification",  # The heading over how to check it.
    "manual",  # A check that a person must make.
]

_UNSPACED = re.compile("[\u3040-\ud7a3]")
_LETTER = "[0-9a-z_а-я\u0620-\u06d3]"
_CODE = re.compile(r"`[^`]{0,200}+`|https?://\S++|\"[^\"]{1,60}+\"")
_QUESTION = re.compile(r'[?？؟][^\w"”」]{0,4}$')
_STOPS = tuple(";.!?。")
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


@cache
def _meanings() -> dict[str, list[tuple[Cue, bool, bool]]]:
    """Each phrase's cues, and whether they need it at the start of a clause or at the end of the sentence."""
    meanings = defaultdict(list)
    for phrase, cue in _phrases():
        meanings[phrase.strip("^$*")].append((cue, phrase.startswith("^"), phrase.endswith("$")))
    return dict(meanings)


@cache
def _pattern(is_ascii: bool) -> re.Pattern[str]:
    phrases = {phrase.strip("^$") for phrase, _ in _phrases() if phrase.isascii() or not is_ascii}
    unspaced = set(filter(_UNSPACED.search, phrases))
    stems = _trie(phrases - unspaced, rf"(?![/'-]?{_LETTER})" if unspaced else r"(?![/'-]?\w)")
    spaced = rf"(?<!{_LETTER})(?<![/'-])({stems}){_LETTER}*+"
    return re.compile(f"{spaced}|{_trie(unspaced, '')}" if unspaced else spaced)


def cues(sentence: str) -> frozenset[Cue]:
    """The cues in a sentence. Inline code, links and short quotations give none."""
    found = {cue for _, _, cue in _find(fold(_CODE.sub("_", sentence)))}
    if _QUESTION.search(sentence[-5:]):
        found.add("question")
    return frozenset(found)


def without(sentence: str, *unwanted: Cue) -> str:
    """The folded sentence, with the phrases of these cues taken out."""
    text = fold(sentence)
    kept, position = [], 0
    for start, end, cue in _find(text):
        if cue in unwanted and start >= position:
            kept.append(text[position:start])
            position = end
    return " ".join([*kept, text[position:]])


def _find(text: str) -> Iterator[tuple[int, int, Cue]]:
    last = len(text.rstrip(_TRAILING))
    meanings = _meanings()
    after_opener = 0
    for match in _pattern(text.isascii()).finditer(text):
        start, end = match.span()
        for cue, at_start, at_end in meanings[match[1] or match[0]]:
            if at_end and end < last:
                continue
            if at_start:
                before = text[max(after_opener, start - 4) : start].rstrip() if after_opener <= start else ""
                if before and not (before.endswith(_STOPS) or (before.endswith(_PAUSES) and start < _SHORT_CLAUSE)):
                    continue
                if cue == "opener":
                    after_opener = end
            yield start, end, cue
