"""Finds the standing instructions among what the user typed."""

import re
from collections.abc import Iterable

import msgspec

from recalld.events import Event
from recalld.handoff import cues
from recalld.handoff.layout import item_key
from recalld.history.speakers import USER, speaker_of
from recalld.text.display import one_line, size
from recalld.text.sentences import sentences

_LONGEST_MESSAGE = 1200  # Characters. More is a specification or a paste.
_LONGEST_RULE = 320  # Bytes.
_INSTEAD_OF = re.compile(r"(?i) instead of | rather than |, not | вместо ")
_NOT_TYPED = re.compile(r'(?s)```.*?(?:```|$)|""".*?(?:"""|$)|(?m:^\s*>[^\n]*)|["“][^"“”\n]{25,400}["”]|[:：]\n.*')


class Rule(msgspec.Struct, frozen=True, array_like=True):
    """A standing instruction, in the user's words. One that `lifts` only ends an earlier one on its subject."""

    at: int
    text: str
    key: str
    lifts: bool = False


def rules_of(event: Event, message: list[str]) -> list[Rule]:
    """Return the rules that the user gave or lifted in a message, given its `typed_sentences`."""
    found = []
    for place, sentence in enumerate(message):
        if size(sentence) > _LONGEST_RULE or cues.asks(sentence):
            continue
        lifts = cues.has(cues.ALLOWS, sentence) and not (cues.forbids(sentence) or cues.has(cues.PASSING, sentence))
        if (lifts or _lasts(sentence, message)) and _stands_alone(sentence):
            found.append(Rule(event.at, _quoted(sentence), item_key("r", f"{event.session} {event.at} {place}"), lifts))
    return found


def standing(rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules that no later one has replaced or lifted. In doubt, both stay."""
    latest: dict[tuple[str, ...], Rule] = {}
    for rule in rules:
        earlier = latest.get(subject := cues.subject(rule.text))
        if earlier and (not rule.lifts or cues.forbids(earlier.text)):
            del latest[subject]
        if not rule.lifts:
            _drop_rejected(latest, rule)
            latest[subject] = rule
    return list(latest.values())


def _drop_rejected(earlier: dict[tuple[str, ...], Rule], rule: Rule) -> None:
    """For a rule such as "use pnpm instead of yarn", drop an earlier one that only asks to use yarn."""
    parts = _INSTEAD_OF.split(rule.text, 1)
    if len(parts) == 2 and not cues.forbids(parts[0]):
        rejected = (*cues.subject(parts[0])[:1], *cues.subject(parts[1]))
        if rejected in earlier and not cues.forbids(earlier[rejected].text):
            del earlier[rejected]


def typed_sentences(event: Event) -> list[str]:
    """The sentences of a short message of the user's, without what it quotes."""
    typed = event.kind in ("prompt", "aside") and speaker_of(event) == USER
    if not typed or len(event.text) > _LONGEST_MESSAGE or event.text.startswith("#"):
        return []
    return sentences(_NOT_TYPED.sub("\n", event.text))


def _stands_alone(sentence: str) -> bool:
    """Whether a sentence has a subject, and makes sense without what was said before it."""
    return bool(cues.subject(sentence)) and not cues.has(cues.POINTS_BACK, sentence)


def _quoted(sentence: str) -> str:
    return one_line(sentence.lstrip("-*• ").rstrip("\\"), _LONGEST_RULE)


def _lasts(sentence: str, message: list[str]) -> bool:
    """Whether a sentence is meant to hold beyond the present task.

    In the middle of a long message, "always" and "never" describe a feature, unless they stand in a list of rules.
    """
    if cues.has(cues.LASTING, sentence):
        return True
    if cues.has(cues.ALWAYS, sentence):
        return sentence in (message[0], *message[-2:]) or all(map(_says_it_lasts, message[1:]))
    return len(message) == 1 and cues.has(cues.GENERAL, sentence) and not cues.has(cues.PASSING, sentence)


def _says_it_lasts(sentence: str) -> bool:
    return cues.has(cues.ALWAYS, sentence) or cues.has(cues.LASTING, sentence)
