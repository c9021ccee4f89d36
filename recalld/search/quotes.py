"""Chooses the blocks of earlier messages that tell most for their size, and writes them out under their requests."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from recalld.events import event_id
from recalld.history.speakers import USER
from recalld.search.match import Match
from recalld.search.messages import Context, Message
from recalld.search.passages import FOREIGN, Kind
from recalld.text.blocks import CODE, Block, blocks, labelled, shortened, without_logs
from recalld.text.display import CUT, day, local_time, one_line, size
from recalld.text.sentences import sentences
from recalld.text.terms import terms
from recalld.text.words import STOP_WORDS, words

_BLOCK_BYTES = 600  # A longer block is shortened.
_REQUEST_BYTES = 90  # A request is shown only for the sake of what follows it.
_OBJECTION_BYTES = 240
_LABEL_BYTES, _HEADING_BYTES = 14, 42  # About what a speaker's name and a session's heading take.
_LEAST_WORDS = 3
_MOST_KNOWN = 0.7  # The share of a block's pairs of words that the prompt or the hand-off may already hold.
_MOST_REPEATED = 0.5  # The share of its words that other quotations may.
_OUTCOME_WORDS = frozenset(
    words("now pass passes passed passing fail fails failed committed pushed fixed merged because cause instead since")
)
# A question, or what was about to be done. Both are out of date by the time they are recalled.
_PASSING = re.compile(r"[?？؟]$|[Ll]et me |I(?:'ll| will) |[Ww]aiting (?:for|on) ")
_REFERENCE = re.compile(r"[0-9][0-9a-f]{5}|#[0-9]|/pull/")  # A commit, issue or pull request.
_FROM_MARKUP = re.compile(r"(?s)\n(?:#|```).*")  # A heading or code cannot be shown within a line.
# A block's worth is that of its message, plus these.
_DEEP = -0.4  # Times the logarithm of its place in the message.
_NAMES = 0.2  # Times the logarithm of the number of backticks, which surround names.
_ON_SUBJECT = 1.5  # Times the share of the prompt's subject that it has.
_TELLS_OUTCOME, _REFERS, _HAS_CODE = 0.35, 0.35, -0.6
_PADDING = 0.03  # A block with this share of the best one's value is not quoted, even if there is room.


class _Quote(NamedTuple):
    """Block number `place` of its message, shown as `text`. `last` says that no block follows it.

    `chance` is in proportion to the chance that it holds a fact that the new session needs.
    """

    message: Message
    place: int
    last: bool
    block: Block
    text: str
    size: int
    words: set[str]
    chance: float


def quoted(
    messages: Mapping[Message, float], subject: Match, context_of: Callable[[int], Context], known: str, budget: int
) -> str:
    """Quote the messages' best blocks in at most `budget` bytes, oldest first, leaving out what `known` says.

    `messages` has the worth of each, and `context_of` gives the messages that must come with one from a turn.
    """
    context_of = cache(context_of)
    covered = set(pairwise(words(known)))
    waiting = [quote for message, worth in messages.items() for quote in _quotes(message, worth, subject, covered)]
    text = ""
    chosen: list[_Quote] = []
    said: set[str] = set()
    shown: set[int | str] = set()  # Turns and sessions.

    def value(quote: _Quote) -> float:
        """The chance of a new fact for each byte that the quotation adds, with its request and heading."""
        repeated = len(quote.words & said) / len(quote.words)
        cost = quote.size + _LABEL_BYTES
        if quote.message.turn not in shown:
            cost += _REQUEST_BYTES
        if quote.message.session not in shown:
            cost += _HEADING_BYTES
        return 0 if repeated > _MOST_REPEATED else quote.chance * (1 - repeated) / cost

    least, room = _PADDING * max(map(value, waiting), default=0), budget
    while waiting := [quote for quote in waiting if quote.size + _LABEL_BYTES <= room]:
        if value(quote := max(waiting, key=value)) <= least:
            break
        waiting.remove(quote)
        if size(longer := _written([*chosen, quote], context_of)) <= budget:
            text, room = longer, budget - size(longer)
            chosen.append(quote)
            said |= quote.words
            shown |= {quote.message.turn, quote.message.session}
    return text


def _quotes(message: Message, worth: float, subject: Match, covered: Set[tuple[str, str]]) -> Iterator[_Quote]:
    """Yield the message's blocks that say something new. `covered` has the pairs of words that are known already."""
    found = blocks(message.text if message.kind == Kind.REPLY else without_logs(message.text))
    for place, block in enumerate(found if message.whole or len(found) == 1 else found[:-1]):
        text = shortened(block, _BLOCK_BYTES)
        in_order = words(text)
        held, pairs = set(in_order) - STOP_WORDS, set(pairwise(in_order))
        lasting = _lasting_share(text) if message.kind == Kind.REPLY else 1
        if (
            len(held) * lasting < _LEAST_WORDS
            or text.endswith((":", "：", f":\n{CODE}"))
            or len(pairs & covered) > _MOST_KNOWN * len(pairs)
        ):
            continue
        own_worth = _DEEP * math.log1p(place) + _NAMES * math.log1p(text.count("`"))
        own_worth += _ON_SUBJECT * subject.share(terms(text))
        if not _OUTCOME_WORDS.isdisjoint(in_order):
            own_worth += _TELLS_OUTCOME
        if _REFERENCE.search(text):
            own_worth += _REFERS
        if "\n    " in text:
            own_worth += _HAS_CODE
        last = message.whole and place == len(found) - 1
        yield _Quote(message, place, last, block, text, size(text), held, lasting * math.exp(worth + own_worth))


