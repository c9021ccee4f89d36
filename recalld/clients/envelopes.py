"""Finds the envelopes in a prompt: blocks that an app, a plugin or another program has put around what was typed.

An envelope stands at the start or the end of the text. It is recognised by its form, so that one which we have never
seen is found too. Markup that a person pastes has a different form, and is left where it is.
"""

import re
from typing import NamedTuple

# The envelopes that say who sent them, with the status of the message that they become.
NAMED_SENDERS = {
    "agent-message": "agent",
    "codex_delegation": "agent",
    "cross-session-message": "agent",
    "teammate-message": "agent",
    "channel": "channel",
    "heartbeat": "scheduled",
    "scheduled-task": "scheduled",
}

_NAME = r"[A-Za-z][\w:-]{0,63}+"
_OPENING_TAG = re.compile(rf"\s*+<({_NAME})(?:\s[^>]{{0,2000}}+)?>")
_CLOSING_TAG = re.compile(rf"</({_NAME})>\Z")
_PROSE_ON_A_NEW_LINE = re.compile(r"[ \t]*+\r?\n\s*+[^<\s]")
_SENTENCE = re.compile(r"(?:[^<\s]++ ){3,}+[^<\s]++(?<=[.!?])")
_COMMENT = re.compile(r"(?s)\s*+<!--(.{0,2000}?)-->(?=\n)")
_RULE = re.compile(r"\s*+(?:-{3,}+(?:\n|\Z))?\s*+")  # Plugins draw this line between their text and the user's.
_LABEL = re.compile(r"\s*+\[([a-z]{1,30}+(?:-[a-z]{1,30}+){1,4}+)\]\n")
_LABEL_END = "\n\n---\n"
_MAX_ENVELOPES = 100  # At each end of one prompt.
_TYPED_TAGS = frozenset({"private", "pasted_content"})  # These are part of what the user wrote.
_HTML = frozenset(
    """
    a article aside b blockquote body button code dd details dialog div dl dt em fieldset figure footer form h1 h2 h3 h4
    h5 h6 head header html i iframe label li main nav noscript ol option p pre script section select span strong style
    svg table tbody td template textarea th thead title tr ul video
    """.split()  # noqa: SIM905
)


class Piece(NamedTuple):
    """A stretch of a prompt. The pieces of a prompt, joined by their `source`, are the whole of it."""

    source: str
    name: str = ""  # The envelope's; "" for text outside any.
    content: str = ""


def split(text: str) -> list[Piece]:
    """Return the envelopes at the start of a text, then the rest as one piece, then the envelopes at its end."""
    leading: list[Piece] = []
    trailing: list[Piece] = []
    while len(leading) < _MAX_ENVELOPES and (piece := _leading(text)):
        leading.append(piece)
        text = text[len(piece.source) :]
    while len(trailing) < _MAX_ENVELOPES and (piece := _trailing(text)):
        trailing.insert(0, piece)
        text = text[: -len(piece.source)]
    return [*leading, Piece(text, "", text.strip()), *trailing]


def sole_element(text: str) -> Piece | None:
    """Return the element that makes up the whole text, unless that is HTML."""
    tag = _OPENING_TAG.match(text)
    if not tag or tag[1].lower() in _HTML | _TYPED_TAGS:
        return None
    content, closed, rest = text[tag.end() :].partition(f"</{tag[1]}>")
    is_data = content.lstrip().startswith("<")  # An XML document, with elements inside its root.
    return Piece(text, tag[1], content.strip()) if closed and not rest.strip() and not is_data else None


def without_rule(text: str) -> str:
    """Return a text without the horizontal rule that sets it apart from an envelope before or after it."""
    return text[_end_of_rule(text, 0) :].rstrip().removesuffix("\n---").rstrip()


def _leading(text: str) -> Piece | None:
    if label := _LABEL.match(text):
        end = text.find(_LABEL_END, label.end())
        return Piece(text[: _end_of_rule(text, end)], label[1], text[label.end() : end].strip()) if end > 0 else None
    if comment := _COMMENT.match(text):
        return Piece(text[: _end_of_rule(text, comment.end())], "comment", comment[1].strip())
    if not (tag := _OPENING_TAG.match(text)):
        return None
    if tag[0].endswith("/>"):
        content, after = tag[0], tag.end()
    elif (end := text.find(f"</{tag[1]}>", tag.end())) >= 0:
        content, after = text[tag.end() : end], end + len(f"</{tag[1]}>")
    else:
        return None
    is_part_of_a_sentence = "\n" not in content and re.match(r"[ ,.:;?!] ?\w", text[after : after + 3])
    if is_part_of_a_sentence or not _is_envelope(tag[1], content):
        return None
    return Piece(text[: _end_of_rule(text, after)], tag[1], content.strip())


def _trailing(text: str) -> Piece | None:
    before, ruled, last = text.rpartition(_LABEL_END)
    if ruled and (label := _LABEL.match(last)):
        return Piece(text[len(before) :], label[1], last[label.end() :].strip())
    closing = _CLOSING_TAG.search(text.rstrip()[-70:])
    start = text.rfind(f"\n<{closing[1]}") if closing else -1
    if start < 0 or not (piece := _leading(text[start:])) or start + len(piece.source) < len(text):
        return None
    return piece


def _is_envelope(name: str, content: str) -> bool:
    """Whether an element is a program's envelope rather than markup that a person has pasted.

    Programs name their envelopes with several words, as in `app_context`, or put prose directly inside them.
    HTML has fixed names, and XML has short values or further elements inside.
    """
    if name.lower() in _HTML | _TYPED_TAGS:
        return False
    holds_prose = _PROSE_ON_A_NEW_LINE.match(content) or _SENTENCE.fullmatch(content)
    return "-" in name or "_" in name or name in NAMED_SENDERS or bool(holds_prose)


def _end_of_rule(text: str, position: int) -> int:
    rule = _RULE.match(text, position)
    return rule.end() if rule else position
