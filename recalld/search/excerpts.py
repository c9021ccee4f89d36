"""Chooses, from passages about earlier work, the sentences that tell most in the few bytes allowed."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from recalld.search.passages import shortened
from recalld.search.query import PASSAGE, Hit
from recalld.search.recalled import heading, line, sitting
from recalld.text.sentences import sentences
from recalld.text.terms import terms

BUDGET = 1750  # Bytes of `recalled` text that the excerpts are chosen to fill.

_MARKUP = re.compile(r"\*\*|`|^(?:[-*>]|\d{1,2}\.) ")
_RESULT = re.compile(r"(?:pass(?:es|ed|ing)?|fail(?:s|ed)?|committed|pushed|fixed|merged)\b")
_NARRATION = re.compile(r"let me |let's |i'll |i need to ")
_ENDS = tuple(".!?:…。！？؟")
_GAP = " … "


class _Sentence(NamedTuple):
    source: int
    place: int
    text: str
    terms: list[int]
    worth: float


def excerpts(sources: Sequence[Hit], asked: Sequence[int], known: str) -> list[Hit]:
    """`sources` are in reading order, scored by their worth. What repeats the prompt or `known` is left out."""
    covered = set(pairwise(terms(known)))
    found = [sentence for index, source in enumerate(sources) for sentence in _sentences(index, source)]
    said, room = set(asked), BUDGET
    chosen: dict[tuple[str, str], list[_Sentence]] = {}
    headed: set[tuple[str, int]] = set()
    for sentence in sorted(found, key=lambda sentence: (-sentence.worth, -sources[sentence.source].at)):
        held, pairs = set(sentence.terms), set(pairwise(sentence.terms))
        if len(held & said) > 0.6 * len(held) or len(pairs & covered) > 0.7 * len(pairs):
            continue
        source = sources[sentence.source]
        beside = chosen.get((source.id, source.kind), [])
        cost = len((_GAP + sentence.text if beside else line(source.kind, sentence.text)).encode())
        if sitting(source) not in headed:
            cost += len(heading(source).encode())
        if cost <= room and len(_GAP.join(each.text for each in [*beside, sentence])) <= PASSAGE:
            room -= cost
            said |= held
            headed.add(sitting(source))
            chosen[source.id, source.kind] = [*beside, sentence]
    return [msgspec.structs.replace(sources[group[0].source], text=_joined(sorted(group))) for group in chosen.values()]


def _sentences(index: int, source: Hit) -> Iterator[_Sentence]:
    in_code = False
    for place, (sentence, following) in enumerate(pairwise([*sentences(source.text), ""])):
        text = shortened(_MARKUP.sub("", sentence), 240)
        leads_in = text.startswith("#") or text.endswith((":", "：", "{", ";")) or following.startswith(("|-", "| -"))
        if sentence.startswith("```"):
            in_code = not in_code
        elif not (in_code or leads_in or (source.kind == "reply" and _NARRATION.search(text.lower()))):
            held = terms(text)
            if len(held) >= (4 if source.kind == "prompt" else 3):
                worth = source.score + 0.7 * bool(_RESULT.search(text.lower())) - 0.5 * text.endswith(("?", "？", "؟"))
                yield _Sentence(index, place, text, held, worth - 0.4 * math.log1p(place))


def _joined(group: Sequence[_Sentence]) -> str:
    parts = [group[0].text]
    for before, sentence in pairwise(group):
        follows = (before.source, before.place + 1) == (sentence.source, sentence.place)
        parts += [_GAP if not follows else " " if before.text.endswith(_ENDS) else "; ", sentence.text]
    return "".join(parts)
