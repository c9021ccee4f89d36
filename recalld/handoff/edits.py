"""Works out what a person's edit of `context.md` means, from the line hashes of the page as Recall wrote it.

These give the length and a hash of the letters and digits of each line or item, so they hold no text, and
wrapping, bullets and emphasis change nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from recalld.handoff import corrections
from recalld.handoff.layout import GOAL, SECTIONS, Handoff, Section, without_headings

MAX_ADDED = 50  # Lines. More is a pasted document.
MAX_CHARACTERS = 100_000  # Of a page that is read for edits.

_WORD = re.compile(r"[^\W_]+|[<=%]")
_TICKED_OFF = re.compile(r"(?m)^[-*+] (?:\[[xX]\]|~~).*\n(?: .*\n)*")
_NEW_SENTENCE = re.compile(r"(?<=[.!?:。])\n|\n(?![a-z])")
_TOKEN = re.compile(r"(\d{1,5})\.([0-9a-f]{6})(?:\.([\w-]{1,16}))?")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_ID = re.compile(r"\s*\\?\[(\w[0-9a-f]{3,8})\\?\]")
_DAY = r"[A-Z][a-z]{2} \d\d? [A-Z][a-z]{2}(?: \d{4})?"
_LABEL = re.compile(  # What Recall writes around an item's words: whose they are, and when they were said.
    rf"^(?:{_DAY}(?:, on `[^`]*`)?: )?(?:To do: |Open task: |State: )?|\s*\(\w+'s memo[^()]*\)"
    rf"|\s*\((?:pinned (?:by the model, )?)?{_DAY}"
    r"(?:; carried out|; \d+ turns before the last)?(?:; \d+ commits? since)?\)"
)
_BY_HEADING = {section.heading: section for section in SECTIONS}
_MOVABLE = 20  # Letters. A shorter line is recognised only in its place, since it could be part of another.
_ALIKE = 0.3  # New text whose length is this close to that of a missing line is that line, changed.


class _Unit(NamedTuple):
    """A line, an item or the goal. `key` is the item's, or `corrections.GOAL`."""

    length: int
    hash: str
    key: str


@dataclass
class Edits:
    """The changes that a person made to the page.

    `removed` has the keys of the items that are gone or changed. A `goal` of "" was deleted.
    """

    touched: bool = False
    removed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    to_dos: list[str] = field(default_factory=list)
    goal: str | None = None


def line_hashes(handoff: Handoff) -> str:
    """Return the length, hash and key of each line or item of the page, for `edits_of` to compare with."""
    units = [(handoff.title, ""), (handoff.warning, "")]
    for section, text, items in handoff.parts:
        keys = {f"[{item.id}]": item.key for item in items}
        units.append((section.heading, ""))
        for place, entry in enumerate(re.split(r"\n(?=\S)" if section.budget else "\n", without_headings(text))):
            key = keys.get(entry.rpartition(" ")[2], "")
            units.append((entry, corrections.GOAL if section == GOAL and not (place or key) else key))
    lettered = (("".join(_WORD.findall(text)), key) for text, key in units)
    return " ".join(f"{len(letters)}.{_hash(letters)}.{key}".rstrip(".") for letters, key in lettered if letters)


def edits_of(text: str, hashes: str, *, current: str = "", whole: bool = True, rewording: bool = True) -> Edits:
    """Compare the page with its line hashes. Unless it is known to be `whole`, what is missing means nothing.

    `current` has the line hashes of the page as Recall would write it now. A line that agrees with that is no edit: a
    search and replace over the whole project has changed the history in the same way.

    Without `rewording`, text that stands in the place of a missing line is passed over.
    """
    text = _TICKED_OFF.sub("", text)
    units = _units(hashes)
    if not units or len(text) > MAX_CHARACTERS:
        return Edits(touched=bool(text.strip()))
    written = len(units)
    units += [unit for unit in _units(current) if unit not in units]
    found, gaps = _match(text, units)
    kept = {units[number].key for number in found}
    missing = [unit for number, unit in enumerate(units[:written]) if number not in found]
    edits = Edits(touched=bool(missing or gaps))
    whole = whole and bool(found)
    removed = [unit.key for unit in missing if unit.key and unit.key not in kept and whole]
    edits.removed = [key for key in removed if key != corrections.GOAL]
    keys, goal = [unit.key for unit in units if unit.key != corrections.GOAL], []
    for start, end, after in gaps:
        lost = _lost_after(after, units[:written], found) if whole else []
        for section, line in _entries(text, start, end) if rewording or not lost else ():
            is_reworded = any(_alike(line, unit) for unit in lost)
            if section == GOAL and corrections.GOAL in removed:
                goal.append(_without_labels(_ID.sub("", line) if "'s memo" in line else line))
            elif section and section.holds_open_work:
                edits.to_dos.append(_typed(line, keys, is_reworded))
            elif (section and section.budget) or not is_reworded:
                edits.notes.append(_typed(line, keys, is_reworded))
    if corrections.GOAL in removed and rewording:
        edits.goal = " ".join(goal)
    return edits if len(edits.notes) + len(edits.to_dos) <= MAX_ADDED else Edits(touched=True)


