"""Cuts a turn into the passages that the excerpt may quote, each with its speaker and its terms."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recalld.events import Event
from recalld.handoff import cues
from recalld.handoff.vocabulary import TermCounts, count_terms
from recalld.text.blocks import CODE, LOG, TABLE, Block, blocks, labelled, shortened, without_logs
from recalld.text.display import CUT, clip, one_line, size
from recalld.text.sentences import sentences
from recalld.text.speakers import speaker_of

Kind = Literal["request", "detail", "answer", "plan", "remark", "reply", "commit", "recap"]

_BLOCK_BYTES = 800  # A longer block is shortened.
_SECTION_BYTES = 700
_REQUEST_BYTES = 420
_REMARKS = 2  # Kept of what the model said on the way to its closing reply.
_REMARK_BYTES = 100  # What is shorter, between two tool calls, only announces the next.
_CLOSING_REMARKS, _FINDING_BYTES = 2, 24  # Where work stopped with no reply, shorter remarks tell how far it got.
_MOST_BLOCKS = {"detail": 6, "plan": 12, "remark": 6, "reply": 24}  # Of one message: the first and the last.
_MOST_CHARACTERS = 20_000  # Read at each end of one message.
_MOST_PASSAGES = 80  # Of one turn.
_ERROR_LINE = re.compile(
    r"(?m)^(?!\s*at )[^\n]{0,80}?(?:Error|error|ERROR|ERR_\w+|Exception|FAIL(?:ED)?|panic)\b[:\] ][^\n]{12,}"
)
_LEAD_IN_ENDS = tuple(colon + rest for colon in ":：" for rest in ("", f"\n{CODE}", f" {TABLE}"))
_NUMBERED = re.compile(r"\W{0,3}\d+[.):]")
_LEFT_OUT = re.compile(f"{re.escape(CODE)}|{re.escape(LOG)}")


class Passage(NamedTuple):
    """A quotable block of a message: number `place` of the `of` in it. `text` is shortened if the block is long."""

    kind: Kind
    speaker: str
    block: Block
    text: str
    place: int = 0
    of: int = 1
    question: str = ""  # What an answer replies to.

    @property
    def stands_alone(self) -> bool:
        """Whether it can be understood without its request."""
        return bool(self.question) or self.kind in ("commit", "recap")

    @property
    def only_introduces(self) -> bool:
        """Whether it is a lead-in to something that is not in it, such as a heading or a tool call."""
        return self.kind in ("reply", "remark") and self.text.endswith(_LEAD_IN_ENDS)

    def quoted(self, text: str = "", before: "Passage | None" = None) -> str:
        """Format the passage for the page, without its speaker. `text` replaces its own."""
        words = labelled(self.block, text or self.text, before and before.block)
        words = f"«{words}»" if self.speaker == "User" else words
        return f'(asked "{self.question}") {words}' if self.question else words


class Passages(NamedTuple):
    """A turn's passages in order, with the bytes that each takes on the page and the terms that each holds."""

    items: list[Passage]
    sizes: NDArray[np.intp]
    terms: TermCounts
    shortened: dict[tuple[int, int], str]  # By place and limit, as far as they have been asked for.


