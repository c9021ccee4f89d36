"""Cuts a turn into the passages that the excerpt may quote, each with its speaker and its terms."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recalld.events import Event
from recalld.handoff import cues
from recalld.handoff.vocabulary import TermCounts, count_terms
from recalld.history.requests import MESSAGE_BYTES, OPENING_BYTES, request_blocks
from recalld.history.speakers import USER, speaker_of
from recalld.text.blocks import CODE, TABLE, Block, blocks, labelled, shortened, without_logs
from recalld.text.display import CUT, both_ends, one_line, size
from recalld.text.sentences import sentences

PassageKind = Literal["request", "detail", "answer", "plan", "remark", "reply", "commit", "recap"]

_BLOCK_BYTES = 800  # A longer block is shortened.
_SECTION_BYTES = 700
_REMARKS = 2  # Kept of what the model said on the way to its closing reply.
_REMARK_BYTES = 100  # What is shorter, between two tool calls, only announces the next.
_FINDING_BYTES = 24  # The same for the last remarks of a turn whose reply is missing or as short as this.
_MOST_BLOCKS = {"detail": 6, "plan": 12, "remark": 6, "reply": 24}  # Of one message: the first and the last.
_MOST_PASSAGES = 80  # Of one turn.
_LEAD_IN_ENDS = tuple(colon + rest for colon in ":：" for rest in ("", f"\n{CODE}", f" {TABLE}"))
_QUOTATION = re.compile(r'(^ {0,3}>.*(?:\n {0,3}>.*)*|"""(?s:.*?)(?:"""|\Z))', re.MULTILINE)
_NUMBERED = re.compile(r"(?:^|: )\W{0,3}\d+[.):]")


class Passage(NamedTuple):
    """A quotable block of a message: number `place` of its `blocks`. `text` is shortened if the block is long."""

    kind: PassageKind
    speaker: str
    block: Block
    text: str
    place: int = 0
    blocks: int = 1
    question: str = ""  # What an answer replies to.

    @property
    def stands_alone(self) -> bool:
        """Whether it can be understood without its request."""
        return bool(self.question) or self.kind in ("commit", "recap")

    @property
    def only_introduces(self) -> bool:
        """Whether it is a lead-in to something that is not in it, such as a heading or a tool call."""
        return self.kind in ("reply", "remark") and self.text.endswith(_LEAD_IN_ENDS)

    def in_one_line(self, limit: int) -> str:
        """Format the start of the passage on one line. What the user quoted from someone else is left out."""
        text = _QUOTATION.sub(CUT, self.text) if self.speaker == USER else self.text
        words = one_line(text, limit)
        if self.blocks > 1 and not words.endswith(CUT):
            words += f" {CUT}"
        return self.quoted(words)

    def quoted(self, text: str = "", before: "Passage | None" = None) -> str:
        """Format the passage for the page, without its speaker. `text` replaces its own."""
        words = labelled(self.block, text or self.text, before and before.block)
        if self.speaker == USER:
            words = _as_the_users(words)
        return f'(asked "{self.question}") {words}' if self.question else words


class Passages:
    """A turn's passages in order. Only those that are ranked need their `sizes` on the page and their `terms`."""

    def __init__(self, items: list[Passage]) -> None:
        self.items = items
        self.shortened: dict[tuple[int, int], str] = {}  # By place and limit, as far as they have been asked for.

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.array([size(item.quoted()) for item in self.items], np.intp)

    @cached_property
    def terms(self) -> TermCounts:
        return count_terms([item.quoted() for item in self.items])


def _as_the_users(words: str) -> str:
    """Put a user's words in «guillemets», but for the lines and blocks in which they quote someone else."""
    parts = _QUOTATION.split(words)
    own_then_quoted = zip_longest(parts[::2], parts[1::2], fillvalue="")
    marked = (part for own, quoted in own_then_quoted for part in (own.strip() and f"«{own.strip()}»", quoted.strip()))
    return "\n".join(filter(None, marked))


def passages_of(events: list[Event], reply: Event | None) -> Passages:
    """Cut a turn's events into passages, the request first. `reply` is the event that closes the turn."""
    last = reply or next((event for event in reversed(events) if event.kind == "reply"), None)
    # What the model said before its first edit is a diagnosis. What it said later, the closing reply has overtaken.
    current = events if says_little(reply) else takewhile(lambda event: event.kind != "edit", events)
    remarks = [event for event in current if event.kind == "reply" and event is not last]
    longest = sorted(remarks, key=lambda event: -len(event.text))[: _REMARKS if reply else None]
    least = dict.fromkeys(map(id, longest), _REMARK_BYTES)  # The bytes that a passage of each kept remark must have.
    if says_little(reply):
        least |= dict.fromkeys(map(id, remarks[-_REMARKS:]), _FINDING_BYTES)
    items = []
    for event in events:
        if event is last:
            items += _split("reply" if reply else "remark", event)
        elif event.kind != "reply":
            items += _passages(event, opens=event is events[0])
        elif id(event) in least:
            items += _findings(event, least[id(event)])
    if len(items) > _MOST_PASSAGES:
        items = items[: _MOST_PASSAGES // 4] + items[-_MOST_PASSAGES * 3 // 4 :]
    return Passages(items)


def says_little(reply: Event | None) -> bool:
    """Whether a turn's reply is missing or only signs off, so that the remarks before it must tell what happened."""
    return not reply or size(reply.text) < _FINDING_BYTES


def is_recap(event: Event) -> bool:
    """Whether it is what the client wrote when the user had been away: the work's aim and state, then the next step."""
    return event.kind == "summary" and event.status == "away"


def _passages(event: Event, opens: bool) -> Iterator[Passage]:
    if event.kind in ("prompt", "slash", "plan") or (event.kind == "message" and opens):
        first, *rest = _numbered("plan" if event.kind == "plan" else "detail", speaker_of(event), request_blocks(event))
        yield first._replace(kind="request" if event.opens_turn else "plan", text=shortened(first.block, OPENING_BYTES))
        yield from rest
    elif event.kind == "paste":
        yield _line("detail", speaker_of(event), without_logs(event.text[:MESSAGE_BYTES]), 200)
    elif event.kind in ("aside", "answer"):
        block = Block("", "\n".join(labelled(part, part.text) for part in request_blocks(event)), "prose")
        text = both_ends(block.text, OPENING_BYTES)
        yield Passage("answer", speaker_of(event), block, text, question=one_line(event.detail, 160))
    elif event.kind == "commit":
        yield _line("commit", "Commit", event.text, 160)
    elif is_recap(event):
        yield _line("recap", speaker_of(event), event.text, _BLOCK_BYTES)


def _line(kind: PassageKind, speaker: str, text: str, limit: int) -> Passage:
    words = one_line(text, limit)
    return Passage(kind, speaker, Block("", words, "prose"), words)


def _findings(remark: Event, least: int) -> list[Passage]:
    """The passages of a remark that have at least so many bytes besides saying what will be done next."""
    found = _split("remark", remark) if size(remark.text) >= least else []
    return [passage for passage in map(_without_intent, found) if size(passage.text) >= least]


def _without_intent(remark: Passage) -> Passage:
    """A remark up to the sentence in which it begins to say what will be done next."""
    intent = next((one for one in sentences(remark.text) if cues.has(cues.INTENT, one)), "")
    if not intent and remark.text.endswith((":", "：")):  # It introduces a tool call.
        intent = sentences(remark.text)[-1]
    if not intent or remark.block.shape != "prose":
        return remark
    text = remark.text.partition(intent)[0].rstrip()
    return remark._replace(text=f"{text} {CUT}", block=remark.block._replace(text=f"{text} {CUT}"))


def _split(kind: PassageKind, message: Event) -> list[Passage]:
    return _numbered(kind, speaker_of(message), _joined(blocks(both_ends(message.text, MESSAGE_BYTES))))


def _joined(found: list[Block]) -> list[Block]:
    """Join the blocks under a numbered heading, such as a finding and its fix, while they are short."""
    joined = found[:1]
    for block in found[1:]:
        last = joined[-1]
        is_item = block.further_down and _NUMBERED.search(block.heading)
        if is_item and size(last.text) + size(block.text) <= _SECTION_BYTES and not cues.asks(block.text):
            shape = block.shape if last.shape == "prose" else last.shape
            joined[-1] = last._replace(text=f"{last.text}\n{block.text}", shape=shape)
        else:
            joined.append(block)
    return joined


def _numbered(kind: PassageKind, speaker: str, found: list[Block]) -> list[Passage]:
    half = _MOST_BLOCKS[kind] // 2
    return [
        Passage(kind, speaker, block, shortened(block, _BLOCK_BYTES), place, len(found))
        for place, block in enumerate(found)
        if place < half or place >= len(found) - half
    ]
