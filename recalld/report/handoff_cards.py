"""Arranges the hand-off for the page: the goal, where work stopped, all that is open, and the rest folded."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import msgspec

from recalld.handoff.layout import GOAL, NEXT_STEPS, SECTIONS, Handoff, Item, Part
from recalld.text.display import one_line

_SPEAKER = re.compile(r"(?m)^([A-Z][A-Za-z' ()]{1,24}:) ")
_TABLE = re.compile(r"(?m)^( *)(\|.*\|)$((?:\n *\|.*)*)")  # The indent, the first row, and the other rows.


class Card(msgspec.Struct):
    """A section of the hand-off. `text` and `hint` are Markdown. With a `session`, it links to the time `at` there."""

    look: Literal["goal", "latest", "open", "folded"]
    heading: str
    text: str
    hint: str = ""
    session: str = ""
    at: int = 0


def cards_of(handoff: Handoff | None, open_items: Sequence[Item]) -> list[Card]:
    """Return the cards in the order that the page shows them. `open_items` are those of `recall todo`."""
    open_work = _open_work(open_items) or [Card("open", NEXT_STEPS.heading, "Nothing is open.")]
    if handoff is None:
        return open_work
    leading, folded = [], []
    for part in handoff.parts:
        if not part.text or part.section.holds_open_work:
            continue
        heading, text = part.section.heading, _markdown(part)
        if part.section == GOAL:
            leading.append(Card("goal", heading, text, _explain_ids(part.items)))
        elif part.section.is_last_turn:
            leading.append(Card("latest", heading, text, handoff.warning, handoff.session, handoff.at))
        else:
            folded.append(Card("folded", heading, text, _explain_ids(part.items)))
    return [*leading, *open_work, *folded]


def _open_work(open_items: Sequence[Item]) -> list[Card]:
    """List every open item, also those for which the hand-off itself had no room."""
    if len({item.branch for item in open_items if item.branch}) > 1:
        open_items = [_with_branch(item) for item in open_items]
    cards = []
    for section in SECTIONS:
        items = tuple(item for item in open_items if item.section == section)
        if items:
            cards.append(Card("open", section.heading, "\n".join(map(_list_entry, items)), _explain_ids(items)))
    for card in cards[:-1]:
        card.hint = ""  # The cards stand together, so once is enough.
    return cards


def _with_branch(item: Item) -> Item:
    if not item.branch or item.branch in item.text:
        return item
    return replace(item, text=f"{item.text} (on `{one_line(item.branch, 80)}`)")


def _markdown(part: Part) -> str:
    """Return a section's text with its ids as code, a paragraph for each speaker, and whole tables."""
    text = part.text
    for item in part.items:
        text = text.replace(item.line, _list_entry(item))
    return _TABLE.sub(_with_divider, _SPEAKER.sub(r"\n**\1** ", text))


def _list_entry(item: Item) -> str:
    return f"{item.line.removesuffix(f'[{item.id}]')}`{item.id}`"


def _with_divider(table: re.Match[str]) -> str:
    """Put back the line under a table's head, which the hand-off leaves out to save room."""
    indent, head, rows = table.groups()
    return f"{indent}{head}\n{indent}|-|{rows}"


def _explain_ids(items: tuple[Item, ...]) -> str:
    return f"Each item ends with its id: `recall dismiss {items[0].id}` removes that one." if items else ""