def passages_of(events: list[Event], reply: Event | None) -> Passages:
    """Cut a turn's events into passages, the request first. `reply` is the event that closes the turn."""
    last = reply or next((event for event in reversed(events) if event.kind == "reply"), None)
    remarks = [event for event in events if event.kind == "reply" and event is not last]
    dropped = {id(event) for event in sorted(remarks, key=lambda event: -len(event.text))[_REMARKS:] if reply}
    closing = set() if reply else {id(event) for event in remarks[-_CLOSING_REMARKS:]}
    items = []
    for event in (event for event in events if id(event) not in dropped):
        if event is last:
            items += _split("reply" if reply else "remark", speaker_of(event), event.text)
        elif id(event) in closing:
            items += _findings(event, _FINDING_BYTES)
        else:
            items += _passages(event, opens=event is events[0])
    if len(items) > _MOST_PASSAGES:
        items = items[: _MOST_PASSAGES // 4] + items[-_MOST_PASSAGES * 3 // 4 :]
    texts = [item.quoted() for item in items]
    return Passages(items, np.array([size(text) for text in texts], np.intp), count_terms(texts), {})


def request_of(event: Event) -> list[Passage]:
    """The passages of what opened a turn. The first holds as many of its blocks as fit a few lines."""
    found = _blocks(without_logs(_ends(event.text))) or [Block("", CUT, "prose")]
    title = title_of(event)
    head = f"{title}: {found[0].text}" if title else labelled(found[0], shortened(found[0], _REQUEST_BYTES))
    used = 1
    while not title and used < len(found) and (size(head) + size(found[used].text) < _REQUEST_BYTES or head == LOG):
        head += "\n" + labelled(found[used], shortened(found[used], _REQUEST_BYTES), found[used - 1])
        used += 1
    error = (CODE in head or LOG in head) and _ERROR_LINE.search(event.text[:_MOST_CHARACTERS])
    if error and error[0].strip() not in head:
        head = _LEFT_OUT.sub(lambda _: f"[log: {one_line(error[0], 160)}]", head, 1)
    found[:used] = [Block("", clip(head, _REQUEST_BYTES * 3 // 2), "prose")]
    first, *rest = _numbered("plan" if event.kind == "plan" else "detail", speaker_of(event), found)
    return [first._replace(kind="request" if event.opens_turn else "plan"), *rest]


def title_of(event: Event) -> str:
    """The title of a plan, or a request, that has one."""
    first = event.text[:1000].lstrip().partition("\n")[0]
    return one_line(first.lstrip("# ").removeprefix("Plan:"), 160) if first[:2] == "# " else ""


def is_recap(event: Event) -> bool:
    """Whether it is what the client wrote when the user had been away: the work's aim and state, then the next step."""
    return event.kind == "summary" and event.status == "away"


def _passages(event: Event, opens: bool) -> Iterator[Passage]:
    if event.kind in ("prompt", "slash", "plan") or (event.kind == "message" and opens):
        yield from request_of(event)
    elif event.kind == "paste":
        words = one_line(without_logs(event.text[:_MOST_CHARACTERS]), 200)
        yield Passage("detail", speaker_of(event), Block("", words, "prose"), words)
    elif event.kind in ("aside", "answer"):
        yield request_of(event)[0]._replace(kind="answer", question=one_line(event.detail, 160))
    elif event.kind == "reply":
        yield from _findings(event, _REMARK_BYTES)
    elif event.kind == "commit":
        subject = one_line(event.text, 160)
        yield Passage("commit", "Commit", Block("", subject, "prose"), subject)
    elif is_recap(event):
        words = one_line(event.text, _BLOCK_BYTES)
        yield Passage("recap", speaker_of(event), Block("", words, "prose"), words)


def _findings(remark: Event, least: int) -> list[Passage]:
    """The passages of a remark that have at least so many bytes besides saying what will be done next."""
    found = _split("remark", speaker_of(remark), remark.text) if size(remark.text) >= least else []
    return [passage for passage in map(_without_intent, found) if size(passage.text) >= least]


def _without_intent(remark: Passage) -> Passage:
    """A remark up to the sentence in which it begins to say what will be done next."""
    intent = next((one for one in sentences(remark.text) if cues.has(cues.INTENT, one)), "")
    if not intent or remark.block.shape != "prose":
        return remark
    text = remark.text.partition(intent)[0].rstrip()
    return remark._replace(text=f"{text} {CUT}", block=remark.block._replace(text=f"{text} {CUT}"))


def _split(kind: Kind, speaker: str, text: str) -> list[Passage]:
    return _numbered(kind, speaker, _joined(_blocks(_ends(text))))


def _joined(found: list[Block]) -> list[Block]:
    """Join the blocks under a numbered heading, such as a finding and its fix, while they are short."""
    joined = found[:1]
    for block in found[1:]:
        last = joined[-1]
        is_item = block.further_down and _NUMBERED.match(block.heading)
        if is_item and size(last.text) + size(block.text) <= _SECTION_BYTES and not cues.asks(block.text):
            shape = block.shape if last.shape == "prose" else last.shape
            joined[-1] = last._replace(text=f"{last.text}\n{block.text}", shape=shape)
        else:
            joined.append(block)
    return joined


def _numbered(kind: Kind, speaker: str, found: list[Block]) -> list[Passage]:
    half = _MOST_BLOCKS[kind] // 2
    return [
        Passage(kind, speaker, block, shortened(block, _BLOCK_BYTES), place, len(found))
        for place, block in enumerate(found)
        if place < half or place >= len(found) - half
    ]


def _blocks(text: str) -> list[Block]:
    """Split a message into blocks, dropping a final lead-in, which introduces a tool call."""
    found = blocks(text)
    if found and (last := found[-1]).text.endswith((":", "：")):
        kept = last.text.removesuffix(sentences(last.text)[-1]).rstrip()
        found[-1:] = [last._replace(text=kept)] if kept else found[-1:] if len(found) == 1 else []
    return found


def _ends(text: str) -> str:
    if len(text) <= 2 * _MOST_CHARACTERS:
        return text
    return f"{text[:_MOST_CHARACTERS]}\n\n{CUT}\n\n{text[-_MOST_CHARACTERS:]}"
