"""Finds the instructions and choices in what the user typed."""

import re
from collections.abc import Iterator
from typing import Literal

import msgspec

from recalld.events import Event
from recalld.summary.cues import Cue, cues, without
from recalld.summary.request import Request, Sentence, clauses
from recalld.summary.terms import heft, stems, terms
from recalld.summary.text import clip
from recalld.summary.turn import Turn
from recalld.text.words import words as split

# A rule is said to last, and a preference is a plain command that names no occasion. A choice names what to use, and an
# answer picks among options that the model offered. A remark steers the work at hand, and is never shown as a rule.
# A retraction ("you can ... now") matters only if it turns out to undo something.
Force = Literal["rule", "preference", "choice", "answer", "remark", "retraction"]

_LONGEST = 260
_ANSWER = 50  # Characters. A longer one does more than pick an option.
_PLAIN = 130
_TYPED = 600  # Characters. In a longer prompt, only an outright rule or choice counts.
_QUOTED = re.compile(r'"[^"]{25,}+"|“[^“”]{12,}+”|「[^「」]{8,}+」')
_OPTION = re.compile(
    r"(?:^|(?:[Oo]ption|do|with|for|go|вариант|方案) )([1-9]|[A-E])(?:[.),!]|$| (?:please|then|and|for)\b)"
)
_NAME = re.compile(r"(?<=[\w,:،] )[A-Z]\w+|`[^`]+`|(?<=[぀-힣，、])[A-Za-z]\w+")
_RECOMMENDED = re.compile(r" ?\([^()]{1,14}\)$")
_FRAMING: tuple[Cue, ...] = ("opener", "standing", "forbid", "preference", "wish", "choice", "reversal", "once")
_COMMANDING: frozenset[Cue] = frozenset({"forbid", "preference", "choice"})


class Statement(msgspec.Struct, frozen=True, array_like=True, gc=False):
    at: int
    force: Force
    words: str
    about: str = ""  # What it takes to understand them: the question, the option, or the request before.
    topic: tuple[str, ...] = ()  # The terms that are left without the words that make it an instruction.
    pick: str = ""  # The term for what a choice settles on.
    forbids: bool = False
    reverses: bool = False
    replaced: tuple[str, ...] = ()  # A term for each choice that it took back.

    @property
    def told(self) -> str:
        return f"«{self.words}» — {self.about}" if self.about else f"«{self.words}»"


def statements(request: Request, event: Event, previous: Turn | None) -> Iterator[Statement]:
    """What a prompt, an aside or an answer lays down. `previous` is the turn that it responds to."""
    if event.kind == "answer" and not request.pasted and len(event.text) < _ANSWER:
        words = _RECOMMENDED.sub("", request.text)
        if heft(terms(words)) >= 1 and not request.cues & {"question", "assent", "pointer", "hedge"}:
            yield from _answer(event.at, words, event.detail, chosen=words)
    elif previous and len(event.text) < _ANSWER and (option := _named_option(request.text, previous)):
        yield from _answer(event.at, request.text, option, chosen=option)
    else:
        for number, sentence in enumerate(request.sentences):
            force = _force(sentence, request)
            if force and (force != "remark" or (previous and len(event.text) < _TYPED and not request.pasted)):
                yield from _stated(force, request, number, event.at, previous)


def topic(words: str) -> tuple[str, ...]:
    return tuple(stems(without(words, *_FRAMING, "neutral")))


def _pick(choice: str) -> str:
    """Its first name, as "Redis" in "keep them in Redis", or else its first term."""
    chosen = next((clause for clause in clauses(choice) if "choice" in cues(clause)), "")
    name = _NAME.search(chosen) or _NAME.search(choice)
    return "".join((stems(name[0]) if name else [])[:1] or topic(choice)[:1])


def _answer(at: int, words: str, about: str, chosen: str) -> Iterator[Statement]:
    """How to proceed, or whether to commit, decides nothing about the project."""
    if (cues(about) | cues(chosen)).isdisjoint(("upkeep", "once")):
        yield Statement(at, "answer", clip(words, 160), clip(about, 200), topic(about), "".join(topic(chosen)[:1]))


