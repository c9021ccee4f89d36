"""Cuts the model's Markdown into passages that can be quoted alone."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from recalld.summary.cues import Cue, cues, without
from recalld.summary.terms import Terms, heft, stems, terms
from recalld.summary.text import clip, one_line, size
from recalld.summary.textrank import vector
from recalld.text.sentences import sentences

Shape = Literal["prose", "item", "row", "heading", "code"]

_LONGEST = 380  # Bytes of one passage.
_LONGEST_LEAD = 160
_SHORT_LEAD = 35
_COLONS = (":", "：")
_INHERITED: frozenset[Cue] = frozenset({"manual", "options"})  # By an item from the item above it.
_UNTICKED: frozenset[Cue] = frozenset({"step"})
_EDGE = 8000  # Characters read at each end of a long text.
_ITEM = re.compile(r"(?:[-*+•]|\*{0,2}(\d{1,2}|[A-E])[.)]) +(?:\[[xX]\] )?")
_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]{1,120})\*\*[:：]?$")
_TABLE_RULE = re.compile(r"\|?[ :|]*+-[ :|-]*+$")
_MARKUP = re.compile(
    r"(`[^`]{1,200}+`)|\*\*|^> ?|\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)|(?:^|(?<= ))[✅✓✔🎉✨🚀📝📋📊🎯]\ufe0f? "
)
_LABEL = re.compile(r"(.{3,80}?)(?:[:：] | [—–-] )")
_FOLDERS = re.compile(r"(?<![\w./:@-])(?:[\w.@-]{1,60}+/)++(?=[\w-]{1,60}+\.\w)")
_SPAN = re.compile(r"`[^`]++`")
_CONTINUATION = re.compile(r"\(|(?:[a-z]{2,4}|[а-я]{1,4}) (?![A-Z`-])")  # As after a block of code.
_NUMBERS = re.compile(r"\b(?=[a-f]*+\d)[0-9a-f]++\b")
_NUMBERED = re.compile(r"^\d{1,2}(?:\.\d{1,2}|[a-z]?[.)]) ")
_LINE_NUMBERS = re.compile(r" \((?:around )?~?lines? ~?\d[\d, ~–-]{0,30}\)")


class Passage(msgspec.Struct, frozen=True, gc=False):
    """A sentence, a list item or a table row. `lead` is what it stands under, and is shown before it."""

    text: str
    cues: frozenset[Cue]
    terms: Terms
    vector: bytes
    size: int
    lead: str = ""
    under: frozenset[Cue] = frozenset()  # The cues of its heading and its lead.
    shape: Shape = "prose"
    label: str = ""  # Its number or letter in a list.
    block: int = 0  # The same for the items of one list, and for the sentences of one paragraph.
    line: int = 0
    depth: int = 0
    opens_line: bool = True

    @property
    def introduces(self) -> bool:
        return self.text.endswith(_COLONS)

    @property
    def leans(self) -> bool:
        """Whether it cannot be understood without the passage before, which for an item may be its lead."""
        if self.lead and self.opens_line:
            return False
        return "leans" in self.cues or (self.shape == "prose" and bool(_CONTINUATION.match(self.text)))


class _Line(msgspec.Struct, gc=False):
    shape: Shape
    text: str
    indent: int = 0
    label: str = ""
    strong: bool = False  # A heading made with `#`, which holds until the next one.
    columns: str = ""  # What the cells of a row are.


class _Lead(msgspec.Struct, gc=False):
    text: str = ""
    cues: frozenset[Cue] = frozenset()
    indent: int = -1


def passages(markdown: str) -> list[Passage]:
    found = []
    heading, leads = _Lead(), [_Lead()]
    block, previous = 0, "heading"
    for number, line in enumerate(_lines(markdown)):
        listed = line.shape in ("item", "row")
        if line.shape == "heading" or (line.shape == "prose" and previous != "heading"):
            leads = [_Lead()]
        while listed and leads[-1].indent >= line.indent:
            leads.pop()
        block += line.shape in ("heading", "prose") or previous in ("heading", "prose")
        lead = leads[-1]
        under = _joined(lead.cues, heading.cues) if line.shape != "heading" else lead.cues
        shown = f"{lead.text} [{line.columns}]".lstrip() if line.columns else lead.text
        parts = _standalone(line.text) if line.shape in ("prose", "item") else [(line.text, cues(line.text))]
        for part, (text, its_cues) in enumerate(parts):
            label, depth = "" if part else line.label, len(leads) - 1
            content = _content(text, its_cues)
            found.append(Passage(*content, shown, under, line.shape, label, block, number, depth, not part))
        last = found[-1]
        if listed:
            leads.append(_Lead(_lead_text(*parts[0]), _joined(under, last.cues & _INHERITED), line.indent))
        elif line.shape == "heading" or last.introduces:
            is_cut = line.shape == "prose" and _CONTINUATION.match(last.text)
            leads = [_Lead("" if is_cut else _lead_text(last.text, last.cues), last.cues)]
            heading = leads[0] if line.strong else heading
        previous = line.shape
    return found


def single(text: str) -> Passage:
    """The whole text as one passage."""
    return Passage(*_content(text, cues(text)))


def substance(passage: Passage, *stock: Cue) -> float:
    """How many content words are left once filler and these other stock phrases are gone."""
    if passage.cues.isdisjoint(("filler", *stock)):
        return heft(passage.terms)
    return heft(terms(_NUMBERS.sub("", without(passage.text, "filler", *stock))))


def context(found: Sequence[Passage], number: int) -> list[int]:
    """The passages to read before this one: those that it leans on, and the start of its paragraph."""
    needed: list[int] = []
    while number and (found[number].leans or not found[number].opens_line):
        if found[number].leans:
            number -= 1
        else:
            line = [other for other in range(number) if found[other].line == found[number].line]
            telling = (other for other in line if _sets_the_subject(found[other]))
            if (start := next(telling, None)) is None:
                break
            number = start
        needed.insert(0, number)
    return needed


def in_context(found: Sequence[Passage], number: int) -> str:
    """The passage's text, with that of its neighbours if it says too little alone."""
    passage = found[number]
    is_vague = passage.leans or "pointer" in passage.cues or heft(passage.terms) < 6
    before = [found[other].text for other in context(found, number)[-2:]] if is_vague else []
    after = [p.text for p in found[number + 1 : number + 2] if is_vague and not before and p.line == passage.line]
    return " ".join([*before, passage.text, *(text for text in after if not text.endswith(("?", "？", *_COLONS)))])


