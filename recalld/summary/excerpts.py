"""Weighs the passages of a turn by where they were said and with which cues, and tells how long each stays true."""

import re
from collections.abc import Callable, Iterator
from math import prod
from typing import Literal

import msgspec
from msgspec.structs import replace

from recalld.summary.cues import Cue, cues
from recalld.summary.passages import Passage, context, single, substance
from recalld.summary.terms import Terms, heft, share, stems, terms
from recalld.summary.text import one_line
from recalld.summary.turn import Turn, is_announcement

# A turn's last reply closes it. Of the replies before, a long one is a report, and a short one may hold a finding.
Source = Literal["closing", "report", "finding", "plan", "commit", "away", "compact"]

# A fact stays true. An aside, such as a question or "lint is clean", matters only in the latest turns. A status holds
# until the next change or commit, and a symptom or proposal until the next change, when a diagnosis becomes history.
# A step holds until it is done.
Nature = Literal["fact", "decision", "aside", "status", "symptom", "proposal", "diagnosis", "step"]

_SOURCES: dict[Source, float] = {
    "closing": 1.0,
    "away": 1.2,
    "report": 0.6,
    "commit": 1.5,
    "finding": 0.3,
    "plan": 0.3,
    "compact": 0.2,
}
_CUES: dict[Cue, float] = {
    "constraint": 1.6,
    "decision": 1.5,
    "cause": 1.3,
    "contrast": 1.3,
    "later": 2.0,
    "trouble": 1.3,
}
_HEADINGS: dict[Cue, float] = {"decisions": 2.0, "cause": 1.5, "verification": 0.4}
_PLAN_BACKGROUND = 3.0  # What a plan is for outlasts its steps.
_LASTING: frozenset[Cue] = frozenset(
    {"background", "decisions", "constraint", "decision", "cause", "contrast", "later"}
)
_BARE = re.compile(r"(?:\w{1,12}: )?`?[!-~]++")  # Only a path or a link.
_BEFORE = "Before the change"
_FOUND_OUT: frozenset[Cue] = frozenset({"cause", "decision", "done"})
_EDGE = 1.25  # For the start and the end of a text.
_ON_TOPIC = 1.0  # Added for a passage that has only the words of its request.
_STEP = 1.5
_MANY = 0.3
_SLIGHT = 0.35  # For a few words, or a snippet of code.
_FULL_SENTENCE = 6  # Content words.
_FRAGMENT = 5
_NAMING_LEAD = 12  # Characters.
_REPORT_LENGTH = 400
_LONGEST_CONTEXT = 3  # Passages.
TEXTS_APART = 10_000  # Between the positions of two texts of one turn.


class Excerpt(msgspec.Struct, frozen=True, gc=False):
    passage: Passage
    position: int
    context: tuple[tuple[int, Passage], ...]  # What must be shown with it, and where.
    source: Source
    at: int
    weight: float
    nature: Nature
    travels: bool = True  # It can be understood away from its request.


def excerpts(turn: Turn) -> list[Excerpt]:
    """In the order in which they were said."""
    found: list[Excerpt] = []
    is_over = turn.ending == "finished"
    for number, (source, at, said, wanted) in enumerate(_texts(turn)):
        if at < turn.edited_at and is_over and source in ("closing", "report", "finding"):
            wanted = _outlasts_the_work
        found += _weighed(said, wanted, source, at, number * TEXTS_APART, turn.request.gist)
    if not is_over and not turn.plan:  # What it was about to do may be all that there is.
        for passage in filter(is_announcement, turn.last_reply[-1:]):
            found.append(Excerpt(passage, TEXTS_APART**2, (), "closing", turn.end, _SOURCES["closing"], "aside"))
    return found


