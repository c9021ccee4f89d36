"""Finds the instructions and choices in what the user typed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import msgspec

from recalld.capture.events import Event
from recalld.history.words import words as split
from recalld.summary.cues import Cue, cues, without
from recalld.summary.request import Request, Sentence
from recalld.summary.terms import heft, stems, terms
from recalld.summary.text import clip
from recalld.summary.turn import Turn

# A rule is said to last, and a preference sounds as if it does. A choice names what to use. An answer picks among
# options that the model offered, and a remark corrects the work at hand: those two matter for a few sessions only.
# A retraction ("you can ... now") matters only if it turns out to undo something.
Force = Literal["rule", "preference", "choice", "answer", "remark", "retraction"]

_LONGEST = 260
_QUOTED = re.compile(r'"[^"]{25,}+"|“[^“”]{12,}+”|「[^「」]{8,}+」')
_OPTION = re.compile(
    r"(?:^|(?:[Oo]ption|do|with|for|go|вариант|方案) )([1-9]|[A-E])(?:[.),!]|$| (?:please|then|and|for)\b)"
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|`[^`]+`")
_FRAMING: tuple[Cue, ...] = ("opener", "standing", "forbid", "preference", "wish", "choice", "reversal", "once")


class Statement(msgspec.Struct, frozen=True, array_like=True):
    at: int
    force: Force
    words: str
    about: str = ""  # What it takes to understand them: the question, the option, or the request before.
    forbids: bool = False
    reverses: bool = False
    plain: bool = False  # A short command that needs no context, and so is more likely to be meant for good.
    replaced: tuple[str, ...] = ()  # A term for each choice that it took back.


def statements(request: Request, event: Event, previous: Turn | None) -> Iterator[Statement]:
    """What a prompt, an aside or an answer lays down. `previous` is the turn that it responds to."""
    if event.kind == "answer" and not request.pasted and len(request.sentences) <= 2:
        if heft(request.gist) >= 1 and not ("opener" in request.cues and heft(request.gist) <= 2):  # "Yes, push it".
            yield Statement(event.at, "answer", clip(request.text, 160), clip(event.detail, 160))
    elif previous and len(event.text) < 200 and (option := _named_option(request.text, previous)):
        yield Statement(event.at, "answer", clip(request.text, 160), option)
    else:
        for number, sentence in enumerate(request.sentences):
            if force := _force(sentence, opens_session=previous is None):
                yield from _stated(force, request, number, event.at, previous)


@lru_cache(maxsize=1024)
def topic(words: str) -> tuple[str, ...]:
    """The terms that are left without the words that make it an instruction."""
    return tuple(stems(without(words, *_FRAMING, "neutral")))


def pick(choice: str) -> tuple[str, ...]:
    """The term for what a choice settles on: its first name, as "Redis" in "keep them in Redis", or its first term."""
    name = _NAME.search(choice)
    return tuple(stems(name[0])[:1]) if name and stems(name[0]) else topic(choice)[:1]


def _stated(force: Force, request: Request, number: int, at: int, previous: Turn | None) -> Iterator[Statement]:
    sentence = request.sentences[number]
    words, about = sentence.text, ""
    reverses = "reversal" in sentence.cues | request.sentences[0].cues
    weight = heft(frozenset(topic(words)))
    if weight < 4 and "pointer" in sentence.cues and not reverses:  # "Keep it that way" needs what "it" is.
        if number:
            words = f"{clip(request.sentences[number - 1].text, 140)} {words}"
        elif previous and force == "rule" and heft(previous.request.gist) >= 3:
            about = f'after "{clip(previous.request.text, 100)}"'
        elif force != "rule":
            force = "remark"
    plain = weight <= 6 and "pointer" not in sentence.cues and ("," not in words or weight <= 4 or reverses)
    if force == "rule" or (topic(words) and (force != "remark" or weight >= 2)):
        yield Statement(at, force, clip(words, _LONGEST), about, "forbid" in sentence.cues, reverses, plain)


def _force(sentence: Sentence, *, opens_session: bool) -> Force | None:
    text = sentence.text
    found = cues(_QUOTED.sub("_", text)) if _QUOTED.search(text) else sentence.cues
    if not sentence.sure or len(text) > 400 or "question" in found or text.endswith((":", "：")):
        return None
    if "standing" in found and "once" not in found:
        return "rule"
    if "once" not in found and ("choice" in found or ("reversal" in found and _is_correction(text))):
        return "choice"
    if "once" in found or ("chore" in found and heft(terms(without(text, "chore", *_FRAMING))) < 2):
        return None
    if found & {"forbid", "preference"} and not ("wish" in found or "task" in found):
        return "preference"
    if found & {"wish", "forbid", "preference"} and not opens_session:
        return "remark"
    return "retraction" if "reversal" in found else None


def _is_correction(text: str) -> bool:
    """Such as "no, SQLite after all": a reversal and hardly more than a name."""
    clauses = (without(clause, "opener", "reversal") for clause in re.split(r"[,，、،]", text))
    rest = next(filter(terms, clauses), "")  # A reason may follow.
    is_name = 0 < heft(terms(rest)) <= 1 and len(split(rest)) <= 2
    return is_name and not re.match(r"(?i)no \w", text)  # "No verify" takes nothing back.


def _named_option(words: str, previous: Turn) -> str:
    """What "B" was, for "let's do B"."""
    named = _OPTION.search(words)
    if not named or words.endswith("?"):
        return ""
    label = re.compile(rf"(?:\w+ )?{named[1]}[.):] ")
    options = [p for p in previous.last_reply if p.label == named[1] or label.match(p.text)]
    return clip(options[-1].text, 160) if options and "question" not in options[-1].cues else ""