def _sets_the_subject(passage: Passage) -> bool:
    return passage.shape == "item" or ("announce" not in passage.cues and substance(passage, "routine") >= 2)


def _content(text: str, found: frozenset[Cue]) -> tuple[str, frozenset[Cue], Terms, bytes, int]:
    found = found | _UNTICKED if text.startswith("[ ] ") else found
    text = clip(text, _LONGEST) if size(text) > _LONGEST else text
    words = stems(text)
    return text, found, frozenset(words), vector(words), size(text)


def _joined(some: frozenset[Cue], more: frozenset[Cue]) -> frozenset[Cue]:
    return some if more <= some else some | more


def _lead_text(text: str, found: frozenset[Cue]) -> str:
    is_label = "done" in found and " " not in text  # "Done:" sets its list apart from the one under "Not done:".
    if "announce" in found or (
        not is_label and "filler" in found and heft(terms(without(_SPAN.sub("", text), "filler", "routine"))) < 3
    ):
        text = " ".join(_SPAN.findall(text)[:1])  # Of "here is what changed in `app.py`", only the name.
    text = _NUMBERED.sub("", text).rstrip(":：.。 ")
    text = _FOLDERS.sub("", text) if "/" in text else text
    label = _LABEL.match(text) if len(text) > _SHORT_LEAD else None
    text = label[1] if label and len(label[1]) > 8 and not _is_open(label[1]) else text
    return clip(text, _LONGEST_LEAD) if size(text) > _LONGEST_LEAD else text


def _standalone(line: str) -> list[tuple[str, frozenset[Cue]]]:
    """The line's sentences with their cues, each joined to the one before if it is about that one."""
    joined: list[tuple[str, frozenset[Cue]]] = []
    for sentence in sentences(line):
        found = cues(sentence)
        if joined and size(joined[-1][0]) + size(sentence) < _LONGEST and not sentence.endswith(("?", "？", ":")):
            before, its_cues = joined[-1]
            if ({"leans", "anaphor"} <= found and "question" not in its_cues) or _is_open(before):
                joined[-1] = f"{before} {sentence}", (its_cues - {"question"}) | (found - {"leans"})
                continue
        joined.append((sentence, found))
    return joined


def _is_open(text: str) -> bool:
    return text.count("(") > text.count(")") or text.count('"') % 2 == 1


def _lines(markdown: str) -> Iterator[_Line]:
    if len(markdown) > 2 * _EDGE:
        head, tail = markdown[:_EDGE].rpartition("\n")[0], markdown[-_EDGE:].partition("\n")[2]
        closed = "\n```" * (head.count("```") % 2) + "\n" + "```\n" * (tail.count("```") % 2)
        markdown = (head or markdown[:_EDGE]) + closed + tail
    raw = markdown.splitlines()
    code: list[str] | None = None
    columns: list[str] = []
    for line, following in zip(raw, [*raw[1:], ""], strict=False):
        text = line.strip()
        if text.startswith("```"):
            if code and len(code) <= 3 and len(short := "; ".join(code)) <= 160:
                yield _Line("code", f"`{one_line(short).replace('`', '')}`")
            code = [] if code is None else None
        elif code is not None:
            code += [text] if text and not text.startswith(("#", "//")) else []
        elif text.startswith("|") and _TABLE_RULE.match(following.strip()):
            columns = _cells(text)
        elif text and not _TABLE_RULE.match(text):
            read = _row(_cells(text), columns) if text[0] == "|" else _read(text, len(line) - len(line.lstrip()))
            if read.text:
                yield read


def _cells(row: str) -> list[str]:
    return [_plain(cell) for cell in row.strip("|").split("|")[:12]]


def _row(cells: list[str], columns: list[str]) -> _Line:
    """Numbers and other terse cells mean nothing without the names of their columns."""
    if cells[0].isdigit():
        cells, columns = cells[1:], columns[1:]
    is_plain = len(cells) <= 2 and all(len(cell) > 8 for cell in cells[1:])
    named = "" if is_plain else clip(" | ".join(filter(None, columns)), _LONGEST_LEAD)
    return _Line("row", (": " if is_plain else " | ").join(filter(None, cells)), columns=named)


def _read(text: str, indent: int) -> _Line:
    if item := _ITEM.match(text):
        return _Line("item", _plain(text[item.end() :]), indent, item[1] or "")
    if heading := _HEADING.match(text):
        return _Line("heading", _plain(heading[1] or heading[2]), strong=bool(heading[1]))
    return _Line("item" if indent >= 2 else "prose", _plain(text), indent)


def _plain(text: str) -> str:
    if "**" in text or "](" in text or text.startswith(">") or not text.isascii():
        text = _MARKUP.sub(lambda found: found[1] or found[2] or "", text)
    return one_line(_LINE_NUMBERS.sub("", text) if "line" in text else text)