def _stated(force: Force, request: Request, number: int, at: int, previous: Turn | None) -> Iterator[Statement]:
    sentence = request.sentences[number]
    words, about = _from_the_rule(sentence.text) if force == "rule" else sentence.text, ""
    reverses = "reversal" in sentence.cues | request.sentences[0].cues
    weight = heft(frozenset(topic(words)))
    points = "pointer" in sentence.cues and not (reverses and force != "remark")
    if points and weight < (4 if force in ("rule", "remark") else 2):  # "Keep it that way" needs what "it" is.
        if number and "anaphor" not in request.sentences[number - 1].cues:
            words = f"{clip(request.sentences[number - 1].text, 140)} {words}"
        elif previous and force == "rule" and heft(previous.request.gist) >= 3:
            about = f'after "{clip(previous.request.text, 100)}"'
        elif force != "rule":
            return
    elif force == "remark" and (weight < 3 or ("pointer" in sentence.cues and weight < 8) or len(words) > _LONGEST):
        return
    if force == "rule" or weight or points:
        pick = _pick(words) if force == "choice" else ""
        replaced = _named_before(previous, pick) if pick and reverses and weight <= 2 else ()
        forbids = "forbid" in sentence.cues
        yield Statement(at, force, clip(words, _LONGEST), about, topic(words), pick, forbids, reverses, replaced)


def _named_before(previous: Turn | None, pick: str) -> tuple[str, ...]:
    """A bare correction takes back the one name in the request before it."""
    names = {term for name in _NAME.findall(previous.request.text if previous else "") for term in stems(name)[:1]}
    return tuple(names) if len(names) == 1 and pick not in names else ()


def _from_the_rule(sentence: str) -> str:
    """Of "fix this one too, we always escape names", only the rule."""
    first, *rest = clauses(sentence, most=2)
    found = cues(first)
    is_request = found & {"pointer", "task"} and found & {"request", "task"} and "standing" not in found
    return rest[0] if rest and is_request and heft(terms(rest[0])) >= 3 else sentence


def _force(sentence: Sentence, request: Request) -> Force | None:
    text = sentence.text
    found = cues(_QUOTED.sub("_", text)) if _QUOTED.search(text) else sentence.cues
    if not sentence.sure or len(text) > 400 or found & {"question", "once"} or text.endswith((":", "：")):
        return None
    if "standing" in found:
        return "rule"
    if "reversal" in found and len(text) < 100 and _is_correction(text):
        return "choice"
    if found & _COMMANDING and (force := _commanded(text, found, request)):
        return force
    if "reversal" in found and not found & _COMMANDING and "wish" not in found:
        return "retraction"
    if "chore" in found and heft(terms(without(text, "chore", *_FRAMING))) < 2:
        return None
    return "remark" if found & _COMMANDING or "wish" in found else None


def _commanded(sentence: str, found: frozenset[Cue], request: Request) -> Force | None:
    """A command lasts if the sentence starts with it, means it, and points at nothing in the work at hand."""
    parts = [clause for clause in clauses(sentence) if terms(without(clause, "opener", "reversal"))] or [sentence]
    if len(parts) > 1 and len(split(parts[0])) <= 4 and cues(parts[0]) <= {"general", "neutral", "reversal"}:
        del parts[0]  # "For the queue, use Redis".
    command = cues(parts[0])
    if len(sentence) > _PLAIN or sentence.endswith(("...", "…")):
        return None
    if found & {"hedge", "later"} or not command & _COMMANDING or heft(frozenset(topic(parts[0]))) > 8:
        return None
    if "general" in command and "choice" not in command and ("pointer" not in command or "preference" in command):
        return "preference"
    confirms = "preference" in command and len(topic(sentence)) <= 1  # "So keep it that way".
    if "pointer" in command and not confirms and not ("reversal" in found and "choice" in command):
        return None
    if "choice" in command:
        return "choice"
    if "chore" in command and heft(terms(without(sentence, "chore", *_FRAMING))) < 2:
        return None
    bounds_a_task = "task" in request.cues and "general" not in found
    guesses = "trouble" in command and "forbid" not in command  # "The build must be broken".
    return None if bounds_a_task or guesses or "wish" in command else "preference"


def _is_correction(text: str) -> bool:
    """Such as "no, SQLite after all": a reversal and hardly more than a name."""
    framing: tuple[Cue, ...] = ("opener", "reversal", "wish", "chore")
    clause = next((clause for clause in clauses(text) if terms(without(clause, *framing))), "")  # A reason may follow.
    rest = without(clause, *framing)
    if not 0 < heft(terms(rest)) <= 1 or len(split(rest)) > 2 or re.match(r"(?i)no \w+$", text):
        return False  # "No verify" takes nothing back.
    return bool(_NAME.search(f"a {clause}")) or ("reversal" in cues(clause) and clause != clauses(text)[0])


def _named_option(words: str, previous: Turn) -> str:
    """What "B" was, for "let's do B"."""
    named = _OPTION.search(words)
    if not named or words.endswith("?"):
        return ""
    label = re.compile(rf"(?:\w+ )?{named[1]}[.):] ")
    options = [p for p in previous.last_reply if p.label == named[1] or label.match(p.text)]
    return clip(options[-1].text, 160) if options and "question" not in options[-1].cues else ""
