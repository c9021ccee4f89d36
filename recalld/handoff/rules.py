"""Finds the standing instructions among what the user typed."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from recalld.events import Event
from recalld.handoff import cues
from recalld.text.display import one_line, size
from recalld.text.sentences import sentences
from recalld.text.terms import terms

_LONGEST_MESSAGE = 1200  # Characters. More is a specification or a paste.
_LONGEST_RULE = 320  # Bytes.
_NOT_TYPED = re.compile(r'(?s)```.*?(?:```|$)|""".*?(?:"""|$)|(?m:^\s*>[^\n]*)|["“][^"“”\n]{25,400}["”]|[:：]\n.*')
_RULE_TERMS = frozenset(terms(cues.RULE_WORDS))


class Rule(msgspec.Struct, frozen=True, array_like=True):
    """A sentence of the user's. One that `lifts` is no rule, but ends an earlier one on the same subject."""

    at: int
    text: str
    lifts: bool = False

    @property
    def subject(self) -> frozenset[int]:
        return frozenset(terms(self.text)) - _RULE_TERMS


def rules_of(events: Iterable[Event]) -> list[Rule]:
    """The rules that the user gave or lifted in these events."""
    return [
        rule
        for event in events
        if event.kind in ("prompt", "aside") and not (event.headless or event.foreign)
        for rule in _rules(event)
    ]


def standing(rules: Iterable[Rule]) -> list[Rule]:
    """Of rules in the order given, those that nothing later has replaced or lifted. In doubt, both stay."""
    latest: dict[frozenset[int], Rule] = {}
    for rule in rules:
        latest.pop(subject := rule.subject, None)
        latest[subject] = rule
    return [rule for rule in latest.values() if not rule.lifts]


def _rules(event: Event) -> Iterator[Rule]:
    if len(event.text) > _LONGEST_MESSAGE or event.text.startswith("#"):
        return
    said = sentences(_NOT_TYPED.sub("\n", event.text))
    for sentence in said:
        if cues.asks(sentence) or size(sentence) > _LONGEST_RULE:
            continue
        rule = Rule(event.at, one_line(sentence.lstrip("-*• ").rstrip("\\"), _LONGEST_RULE))
        if cues.has(cues.ALLOWS, sentence):
            yield msgspec.structs.replace(rule, lifts=True)
        elif _lasts(sentence, alone=len(said) == 1) and rule.subject:
            yield rule


def _lasts(sentence: str, alone: bool) -> bool:
    if cues.has(cues.LASTING, sentence):
        return True
    return alone and cues.has(cues.GENERAL, sentence) and not cues.has(cues.PASSING, sentence)
