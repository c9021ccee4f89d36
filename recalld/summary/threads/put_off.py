"""Work that someone deferred, and faults that were left as they were."""

from collections.abc import Iterator

from recalld.summary.page import Line
from recalld.summary.passages import Passage, context
from recalld.summary.terms import heft, terms
from recalld.summary.text import day, quote
from recalld.summary.threads.settled import settled
from recalld.summary.turn import Turn
from recalld.summary.work import Work

_SESSIONS_BACK = 2
_WATCHED = frozenset({"later", "lingering", "green"})


def lines(work: Work) -> Iterator[Line]:
    went_green = False
    for turn, back in work.trail:
        if back > _SESSIONS_BACK:
            return
        if back and work.on_branch(work.older[back - 1]) and work.branch not in work.older[back - 1].branches:
            continue
        for sentence in turn.request.sentences:
            if sentence.sure and "later" in sentence.cues and not sentence.cues & {"question", "neutral", "pointer"}:
                said = terms(sentence.text)
                if heft(said) >= 3 and not settled(said, turn.end, work):
                    yield Line(f"- Put off ({day(turn.start)}): {quote(sentence.text, 200)}")
        reply = turn.last_reply
        closing = work.memo(_watched, turn, version=turn.events)
        # In a reply that changed nothing and ends by asking, putting something off is only proposed.
        proposes = not turn.edited and any("question" in passage.cues for passage in reply[-2:])
        for number, passage in closing.items():
            lingers = {"lingering", "trouble"} <= passage.cues and not went_green
            set_aside = "later" in passage.cues or (not back and "lingering" in passage.under and passage.opens_line)
            deferred = set_aside and not proposes and "options" not in passage.under | passage.cues
            if (lingers or deferred) and _stands_alone(passage) and not settled(passage.terms, turn.end, work, 0.5):
                yield Line(f"- Left open ({day(turn.end)}): {_told(reply, number)}", passage.terms)
                went_green |= lingers  # Such a fault is mentioned turn after turn; the latest word is enough.
        went_green |= any("green" in passage.cues and "trouble" not in passage.cues for passage in closing.values())


def _watched(turn: Turn) -> dict[int, Passage]:
    return {n: passage for n, passage in enumerate(turn.last_reply) if _WATCHED & (passage.cues | passage.under)}


def _told(reply: list[Passage], number: int) -> str:
    passage = reply[number]
    names_its_fault = {"lingering", "trouble"} <= passage.cues and not passage.leans and heft(passage.terms) >= 6
    before = [] if names_its_fault else [reply[other].text for other in context(reply, number)[-2:]]
    return " ".join([*before, reply[number].text])


def _stands_alone(passage: Passage) -> bool:
    if passage.shape in ("heading", "code") or passage.introduces:
        return False
    return heft(passage.terms) >= 5 and not passage.cues & {"question", "announce"} and not passage.leans
