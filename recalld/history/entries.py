"""Compares and merges two versions of a session's Markdown, entry by entry, keeping each entry's bytes.

An entry is one event, and a block is a run of entries under a marker, the comment that names their session. An entry is
known by its own comment, which holds its kind and time. So an edited entry is still the same entry.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable
from typing import NamedTuple

from recalld.events import milliseconds
from recalld.history import legacy
from recalld.history.render import BLOCK
from recalld.privacy.redact import redact

_START = re.compile(
    rb"<!-- (?:(?P<block>recall/1)|[a-z]{2,9} (?P<time>\d{4}-[^\s>]{1,40}))(?: [^\s>]{1,4096}){0,8} -->|"
    + legacy.HEADING.encode()
)
_QUOTED = re.compile(rb"^ {0,3}>[^\r\n]*", re.MULTILINE)


class Entry(NamedTuple):
    """One event's lines. All that the original plugin wrote under one heading counts as one entry."""

    comment: bytes
    at: int
    data: bytes
    marker: bytes = b""  # The comment of its block; empty if the original plugin wrote it.
    opening: bytes = b""  # The lines that open its block, if it is the first there.
    after_damage: bool = False  # There is damage between its marker and it, so it may be another session's.

    @property
    def words(self) -> bytes:
        """Its text without the markup. If a copy of the entry was cut short, its words are a prefix of these."""
        words = b"\n".join(_QUOTED.findall(self.data)) if self.marker else _filtered(self.data).replace(b"\r", b"")
        return words.rstrip()


def split(markdown: bytes) -> list[Entry]:
    """Return the entries of one or more whole blocks. Other lines go with the entry or marker above them."""
    starts: dict[int, re.Match[bytes]] = {}
    text, line, searched = b"\n" + markdown, 0, 0
    for found in _START.finditer(text):
        line, searched = max(line, text.rfind(b"\n", searched, found.start() + 1)), found.start()
        if found["block"] or line not in starts:  # Of several comments on one line, a marker counts, as in the catalog.
            starts[line] = found
    bounds = [*starts, len(markdown)]
    entries = [Entry(b"", 0, markdown[: bounds[0]])] if markdown[: bounds[0]].strip() else []
    marker, opening, after_damage = b"", b"", False
    for (start, found), end in zip(starts.items(), bounds[1:], strict=True):
        data = markdown[start:end]
        if found["block"]:
            marker, opening, after_damage = found[0], opening + data, False
        else:
            marker = marker if found["time"] else b""
            at = milliseconds((found["time"] or found.groups()[-1] + b"Z").decode(errors="replace"))
            entries.append(Entry(found[0], at, data, marker, opening, after_damage))
            opening = b""
        after_damage = after_damage or is_damaged(data)
    return entries


def join(entries: Iterable[Entry]) -> bytes:
    """Return the Markdown of the entries, each under its own marker."""
    parts, marker = [], b""
    for entry in entries:
        if entry.opening or entry.marker not in (marker, b""):
            parts.append(entry.opening or entry.marker + b"\n\n")
        parts.append(entry.data if entry.data.endswith(b"\n") else entry.data + b"\n")
        marker = entry.marker
    return b"".join(parts)


def missing(old: list[Entry], new: list[Entry]) -> list[Entry]:
    """Return the entries of `old` that `new` lacks, or has only cut short or damaged.

    Entries with the same comment cannot be told apart, so they are missing together or not at all.
    """
    before, after = by_comment(old), by_comment(new)
    lost = {
        comment
        for comment, group in before.items()
        if len(after[comment]) < len(group) or any(map(_is_cut_or_damaged, group, after[comment]))
    }
    return [entry for entry in old if entry.comment in lost]


def merge(current: list[Entry], other: list[Entry], taken: Collection[bytes] | None = None) -> list[Entry]:
    """Return `current` with the entries of `other` whose comments are `taken`; by default, with all that is missing.

    Each side keeps its own order. Where that leaves a choice, the earlier entry goes first.
    """
    taken = {entry.comment for entry in missing(other, current)} if taken is None else taken
    ours, theirs = _numbered(current), _numbered(other)
    chosen = {key: entry for key, entry in ours.items() if entry.comment not in taken}
    chosen |= {key: entry for key, entry in theirs.items() if entry.comment in taken}

    def rank(key: tuple[bytes, int]) -> tuple[bool, int, bool]:
        # A prompt goes before what has the same time, such as the text pasted into it.
        return key in ours and key in theirs, chosen[key].at, b"<!-- prompt " not in key[0]

    sides, merged = [deque(key for key in side if key in chosen) for side in (ours, theirs)], []
    while all(sides):
        merged.append(chosen.pop(min(sides[0][0], sides[1][0], key=rank)))
        for side in sides:
            while side and side[0] not in chosen:
                side.popleft()
    return merged + [chosen[key] for side in sides for key in side if key in chosen]


def is_damaged(data: bytes) -> bool:
    """Tell whether the bytes hold something that neither Recall nor an editor of UTF-8 text writes."""
    try:
        return "\0" in data.decode()
    except UnicodeDecodeError:
        return True


def _filtered(original: bytes) -> bytes:
    return redact(legacy.without_private(original.decode(errors="surrogateescape"))).encode(errors="surrogateescape")


def without_original_secrets(markdown: bytes) -> bytes:
    """Remove secrets and private spans from the original plugin's part of a session. Recall's own has none."""
    marker = markdown.find(BLOCK.encode())
    own = markdown.rfind(b"\n", 0, marker) + 1 if marker >= 0 else len(markdown)
    return _filtered(markdown[:own]) + markdown[own:] if own else markdown


def by_comment(entries: list[Entry]) -> dict[bytes, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.comment].append(entry)
    return groups


def _numbered(entries: list[Entry]) -> dict[tuple[bytes, int], Entry]:
    """Key each entry by its comment, and by how many before it had the same."""
    seen: Counter[bytes] = Counter()
    numbered = {}
    for entry in entries:
        numbered[entry.comment, seen[entry.comment]] = entry
        seen[entry.comment] += 1
    return numbered


def _is_cut_or_damaged(old: Entry, new: Entry) -> bool:
    if old.data == new.data:
        return False
    cut = old.words != new.words and old.words.startswith(new.words)
    return cut or (is_damaged(new.data) and not is_damaged(old.data))
