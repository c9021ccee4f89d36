"""The one rule that decides whose words a prompt is, for every agent. `docs/clients.md` explains it with examples.

1. If the agent's record names a sender, that decides.
2. Otherwise text in an envelope is not the user's, whether or not we know the envelope. The rest is.

An adapter only says what its records tell about the sender, and decodes its own agent's commands.
"""

import re
from typing import NamedTuple

from recalld.clients import envelopes
from recalld.clients.envelopes import NAMED_SENDERS, Piece
from recalld.events import Event, EventKind
from recalld.text import private_tags

HUMAN = "human"  # A sender. The other senders are the statuses of a "message" event.
REQUESTS = ("prompt", "slash", "plan")  # The kinds of words with which a person asks for work.

EDITOR_TAGS = r"system[-_]instruction|ide_opened_file|ide_selection|ide_diagnostics|context(?= ref=)"
# Envelopes that are known to hold only advice for the model, or the state of an app. Nothing of them is remembered.
_BOILERPLATE = re.compile(
    rf"<({EDITOR_TAGS}|system[-_]reminder|environment_context|user_instructions|in-app-browser-context"
    r"|ultrawork-mode)[ >]"
)
_BOILERPLATE_LABELS = ("search-mode", "analyze-mode")
# How programs mark a prompt that they send only to keep the model working.
_NOTICE_START = re.compile(r"\[(?:SYSTEM|(?:ALL )?BACKGROUND TASKS?) [A-Z][^\]\n]{0,200}+\]|<subagent_notification>")
_NOTICE_END = re.compile(r"<!-- [A-Z_]{0,40}INTERNAL[A-Z_]{0,40} -->\Z")
_PASTE = re.compile(r"(?s)<pasted_content( [^>]{0,200}+|)>(.*?)(?:</pasted_content(?:\1)?>|\Z)")
_IDLE_NOTICE = '{"type":"idle_notification"'  # A teammate sends this whenever it has nothing to do.


class Words(NamedTuple):
    """The kind, text and status of the event that some words become."""

    kind: EventKind
    text: str = ""
    status: str = ""


def attribute(text: str, sender: str = "") -> list[Words]:
    """Split a prompt by speaker. `sender` is the one that its record names, if it names any."""
    if not (text := without_boilerplate(text)):
        return []
    if sender == HUMAN:
        return _prompt([Piece(text, "", text)])
    if not sender and (_NOTICE_START.match(text) or _NOTICE_END.search(text[-100:])):
        return [Words("message", "", "hook")]
    sole = envelopes.sole_element(text)
    pieces = [sole] if sole else [piece for piece in envelopes.split(text) if piece.name not in _BOILERPLATE_LABELS]
    if pieces[0].name in NAMED_SENDERS:  # What follows such an envelope is the client's advice on how to answer it.
        contents = [piece.content for piece in pieces if piece.name == pieces[0].name]
        return _message(contents, sender or NAMED_SENDERS[pieces[0].name])
    if not any(piece.content and not piece.name for piece in pieces):
        return _message([piece.content for piece in pieces], sender or "unknown")
    return _message([text], sender) if sender else _prompt(pieces)


def typed(said: list[Words]) -> str:
    """Return the part of a prompt that a person typed."""
    return "".join(words.text for words in said if words.kind in REQUESTS)


def without_boilerplate(text: str) -> str:
    """Return a text without the envelopes that are known to hold nothing worth remembering."""
    kept, position = [], 0
    while opening := _BOILERPLATE.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    return envelopes.without_rule("".join([*kept, text[position:]])) if kept else text.strip()


class SessionSpeakers:
    """Turns one session's attributed prompts into events, and knows whether a person is driving the session."""

    def __init__(self) -> None:
        self.program = ""  # Set by the adapter, to the sender's name, while a program gives all the prompts.
        self.is_teammate = False  # Set by the adapter while the session works for another in a team of agents.
        self.maybe_piped = False  # Set by the adapter if nothing shows that a person has typed the next prompt.
        self._opened_by = ""  # The sender of the first turn, until a person types.

    @property
    def headless(self) -> bool:
        return bool(self.program) or self.is_teammate or self._opened_by in ("scheduled", "agent")

    def events(self, said: list[Words], ref: str, at: int = 0) -> list[Event]:
        """Return a record's request or message, followed by whatever came with it. They have no session yet.

        `ref` is the place that the turn continues from. Without one, the words came in the middle of a turn.
        """
        requests = [words for words in said if words.kind in REQUESTS]
        main = requests or [words for words in said if words.kind == "message"]
        if not main:
            return []
        kind, text, status = main[0].kind, "\n\n".join(words.text for words in main), main[0].status
        maybe_piped = self.maybe_piped and bool(requests and ref) and not (self.program or self._opened_by)
        if self.program and (requests or status == "unknown"):
            kind, status = "message", self.program
        elif requests and not ref:
            kind, status = "aside", ""
        elif requests:
            self._opened_by = HUMAN
        if kind == "message" and status not in ("hook", "task"):
            self._opened_by = self._opened_by or status
        beside = [words for words in said if words.kind == "paste" or (requests and words.kind == "message")]
        pastes = [Event("paste", at, words.text) for words in beside]
        return [Event(kind, at, text, status, ref, maybe_piped=maybe_piped), *pastes]


def _message(contents: list[str], sender: str) -> list[Words]:
    text = "\n\n".join(content for content in contents if content and not content.startswith(_IDLE_NOTICE))
    return [Words("message", text, sender)] if text else []


def _prompt(pieces: list[Piece]) -> list[Words]:
    """Return the typed text, followed by each envelope and paste.

    One that lies in a private span, or has a private tag of its own, stays in the typed text. The privacy filter reads
    one event at a time, so it would miss a span that had been cut in two.
    """
    own, pastes, depth = [], [], 0
    for piece in (part for whole in pieces for part in _with_pastes_apart(whole)):
        if not piece.name:
            own.append(piece.source)
        elif depth or private_tags.TAG.search(piece.content):
            own.append(f"\n{piece.content}\n")
        else:
            pastes.append(Words("paste", piece.content))
        depth = private_tags.depth_after(piece.source, depth)
    text = "".join(own)
    return [Words("prompt", envelopes.without_rule(text) if len(pieces) > 1 else text.strip()), *pastes]


def _with_pastes_apart(piece: Piece) -> list[Piece]:
    """Split typed text at the blocks that the client has marked as pasted."""
    if piece.name:
        return [piece]
    parts, position = [], 0
    for paste in _PASTE.finditer(piece.source):
        parts += [Piece(piece.source[position : paste.start()]), Piece(paste[0], "pasted_content", paste[2].strip())]
        position = paste.end()
    return [*parts, Piece(piece.source[position:])]