def _lasting_share(text: str) -> float:
    """The share of the text's length that is in sentences which neither ask nor announce."""
    passing = filter(_PASSING.search, sentences(text)) if _PASSING.search(text) else ()
    return 1 - sum(map(len, passing)) / len(text)


def _written(quotes: Sequence[_Quote], context_of: Callable[[int], Context]) -> str:
    """Write the quotations and their requests in order, under a heading for every session and day."""
    parts: dict[Message, list[_Quote]] = {}
    objections: set[Message] = set()
    for quote in sorted(quotes, key=lambda quote: quote.place):
        request, objection = context_of(quote.message.turn)
        for message in filter(None, (request, quote.message, objection)):
            parts.setdefault(message, [])
        parts[quote.message].append(quote)
        if objection:
            objections.add(objection)
    began = {message.session: message.at for message in sorted(parts, key=lambda message: -message.number)}
    ordered = sorted(parts, key=lambda message: (began[message.session], message.session, message.number))
    lines = []
    for (session, _), group in groupby(ordered, lambda message: (message.session, local_time(message.at).date())):
        messages = list(group)
        heading = f"{day(messages[0].at)} ({event_id(session, messages[0].at)})"
        lines += ["", heading]
        for message in messages:
            start_bytes = _OBJECTION_BYTES if message in objections else _REQUEST_BYTES
            lines.append(_said(message, parts[message], start_bytes))
    return "\n".join(lines[1:])


def _said(message: Message, quotes: Sequence[_Quote], start_bytes: int) -> str:
    """Write the speaker and the quotations, with a mark at each cut. With none, write the start of the message."""
    if quotes:
        lines = []
        for before, quote in zip([None, *quotes], quotes, strict=False):
            line = labelled(quote.block, quote.text, before and before.block)
            follows_directly = quote.place == (before.place + 1 if before else 0)
            lines.append(line if follows_directly else f"{CUT} {line}")
        text = "\n".join(lines)
        text += "" if quotes[-1].last or text.endswith(CUT) else f" {CUT}"
    else:
        text = one_line(_FROM_MARKUP.sub(f" {CUT}", message.text.lstrip("# ")), start_bytes)
    if message.kind in (Kind.COMMIT, Kind.EDIT):  # Its text says what it is.
        return text + FOREIGN if message.speaker.endswith(FOREIGN) else text
    return f"{message.speaker}: " + (f"«{text}»" if message.speaker == USER else text)