def _texts(turn: Turn) -> Iterator[tuple[Source, int, list[Passage], Callable[[Passage], object]]]:
    """Each text of the turn, with a test for the passages that are wanted from it."""
    finished = turn.ending == "finished"
    if turn.summary:
        yield "away" if turn.summary.status == "away" else "compact", turn.summary.at, turn.passages(turn.summary), bool
    if turn.plan:  # Once it is carried out, the closing reply tells what became of the steps.
        plan = turn.passages(turn.plan)[1:]
        if finished and not turn.only_planned:
            yield "plan", turn.plan.at, list(map(_as_history, plan)), _outlasts_its_plan
        else:
            yield "plan", turn.plan.at, plan, bool
    closing = list(turn.replies)[-1 if finished else -3 :]
    for reply in turn.replies:
        if reply in closing:
            yield "closing", reply.at, turn.passages(reply), bool
        elif len(reply.text) > _REPORT_LENGTH:
            yield "report", reply.at, turn.passages(reply), bool
        else:
            yield "finding", reply.at, turn.passages(reply), _is_finding if finished else _is_full
    if finished and not any("green" in passage.cues for passage in turn.last_reply):
        earlier = (passage for reply in list(turn.replies)[-3:-1] for passage in turn.passages(reply))
        yield "closing", turn.end, [p for p in earlier if "green" in p.cues and "trouble" not in p.cues][-1:], bool
    if not finished and turn.tasks_done:
        done = (replace(single(one_line(task)), lead="Tasks done", line=n) for n, task in enumerate(turn.tasks_done))
        yield "closing", turn.end, list(done), bool
    for commit in turn.commits:
        yield "commit", commit.at, [single(one_line(f"{commit.text[:200]} ({commit.ref[:7]})"))], bool


def _is_full(passage: Passage) -> bool:
    """A sentence that carries on a paragraph is shown with its start, so it may be short."""
    return heft(passage.terms) >= _FULL_SENTENCE or not passage.opens_line


def _is_finding(passage: Passage) -> bool:
    return not passage.cues.isdisjoint(("cause", "decision", "lingering")) and _is_full(passage)


def _as_history(passage: Passage) -> Passage:
    """A plan's background describes, in the present tense, what the plan went on to change."""
    if "background" not in passage.under or "decisions" in passage.under:
        return passage
    is_titled = passage.lead and passage.shape != "prose" and len(passage.lead) > 20
    return replace(passage, lead=f"{_BEFORE}: {passage.lead}" if is_titled else _BEFORE)


def _outlasts_the_work(passage: Passage) -> bool:
    """Of what the model says before it has finished editing, most is thinking aloud."""
    return not _FOUND_OUT.isdisjoint(passage.cues | passage.under) and _is_full(passage)


def _outlasts_its_plan(passage: Passage) -> bool:
    return not _LASTING.isdisjoint(passage.cues | passage.under)


def _weighed(
    said: list[Passage], wanted: Callable[[Passage], object], source: Source, at: int, offset: int, asked: Terms
) -> Iterator[Excerpt]:
    usable = [number for number, passage in enumerate(said) if wanted(passage) and _says_something(passage, source)]
    weight = _SOURCES[source] * (4 / max(len(usable), 4)) ** _MANY  # Each of many passages matters a little less.
    opening = _EDGE
    for number in usable:
        passage, needed = said[number], context(said, number)
        if len(needed) > _LONGEST_CONTEXT or not all(_can_be_context(said[other]) for other in needed):
            continue
        if (
            number + 1 < len(said)
            and said[number + 1].depth > passage.depth
            and (passage.introduces or substance(passage) < 7)
        ):
            continue  # It only heads a list.
        if (passage.introduces or passage.shape == "heading") and _leads(passage, said[number + 1 : number + 2]):
            continue  # It is shown with its items.
        nature = _nature(passage, source)
        if said[needed[0] if needed else number].leans:  # It answers the user, and is understood only beside that.
            nature = "aside"
        elif needed and nature == "fact" and (inherited := _nature(said[needed[0]], source)) != "aside":
            is_explained = inherited == "symptom" and "cause" in passage.cues
            nature = "diagnosis" if is_explained else "fact" if inherited == "decision" else inherited
        travels = _travels(said[needed[0] if needed else number]) and not passage.introduces
        before = tuple((offset + other, said[other]) for other in needed)
        place = max(opening, _EDGE if number in usable[-2:] else 1) * (1 + _ON_TOPIC * share(passage.terms, asked))
        place *= _STEP if nature == "step" else 1
        yield Excerpt(
            passage, offset + number, before, source, at, weight * place * _factor(passage, source), nature, travels
        )
        opening = opening if nature == "aside" else 1


