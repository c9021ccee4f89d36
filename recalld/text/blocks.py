"""Splits Markdown into blocks that can be quoted whole: a paragraph, list or table, with its lead-in and heading."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple

from recalld.text.display import CUT, both_ends, clip, size, unattributed

Shape = Literal["prose", "list", "table", "code", "heading"]

CODE, LOG, TABLE = "[code]", "[log]", "[table]"  # Stand for what was left out.

_SHORT_CODE = 300  # Bytes. Longer code is left out.
_SHORTEST_ITEM = 70  # Bytes. A list's items are never cut shorter, whatever the limit.
_SHORTEST_ROW = 90  # Bytes. A table whose rows would be cut shorter is left out.
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) ")
FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_HEADING = re.compile(r"#{1,6} +(.*)|(\*\*(?:[^*]|\*(?!\*)){1,160}+(?<![.!?。！？])\*\*(?: \(.{1,120}\))?)$")
_DIVIDER = re.compile(r"[-*_=|:\s]{3,}$|`?─{5}")
_LESSON = re.compile(r"(?s)`?★ Insight ─.{0,3000}?\n`?─{5,}+`?")  # Added by an output style that teaches.
_LINK = re.compile(r"\[(?<![\w\]`]\[)([^\[\]\n]{2,200}+)\]\([^\s()]{1,500}+\)")
_CODE_OR_BOLD = re.compile(  # Not `**` as in a power, a glob or Python's keyword arguments.
    r"(`[^`\n]{1,500}+`)|\*\*(?<![A-Za-z0-9/*]..)(?![\s/*])((?:`[^`\n]{1,500}+`|[^*\n]|\*(?!\*)){1,500}+)\*\*(?![A-Za-z0-9])"
)
_LOG_LINE = re.compile(
    r"\s*(?:\W?\d{2,4}[-:/]\d\d[-:/]\d\d|at \S+[ :]|File \"|Traceback \(|\w{0,40}(?:Error|Exception)\b:"
    r"|\W?(?:DEBUG|INFO|WARN|ERROR|npm (?:ERR|error|warn))|[\w@./:-]{1,200}:\d+|[$❯➜⏺⎿│┌└├╭╰{}])"
)
_SENTENCE_END = re.compile(r"[.!?。！？؟।][\"'”’)]?(?: |$)")
_NOT_PROSE = re.compile(r"[\d/\\=_{}\[\]<>|;()\"]")


class Block(NamedTuple):
    """A paragraph, list, table or piece of code.

    `text` has no bold marks, link targets, control characters or guillemets.

    `heading` is the nearest one above, after any that stand directly over it.
    `further_down` says that other blocks stand between the heading and this one.
    """

    heading: str
    text: str
    shape: Shape
    further_down: bool = False


def blocks(markdown: str) -> list[Block]:
    """The blocks in order. A line that ends in a colon goes with what follows it, and code with what precedes it."""
    found: list[Block] = []
    heading = ""
    after_heading = after_colon = False
    for shape, lines in _chunks(_LESSON.sub("", unattributed(markdown))):
        text = _plain_text(shape, lines)
        under_same_heading = bool(found) and found[-1].heading == heading
        if shape == "heading":
            title = text.rstrip(":：. ")
            heading = f"{heading[-200:]}: {title}" if after_heading else title
        elif found and (after_colon or (under_same_heading and _belongs_to(found[-1], shape))):
            last = found[-1]
            joined_shape = last.shape if shape in ("code", "prose") else shape
            found[-1] = last._replace(text=f"{last.text}\n{text}", shape=joined_shape)
        elif text:
            found.append(Block(heading, text, shape, further_down=bool(heading) and under_same_heading))
        after_heading = shape == "heading"
        after_colon = not after_heading and text.endswith((":", "："))
    # A heading with nothing under it is kept as text if it is all there is, or if it is a bold line, such as a warning.
    if after_heading and (not found or lines[0].startswith("**")):
        found.append(Block("", heading, "prose"))
    return found


def _plain_text(shape: Shape, lines: list[str]) -> str:
    """Return a chunk without bold marks and link targets. Code is indented, or left out if it is long."""
    text = "\n".join(lines)
    if shape == "code":
        return "\n".join(f"    {line}" for line in lines if line.strip()) if size(text) <= _SHORT_CODE else CODE
    if "**" in text:
        text = _CODE_OR_BOLD.sub(lambda found: found[1] or found[2], text)
    return _LINK.sub(r"\1", text) if "](" in text else text


def _belongs_to(before: Block, shape: Shape) -> bool:
    """Whether a chunk is code, or a list or table under a title: one line that is no sentence."""
    if shape in ("list", "table"):
        return before.shape == "prose" and "\n" not in before.text and not _SENTENCE_END.search(before.text)
    return shape == "code"


def shortened(block: Block, limit: int) -> str:
    """The block's text in about `limit` bytes. A list or table keeps the start of every item, where that can fit."""
    if size(block.text) <= limit or block.shape not in ("list", "table"):
        return clip(block.text, limit)
    items = re.split(rf"\n(?={_ITEM.pattern}|\|)", block.text)
    # Short items stay whole, and the room that they leave is shared equally among the long ones.
    room, share = limit, _SHORTEST_ITEM
    for done, length in enumerate(sorted(map(size, items))):
        share = max(room // (len(items) - done), _SHORTEST_ITEM)
        if length > share:
            break
        room -= length + 1
    if block.shape == "table" and share < _SHORTEST_ROW:
        return f"{clip(items[0], limit - len(TABLE))} {TABLE}" if items[0][0] != "|" else TABLE
    return both_ends("\n".join(clip(item, share) for item in items), limit * 3 // 2)


def without_logs(text: str) -> str:
    """The text with each run of three or more lines of a program's output replaced by a mark.

    Two runs are one if only blank lines, or lines with digits or symbols, stand between them and none ends a sentence.
    """
    if text.count("\n") < 2:
        return text
    kept: list[str] = []
    between: list[str] = []  # The lines since the last run.
    for is_log, group in groupby(_marked_lines(text), itemgetter(0)):
        lines = [line for _, line in group]
        if not is_log or len(lines) < 3:
            between += lines
            continue
        if not kept or not all(map(_may_be_output, between)):
            kept += [*between, LOG]
        between = []
    return "\n".join([*kept, *between])


def _may_be_output(line: str) -> bool:
    is_typed = _ITEM.match(line) or _SENTENCE_END.search(line) or line.endswith((":", "：", "```"))
    return not line.strip() or bool(_NOT_PROSE.search(line) and not is_typed)


def labelled(block: Block, text: str, before: Block | None = None) -> str:
    """Prefix `text`, which is the block's, with its heading, unless `before` has the same one."""
    if not block.heading or (before and before.heading == block.heading):
        return text
    heading = f"{both_ends(block.heading, 160)}:"
    if block.further_down:
        heading += f" {CUT}"
    return heading + (" " if block.shape == "prose" else "\n") + text


def _marked_lines(text: str) -> Iterator[tuple[bool, str]]:
    """Yield whether a program wrote each line, and the line.

    Five or more lines in a row count as a program's if they begin with the same word and most hold digits or symbols.
    """
    for word, group in groupby(text.split("\n"), lambda line: line.partition(" ")[0]):
        lines = list(group)
        repeats = len(lines) > 4 and word.isalpha() and word.islower()
        repeats = repeats and 2 * len(list(filter(_NOT_PROSE.search, lines))) > len(lines)
        yield from ((repeats or _is_log_line(line), line) for line in lines)


def _is_log_line(line: str) -> bool:
    if _ITEM.match(line.lstrip()) or line.startswith(("```", "|")):
        return False
    is_dense_with_symbols = 5 * len(_NOT_PROSE.findall(line)) > len(line)
    return bool(_LOG_LINE.match(line)) or line.startswith(("    ", "\t")) or is_dense_with_symbols


def _chunks(markdown: str) -> Iterator[tuple[Shape, list[str]]]:
    """Runs of lines of one shape. A list goes on over blank lines, and holds what is indented under its items."""
    shape: Shape = "prose"
    lines: list[str] = []
    gap = False  # Whether a blank line or a rule stands before this line.
    source = iter(markdown.split("\n"))
    for line in map(str.rstrip, source):
        bare = line.lstrip()
        if not bare or _DIVIDER.match(bare):
            gap = gap or not bare.startswith("|")
            continue
        nested = shape == "list" and line != bare
        new: Shape = "list" if _ITEM.match(bare) else "table" if bare.startswith("|") else "prose"
        own = [" ".join(bare.split()) if new == "table" else line]
        if fence := FENCE.match(bare):
            new, own = "code", list(_until(fence[0], source))
            if nested:
                own = [f"    {code}" for code in own] if size("".join(own)) <= _SHORT_CODE else [f"    {CODE}"]
        elif bare.startswith("::") and "{" in bare:  # A directive to the agent's own interface.
            new, own, nested = "prose", [CODE], False
        elif not nested and (heading := _HEADING.match(bare)):
            new, own = "heading", [heading[1] or heading[2] or ""]
        continues = new == shape and (new == "list" or (new in ("prose", "table") and not gap))
        if nested or continues:
            lines += own
        else:
            if lines:
                yield shape, lines
            shape, lines = new, own
        gap = False
    if lines:
        yield shape, lines


def _until(fence: str, lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if line.strip().startswith(fence):
            return
        yield line.rstrip()
