"""Cuts the model's Markdown into passages that can be quoted alone."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from recalld.history.sentences import sentences
from recalld.summary.cues import Cue, cues, without
from recalld.summary.terms import Terms, heft, stems, terms
from recalld.summary.text import clip, one_line, size
from recalld.summary.textrank import vector

Shape = Literal["prose", "item", "heading", "code"]

_LONGEST = 300  # Bytes of one passage.
_LONGEST_LEAD = 70
_INHERITED: frozenset[Cue] = frozenset({"manual", "decision", "options"})  # By an item from the item above it.
_UNTICKED: frozenset[Cue] = frozenset({"step"})
_EDGE = 8000  # Characters read at each end of a long text.
_ITEM = re.compile(r"(?:[-*+•]|\*{0,2}(\d{1,2}|[A-E])[.)]) +(?:\[[xX]\] )?")
_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]{1,120})\*\*[:：]?$")
_TABLE_RULE = re.compile(r"\|?[ :|]*+-[ :|-]*+$")
_ROW_NUMBER = re.compile(r"^\| *\d{1,2} *(?=\|)")
_MARKUP = re.compile(
    r"(`[^`]{1,200}+`)|\*\*|^> ?|\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)|(?:^|(?<= ))[✅✓✔🎉✨🚀📝📋📊🎯]\ufe0f? "
)
_LABEL = re.compile(r"(.{3,80}?)(?:[:：] | [—–-] )")
_FOLDERS = re.compile(r"(?<![\w./:@-])(?:[\w.@-]{1,60}+/)++(?=[\w-]{1,60}+\.\w)")
_SPAN = re.compile(r"`[^`]++`")
_NUMBERS = re.compile(r"\b(?=[a-f]*+\d)[0-9a-f]++\b")
_NUMBERED = re.compile(r"^\d[\d.]{0,4}[a-z]?[.)]? ")
_LINE_NUMBERS = re.compile(r" \((?:around )?~?lines? ~?\d[\d, ~–-]{0,30}\)")


class Passage(msgspec.Struct, frozen=True, gc=False):
    """A sentence, a list item or a table row. `lead` is what it stands under, and is shown before it."""

    text: str
    lead: str
    shape: Shape
    label: str  # Its number or letter in a list.
    block: int  # The same for the items of one list, and for the sentences of one paragraph.
    depth: int
    opens_line: bool
    cues: frozenset[Cue]
    under: frozenset[Cue]  # The cues of its heading and its lead.
    terms: Terms
    vector: bytes
    size: int

    @property
    def introduces(self) -> bool:
        return self.text.endswith((":", "："))


class _Line(NamedTuple):
    shape: Shape
    text: str
    indent: int = 0
    label: str = ""
    strong: bool = False  # A heading made with `#`, which holds until the next one.


class _Lead(NamedTuple):
    text: str = ""
    cues: frozenset[Cue] = frozenset()
    indent: int = -1


def passages(markdown: str) -> list[Passage]:
    found = []
    heading, leads = _Lead(), [_Lead()]
    block, previous = 0, "heading"
    for line in _lines(markdown):
        if line.shape == "heading" or (line.shape == "prose" and previous != "heading"):
            leads = [_Lead()]
        while line.shape == "item" and leads[-1].indent >= line.indent:
            leads.pop()
        block += line.shape in ("heading", "prose") or previous in ("heading", "prose")
        parts = [line.text] if line.shape in ("heading", "code") else _standalone(line.text)
        lead = leads[-1]
        for number, text in enumerate(parts):
            under = lead.cues | (heading.cues if line.shape != "heading" else frozenset())
            found.append(_passage(text, lead.text, line, number, block, len(leads) - 1, under))
            if number == 0 and len(parts) > 1 and (label := _LABEL.match(text)):
                lead = lead._replace(text=_lead_text(label[1], cues(label[1]))) if line.shape == "item" else lead
        last = found[-1]
        if line.shape == "item":
            leads.append(_Lead(_lead_text(parts[0], last.cues), last.under | (last.cues & _INHERITED), line.indent))
        elif line.shape == "heading" or line.text.endswith((":", "：")):
            leads = [_Lead(_lead_text(last.text, last.cues), last.cues)]
            heading = leads[0] if line.strong else heading
        previous = line.shape
    return found


def substance(passage: Passage, *stock: Cue) -> float:
    """How many content words are left once filler and these other stock phrases are gone."""
    if passage.cues.isdisjoint(("filler", *stock)):
        return heft(passage.terms)
    return heft(terms(_NUMBERS.sub("", without(passage.text, "filler", *stock))))


def leans_back(sentence: str) -> bool:
    """Whether it starts with a word such as "this", and so needs the sentence before."""
    return "anaphor" in cues(sentence[:12].partition(",")[0])


def _passage(text: str, lead: str, line: _Line, number: int, block: int, depth: int, under: frozenset[Cue]) -> Passage:
    found = cues(text) | _UNTICKED if text.startswith("[ ] ") else cues(text)
    text = clip(text, _LONGEST) if len(text) * 4 > _LONGEST else text
    words = stems(text)
    label = "" if number else line.label
    return Passage(
        text,
        lead,
        line.shape,
        label,
        block,
        depth,
        not number,
        found,
        under,
        frozenset(words),
        vector(words),
        size(text),
    )


def _lead_text(text: str, found: frozenset[Cue]) -> str:
    is_label = "done" in found and " " not in text  # "Done:" sets its list apart from the one under "Not done:".
    if "announce" in found or (
        not is_label and "filler" in found and heft(terms(without(_SPAN.sub("", text), "filler", "routine"))) < 3
    ):
        text = " ".join(_SPAN.findall(text)[:1])  # Of "here is what changed in `app.py`", only the name.
    text = _FOLDERS.sub("", _NUMBERED.sub("", text).rstrip(":： "))
    label = _LABEL.match(text) if len(text) > _LONGEST_LEAD // 2 else None
    return clip(label[1] if label and len(label[1]) > 8 else text, _LONGEST_LEAD)


def _standalone(line: str) -> list[str]:
    """The line's sentences, each joined to the one before if it leans on it."""
    joined: list[str] = []
    for sentence in sentences(line):
        fits = joined and size(joined[-1]) + size(sentence) < _LONGEST
        leans = fits and (leans_back(sentence) or _is_open(joined[-1]))
        if leans and not sentence.endswith(("?", "？", ":")):
            joined[-1] += " " + sentence
        else:
            joined.append(sentence)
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
    for line, following in zip(raw, [*raw[1:], ""], strict=False):
        text = line.strip()
        if text.startswith("```"):
            if code and len(code) <= 3 and len(short := "; ".join(code)) <= 160:
                yield _Line("code", f"`{one_line(short).replace('`', '')}`")
            code = [] if code is None else None
        elif code is not None:
            code += [text] if text and not text.startswith(("#", "//")) else []
        elif text and not _TABLE_RULE.match(text) and not (text[0] == "|" and _TABLE_RULE.match(following.strip())):
            read = _read(text, len(line) - len(line.lstrip()))
            if read.text:
                yield read


def _read(text: str, indent: int) -> _Line:
    if text[0] == "|":
        cells = filter(None, map(str.strip, _ROW_NUMBER.sub("", text).split("|")))
        return _Line("item", _plain(" | ".join(cells)), indent)
    if item := _ITEM.match(text):
        return _Line("item", _plain(text[item.end() :]), indent, item[1] or "")
    if heading := _HEADING.match(text):
        return _Line("heading", _plain(heading[1] or heading[2]), strong=bool(heading[1]))
    return _Line("item" if indent >= 2 else "prose", _plain(text), indent)


def _plain(text: str) -> str:
    return one_line(_LINE_NUMBERS.sub("", _MARKUP.sub(r"\1\2", text)))