def _travels(start: Passage) -> bool:
    """Whether what starts so names its subject, and says more than that the checks pass."""
    if start.leans or (start.lead and "leans" in cues(start.lead)):
        return False
    needed = _FULL_SENTENCE if "pointer" in start.cues or "routine" in start.cues else _FRAGMENT
    return substance(start, "routine") + (len(start.lead) > _NAMING_LEAD) >= needed


def _leads(passage: Passage, following: list[Passage]) -> bool:
    return any(item.shape != "code" and share(terms(item.lead), passage.terms) > 0.7 for item in following)


def _can_be_context(passage: Passage) -> bool:
    return passage.shape in ("prose", "item") and not (passage.introduces or is_announcement(passage))


def _says_something(passage: Passage, source: Source) -> bool:
    if source == "commit":
        return True
    if "pleasantry" in passage.cues or is_announcement(passage):
        return False
    if source in ("report", "finding") and passage.shape == "prose" and {"opener", "task"} <= passage.cues:
        return False  # "Now update the caller" narrates, as "let me" does.
    if passage.shape != "code" and not passage.lead and _BARE.fullmatch(passage.text):
        return False
    if passage.shape == "heading":
        is_sentence = passage.text.endswith((".", "。")) or "`" in passage.text
        return (is_sentence or (source == "plan" and passage.text[0].isdigit())) and substance(passage) >= 5
    if passage.introduces:
        dangles = passage.text.isascii() and not stems(passage.text.rpartition(" ")[2])
        telling = bool(passage.cues & {"done", "decision", "cause", "trouble"})
        return telling and not dangles and substance(passage) >= 5
    if passage.shape == "code":
        return bool(passage.lead) and source == "closing"
    return substance(passage) >= 2


def _nature(passage: Passage, source: Source) -> Nature:
    found, under = passage.cues, passage.under
    if source == "commit":
        return "fact"
    if "question" in found or substance(passage, "routine") < (3 if passage.lead else 4):
        return "aside"
    if "passing" in found or ("step" in found and ("upkeep" in found or source == "compact")):
        return "status"
    if "step" in found or "step" in under:
        return "step"
    if "options" in under:
        return "proposal"
    if source != "compact" and _is_decision(passage):
        return "decision"
    if "trouble" in found and found.isdisjoint(("done", "lingering")) and "done" not in under and source != "plan":
        return "diagnosis" if "cause" in found else "symptom"
    return "fact"


def _is_decision(passage: Passage) -> bool:
    """Said in so many words, or listed under a heading for decisions."""
    if passage.introduces or passage.shape not in ("prose", "item"):
        return False
    if "decisions" in passage.under and len(passage.lead) < 30 and not passage.depth:
        return True
    is_about_checks = {"routine", "trouble"} <= passage.cues or "lingering" in passage.cues
    return "decision" in passage.cues and not (passage.leans or passage.depth or is_about_checks)


def _factor(passage: Passage, source: Source) -> float:
    factor = prod(_CUES.get(cue, 1) for cue in sorted(passage.cues))
    factor *= prod(weight for cue, weight in _HEADINGS.items() if cue in passage.under)
    if passage.shape == "code" or len(passage.terms) < 5:
        factor *= _SLIGHT
    if source == "plan":
        factor *= 0.5 * (_PLAN_BACKGROUND if "background" in passage.under else 1)
    return factor
