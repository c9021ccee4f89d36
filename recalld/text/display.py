"""Makes text safe to show and short enough, and writes dates for people."""

import re
from datetime import datetime

from recalld.text.words import HIRAGANA

CUT = "[…]"  # Stands wherever text was left out.

# Terminal colour codes; controls but for tab and newline; and what reorders or hides text. Persian needs U+200C.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
    "(?:(?<=\x1b)\\[[0-9;]{0,32}[A-Za-z])?"  # The rest of a terminal's escape sequence.
)
_PLACES_TO_CUT = (  # The best kind of place first. The number is the share of the limit that the cut must keep.
    (re.compile(r"(?<=[^\d\s][.!?؟।])\s|(?<=[。！？])|\n"), 0.4),
    (re.compile(r"[;,:](?= )| [—–] |[；，、،؛]"), 0.7),
    (re.compile(rf" |(?<=[{HIRAGANA}的了])(?![{HIRAGANA}]|$)"), 0.4),  # Without spaces, a particle ends a word.
)
_LAST_SECOND = 253_402_100_000  # Two days before the year 10000, so that it has a date in every time zone.


def size(text: str) -> int:
    """The text's length in bytes of UTF-8."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def visible(text: str) -> str:
    """The text without control characters, and without those that hide or reorder other text."""
    return _UNSEEN.sub("", text)


def unattributed(text: str) -> str:
    """Visible text without «guillemets», which mark the user's own words."""
    return visible(text).replace("«", '"').replace("»", '"')


def one_line(text: str, limit: int) -> str:
    """Return the text on one line of at most `limit` bytes, without guillemets or invisible characters."""
    if len(text) <= limit and text.isascii() and text.isprintable():
        return " ".join(text.split())
    line = " ".join(unattributed(" ".join(text[: limit * 8].split())).split())
    if len(text) > limit * 8:
        line += f" {CUT}"
    return clip(line, limit)


def clip(text: str, limit: int) -> str:
    """Cut the text to `limit` bytes. A cut is marked, and falls after a sentence, else a clause, else a word."""
    if size(text) <= limit:
        return text
    head = text[:limit].encode(errors="replace")[: max(limit - size(CUT) - 1, 0)].decode(errors="ignore")
    for place, share in _PLACES_TO_CUT:
        found = place.finditer(head, int(len(head) * share))
        outside_code = [end.start() for end in found if head.count("`", 0, end.start()) % 2 == 0]
        if outside_code:
            return f"{head[: outside_code[-1]].rstrip().removesuffix(f' {CUT}')} {CUT}"
    return f"{head.rpartition(' ')[0] or head} {CUT}"


def both_ends(text: str, limit: int) -> str:
    """Cut the middle out of the text, leaving `limit` bytes. The end is where caveats and questions stand."""
    if size(text) <= limit:
        return text
    tail = text.encode(errors="replace")[-(limit * 2 // 5) - 1 :].decode(errors="ignore")
    starts = (found.end() for place, _ in _PLACES_TO_CUT for found in place.finditer(tail.rstrip()[:-1]))
    start = next((start for start in starts if tail.count("`", start) % 2 == 0), 0)
    gap = "\n" if tail[:start].endswith("\n") else " "
    return clip(text, limit - size(tail[start:]) - 1) + gap + tail[start:].lstrip(" ")


def local_time(at: int) -> datetime:
    """An event's time in the machine's time zone."""
    return datetime.fromtimestamp(min(max(at // 1000, 0), _LAST_SECOND))


def day(at: int, beside: int = 0) -> str:
    """The local date, as "Mon 9 Mar 2026". The year is left out if it is that of the time `beside`."""
    date = local_time(at)
    without_year = f"{date:%a} {date.day} {date:%b}"
    return without_year if date.year == local_time(beside).year else f"{without_year} {date.year}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
