"""Chooses the blocks of earlier messages that tell most for their size, and writes them out under their requests."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from recalld.events import Event
from recalld.search.passages import FOREIGN, Kind
from recalld.search.related import Message, Source
from recalld.text.blocks import CODE, Block, blocks, labelled, shortened, without_logs
from recalld.text.display import CUT, day, one_line, size
from recalld.text.speakers import USER
from recalld.text.terms import terms

_BLOCK_BYTES = 500  # A longer block is shortened.
_REQUEST_BYTES = 90  # A request is shown only for the sake of what follows it.
_LABEL_BYTES = 14  # A speaker, a line break and the mark of a cut.
_HEADING_BYTES = 42
_LEAST_TERMS = 3
_MOST_REPEATED = 0.7  # The share of a block that the prompt, the hand-off or another quotation may already hold.
_RESULT = re.compile(r"\b(?:pass(?:es|ed|ing)?|fail(?:s|ed)?|committed|pushed|fixed|merged)\b")
# Added to the worth of a block's message.
_DEEP, _TELLS_RESULT, _ASKS, _HAS_CODE = -0.6, 0.5, -0.4, -1.0
_SIZE = 0.3  # The power of its cost by which a block's chance is divided.


class _Quote(NamedTuple):
    """Block number `place` of its message, shown as `text`. `last` says that no block follows it."""

    source: Source
    place: int
    last: bool
    block: Block
    text: str
    size: int
    terms: set[int]
    chance: float


def quoted(sources: Sequence[Source], known: str, budget: int) -> str:
    """Quote the sources' best blocks in at most `budget` bytes, oldest first, leaving out what `known` says."""
    covered = set(pairwise(terms(known)))
    waiting = [quote for source in sources for quote in _quotes(source, covered)]
    chosen: list[_Quote] = []
    said: set[int] = set()
    shown: set[int | str] = set()  # Sessions, and the numbers of requests.
    room = budget

    def cost(quote: _Quote) -> int:
        message, request, _ = quote.source
        needed = quote.size + _HEADING_BYTES * (message.session not in shown)
        if request and request.number not in shown:
            needed += min(size(request.text[:_REQUEST_BYTES]), _REQUEST_BYTES)
        return needed

    def value(quote: _Quote) -> float:
        repeated = len(quote.terms & said) / len(quote.terms)
        return 0 if repeated > _MOST_REPEATED else quote.chance * (1 - repeated) / math.pow(cost(quote), _SIZE)

    while waiting := [quote for quote in waiting if cost(quote) <= room]:
        if not value(quote := max(waiting, key=value)):
            break
        room -= cost(quote)
        waiting.remove(quote)
        chosen.append(quote)
        said |= quote.terms
        shown |= {quote.source.message.session, (quote.source.request or quote.source.message).number}
    while size(text := _written(chosen)) > budget:  # The costs are estimates.
        chosen.pop()
    return text


def _quotes(source: Source, covered: set[tuple[int, int]]) -> Iterator[_Quote]:
    message = source.message
    found = blocks(message.text if message.kind == Kind.REPLY else without_logs(message.text))
    for place, block in enumerate(found if message.whole or len(found) == 1 else found[:-1]):
        text = shortened(block, _BLOCK_BYTES)
        held = terms(text)
        pairs = set(pairwise(held))
        if (
            len(held) < _LEAST_TERMS
            or text.endswith((":", "：", f":\n{CODE}"))
            or len(pairs & covered) > _MOST_REPEATED * len(pairs)
        ):
            continue
        worth = (
            source.worth
            + _DEEP * math.log1p(place)
            + _TELLS_RESULT * bool(_RESULT.search(text.lower()))
            + _ASKS * text.endswith(("?", "？", "؟"))
            + _HAS_CODE * (CODE in text)
        )
        last = message.whole and place == len(found) - 1
        yield _Quote(
            source, place, last, block, text, size(labelled(block, text)) + _LABEL_BYTES, set(held), math.exp(worth)
        )


def _written(quotes: Sequence[_Quote]) -> str:
    """Each message's quotations and each request, under a heading for every session and day."""
    parts: dict[Message, list[_Quote]] = {}
    for quote in sorted(quotes, key=lambda quote: quote.place):
        parts.setdefault(quote.source.request or quote.source.message, [])
        parts.setdefault(quote.source.message, []).append(quote)
    began = {message.session: message.at for message in sorted(parts, key=lambda message: -message.number)}
    ordered = sorted(parts, key=lambda message: (began[message.session], message.session, message.number))
    lines = []
    for (session, date), group in groupby(ordered, lambda message: (message.session, day(message.at))):
        messages = list(group)
        first = Event("prompt", messages[0].at, session=session)
        lines += ["", f"{date} ({first.id})", *(_said(message, parts[message]) for message in messages)]
    return "\n".join(lines[1:])


def _said(message: Message, quotes: Sequence[_Quote]) -> str:
    """The speaker and the quotations, with a mark at each cut. With none, the start of the message."""
    if quotes:
        lines = [
            f"{CUT} " * (quote.place > (before.place + 1 if before else 0))
            + labelled(quote.block, quote.text, before and before.block)
            for before, quote in zip([None, *quotes], quotes, strict=False)
        ]
        text = "\n".join(lines)
        text += "" if quotes[-1].last or text.endswith(CUT) else f" {CUT}"
    else:
        text = one_line(message.text.lstrip("# "), _REQUEST_BYTES)
    if message.kind == Kind.COMMIT:  # Its text says what it is.
        return text + FOREIGN * message.speaker.endswith(FOREIGN)
    return f"{message.speaker}: " + (f"«{text}»" if message.speaker == USER else text)
