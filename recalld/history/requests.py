"""Cuts what the user asked into blocks, of which the first says the most in a few lines."""

import re

from recalld.events import Event
from recalld.text.blocks import CODE, LOG, Block, blocks, labelled, shortened, without_logs
from recalld.text.display import CUT, both_ends, one_line, size

OPENING_BYTES = 460
MESSAGE_BYTES = 40_000  # Of a longer message, only the two ends are read.

_ERROR_LINE = re.compile(
    r"(?m)^(?![ \t]*at )[^\n]{0,80}?(?:Error|error|ERROR|ERR_\w+|Exception|FAIL(?:ED)?|panic)\b[:\] ][^\n]{12,}"
)
_LEFT_OUT = re.compile(f"{re.escape(CODE)}|{re.escape(LOG)}")


def request_blocks(event: Event) -> list[Block]:
    """The message's blocks. Short ones at the start are joined, with the error line of a log that was left out."""
    text = both_ends(event.text, MESSAGE_BYTES)
    first, *rest = blocks(without_logs(text)) or [Block("", CUT, "prose")]
    if title := title_of(event):
        return [Block("", title if first.text.endswith(title) else f"{title}: {first.text}", "prose"), *rest]
    opening, before = Block("", labelled(first, first.text), first.shape), first
    while rest and (size(opening.text) + size(rest[0].text) < OPENING_BYTES or opening.text == LOG):
        opening = Block("", f"{opening.text}\n{labelled(rest[0], rest[0].text, before)}", "prose")
        before = rest.pop(0)
    error = _LEFT_OUT.search(opening.text) and _ERROR_LINE.search(text)
    if error and error[0].strip() not in opening.text:
        opening = opening._replace(text=_LEFT_OUT.sub(lambda _: f"[log: {one_line(error[0], 160)}]", opening.text, 1))
    return [opening, *rest]


def opening_of(event: Event) -> str:
    """The request's first few lines, without a log that stands before them."""
    return shortened(request_blocks(event)[0], OPENING_BYTES).removeprefix(LOG)


def title_of(event: Event) -> str:
    """The title of a plan, or of a request that has one above its text."""
    first, _, rest = event.text[:1000].strip().partition("\n")
    is_title = first[:2] == "# " and (rest or event.kind == "plan")
    return one_line(first.lstrip("# ").removeprefix("Plan:"), 160) if is_title else ""
