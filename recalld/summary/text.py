"""Makes text safe to show, and short enough."""

import re
from datetime import UTC, datetime, timedelta

# Terminal colour codes; controls but for tab and newline; and what reorders or hides text. Persian needs U+200C.
_UNSEEN = re.compile(
    "\x1b\\[[0-9;]{0,32}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_PAUSE = re.compile(r"[.!?;,:](?= )|(?<= )[—–](?= )|[。！？；，、،؛]")
_GAP = re.compile(r" |(?<=[ぁ-ん的了])(?![ぁ-ん]|$)")  # Without spaces, a particle ends a word.
_ELLIPSIS = "…"
_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MOMENT = 253_402_300_799_000  # The end of the year 9999.


def size(text: str) -> int:
    return len(text.encode())


def visible(text: str) -> str:
    return _UNSEEN.sub("", text)


def one_line(text: str) -> str:
    """Guillemets are kept for `quote`, so that nothing else can pass as the user's words."""
    line = " ".join(text.split())
    if line.isascii() and line.isprintable():
        return line
    return " ".join(visible(line).split()).replace("«", '"').replace("»", '"')


def quote(words: str, limit: int) -> str:
    """Marks the user's own words."""
    return f"«{clip(words, limit)}»"


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` bytes, cut at a pause or else between words."""
    line = one_line(text[: limit * 8])
    if size(line) <= limit and len(text) <= limit * 8:
        return line
    head = line.encode()[: limit - size(_ELLIPSIS)].decode(errors="ignore")
    pauses = [pause.start() for pause in _PAUSE.finditer(head, len(head) * 3 // 4)]
    gaps = [gap.start() for gap in _GAP.finditer(head, len(head) // 2)]
    head = head[: (pauses or gaps or [len(head)])[-1]]
    if head.count("`") % 2:
        head = "".join(head.rsplit("`", 1))
    return head.rstrip() + _ELLIPSIS


def moment(at: int) -> str:
    return f"{_EPOCH + timedelta(milliseconds=min(max(at, 0), _LAST_MOMENT)):%Y-%m-%d %H:%M} UTC"


def day(at: int) -> str:
    return (_EPOCH.date() + timedelta(min(max(at, 0), _LAST_MOMENT) // 86_400_000)).isoformat()


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