def _units(hashes: str) -> list[_Unit]:
    return [_Unit(int(length), hash, key) for length, hash, key in _TOKEN.findall(hashes)]


def _typed(line: str, keys: list[str], is_reworded: bool) -> str:
    """Return the user's words in a line: a new one as it was typed, and a reworded item without Recall's labels."""
    without_id = _ID.sub(lambda id: "" if any(key.startswith(id[1]) for key in keys) else id[0], line)
    if without_id != line or (is_reworded and "«" in line):
        return _without_labels(without_id)
    return " ".join(line.split())


def _without_labels(line: str) -> str:
    return " ".join(_LABEL.sub("", " ".join(line.split())).replace("«", "").replace("»", "").split())


def _match(text: str, units: list[_Unit]) -> tuple[set[int], list[tuple[int, int, int]]]:
    """The units that are in the text, and each stretch of other words with the unit that precedes it."""
    words = list(_WORD.finditer(text))
    letters = "".join(word[0] for word in words)
    starts = [0]
    for word in words:
        starts.append(starts[-1] + len(word[0]))
    word_at = {start: number for number, start in enumerate(starts)}
    found: set[int] = set()
    gaps: list[tuple[int, int, int]] = []
    number, last, gap_end = 0, -1, -1
    while number < len(words):
        start = starts[number]
        opens_line = number == 0 or "\n" in text[words[number - 1].end() : words[number].start()]
        for place in [*range(last + 1, len(units)), *range(last + 1)] if opens_line or gap_end != number else ():
            length, hash, _ = units[place]
            end = word_at.get(start + length)
            if end is None or place in found or _hash(letters[start : start + length]) != hash:
                continue
            closes_line = end == len(words) or "\n" in text[words[end - 1].end() : words[end].start()]
            has_moved_here = length >= _MOVABLE and letters.find(letters[start : start + length], start + 1) < 0
            if has_moved_here or place == last + 1 or (opens_line and closes_line):
                found.add(place)
                number, last = end, place
                break
        else:
            if gap_end == number:
                gaps[-1] = gaps[-1][0], words[number].end(), last
            else:
                begins = text.rfind("\n", 0, words[number].start()) + 1 if opens_line else words[number].start()
                gaps.append((begins, words[number].end(), last))
            number = gap_end = number + 1
    return found, gaps


def _lost_after(place: int, units: list[_Unit], found: set[int]) -> list[_Unit]:
    end = next((number for number in range(place + 1, len(units)) if number in found), len(units))
    return units[place + 1 : end]


def _entries(text: str, start: int, end: int) -> Iterator[tuple[Section | None, str]]:
    """The new lines in a stretch, each with its section. A wrapped item is one; headings and quotes are none."""
    section = _BY_HEADING.get("".join(re.findall(r"(?m)^## (.*)", text[:start])[-1:]).strip())
    stretch = text[start:end] + text[end:].partition("\n")[0]
    for entry in re.split(rf"\n(?={_BULLET.pattern}|[#>])|\n\s*\n|(?<=\])\n", stretch):
        if heading := re.match(r"#+ (.*)", entry):
            section, entry = _BY_HEADING.get(heading[1].strip()), entry[heading.end() :]
        bullet = _BULLET.match(entry)
        for line in [entry[bullet.end() :]] if bullet else [entry] if _ID.search(entry) else _NEW_SENTENCE.split(entry):
            if _WORD.search(line) and not line.lstrip().startswith(">"):
                yield section, line


def _alike(line: str, unit: _Unit) -> bool:
    return abs(len("".join(_WORD.findall(line))) - unit.length) <= _ALIKE * unit.length


def _hash(letters: str) -> str:
    return f"{crc32(letters.encode(errors='replace')) >> 8:06x}"
