"""Decides whose words a `user` record holds: a person's, another sender's, or the client's own."""

import re
from typing import NamedTuple

from recalld.events import Kind
from recalld.text import private_tags

HUMAN = "human"  # A sender. The others are the statuses of a "message" event.
CLIENT = "client"

_ORIGINS = {
    "human": HUMAN,
    "channel": "channel",
    "scheduled-trigger": "scheduled",
    "external-event": "unknown",
    **dict.fromkeys(("peer", "coordinator", "observer", "peer-send-message", "session-inbox"), "agent"),
    **dict.fromkeys(("task-notification", "auto-continuation", "observer-activity"), CLIENT),
}
_ENVELOPES = {
    "channel": "channel",
    "scheduled-task": "scheduled",
    **dict.fromkeys(("teammate-message", "agent-message", "cross-session-message"), "agent"),
}
_CLIENT_TEXT = (
    "<bash-stderr>",
    "<bash-stdout>",
    "<local-command-",
    "<user-prompt-submit-hook>",
    "Base directory for this skill",
    "Caveat: The messages below were generated",
    "Operation stopped by hook:",
    "This session is being continued from a previous conversation",
    "Tool loaded.",
)
_PLAN_OPENING = "Implement the following plan:"
_PLAN_CLOSING = "\nIf you need specific details from before exiting plan mode"
_UNKNOWN_COMMAND = re.compile(r"Unknown (?:skill|slash command): \S+")
_EDITOR_TAGS = r"system[-_]instruction|ide_opened_file|ide_selection|ide_diagnostics|context(?= ref=)"
_EDITOR_WRAPPER = re.compile(rf"<(?:{_EDITOR_TAGS})[ >]")
_WRAPPER = re.compile(rf"<(system[-_]reminder|{_EDITOR_TAGS})[ >]")
_ANNOUNCEMENT = re.compile(r"(?:Another Claude session|The coordinator) sent a message(?: while you were working)?:\s*")
_OPENING_TAG = re.compile(r"\s*+<([A-Za-z][\w-]{0,63}+)(?:\s[^>]{0,2000}+)?>")
_PASTE = re.compile(r"(?s)<pasted_content( [^>]{0,200}+|)>(.*?)(?:</pasted_content(?:\1)?>|\Z)")
# Commands that operate the client. Some leave no answer in the transcript by which to recognise them.
_CLIENT_COMMAND = re.compile(
    r"/(?:recall:.*|add-dir|agents|clear|compact|config|context|copy|cost|doctor|effort|exit|export|fast|help|hooks|ide"
    r"|login|logout|mcp|memory|model|permissions|plugins?|quit|reload-plugins|rename|resume|rewind|skills|status"
    r"|theme|usage)"
)


class Words(NamedTuple):
    """The kind, text and status of the event that some words become."""

    kind: Kind
    text: str = ""
    status: str = ""


def sender_of(origin: object) -> str:
    """Return the sender that a record's `origin` names, or "" if it has none."""
    if not isinstance(origin, dict):
        return ""
    return _ORIGINS.get(str(origin.get("subkind"))) or _ORIGINS.get(str(origin.get("kind")), "unknown")


def from_an_editor(text: str) -> bool:
    """Whether a prompt carries the wrapper of an app or editor, which shows that a person typed it there."""
    return bool(_EDITOR_WRAPPER.search(text))


def attribute(text: str, sender: str = "") -> list[Words]:
    """Split one text block by speaker. Without a `sender` from the record, the text's envelope decides."""
    text = _without_wrappers(text).strip()
    if text.startswith(("<task-notification", "Stop hook feedback")) and sender in ("", CLIENT):
        return [Words("message", "", "task" if text.startswith("<") else "hook")]
    if not text or sender == CLIENT:
        return []
    if text.startswith("[Request interrupted by user"):
        return [Words("interrupt")]
    if sender not in ("", HUMAN):
        return _message(text, sender)
    if text.startswith(("<command-name>", "<command-message>")):
        name = "/" + _inside(text, "command-name").removeprefix("/")
        words = f"{name} {_inside(text, 'command-args')}".strip()
        return [] if _CLIENT_COMMAND.fullmatch(name) else [Words("slash", words)]
    if text.startswith("<bash-input>"):
        return [Words("slash", "!" + _inside(text, "bash-input"))]
    if text.startswith(_PLAN_OPENING):
        return [Words("plan", text.removeprefix(_PLAN_OPENING).partition(_PLAN_CLOSING)[0].strip(), "approved")]
    if sender == HUMAN and not text.startswith(("<bash-", "<local-command-")):
        return _prompt(text)
    if text.startswith(_CLIENT_TEXT) or _UNKNOWN_COMMAND.fullmatch(text):
        return []
    return _by_envelope(text)


def typed(text: str) -> str:
    """Return what a person typed in a prompt, less pastes; "" if the prompt is someone else's."""
    return "".join(words.text for words in attribute(text) if words.kind in ("prompt", "slash", "plan"))


def _by_envelope(text: str) -> list[Words]:
    if _ANNOUNCEMENT.match(text):
        return _message(text, "agent")
    name, bodies, rest = _elements(text)
    if name in _ENVELOPES:
        return _message(text, _ENVELOPES[name])
    if bodies and not rest:
        return _message(text, "unknown")
    if bodies and not name.isalnum():  # What an unknown app put before the prompt. HTML has no such names.
        return [*_prompt(rest), *(Words("paste", body) for body in bodies)]
    return _prompt(text)


def _message(text: str, sender: str) -> list[Words]:
    """Drop the envelope, the client's advice to the model around it, and teammates' idle notices."""
    if announcement := _ANNOUNCEMENT.match(text):
        text = text[announcement.end() :]
    name, bodies, rest = _elements(text)
    if not bodies or (rest and name not in _ENVELOPES):
        bodies = [text]
    text = "\n\n".join(body for body in bodies if not body.startswith('{"type":"idle_notification"'))
    return [Words("message", text, sender)] if text else []


def _elements(text: str) -> tuple[str, list[str], str]:
    """Return the name of the element that opens `text`, the content of each such element in a row, and the rest."""
    name, bodies, position = "", [], 0
    while (tag := _OPENING_TAG.match(text, position)) and tag[1] == (name or tag[1]):
        if tag[1].lower() in ("private", "pasted_content"):
            break
        name = tag[1]
        if (end := text.find(f"</{name}>", tag.end())) < 0:
            break
        bodies.append(text[tag.end() : end].strip())
        position = end + len(name) + 3
    return name, bodies, text[position:].strip()


def _prompt(text: str) -> list[Words]:
    """Move each paste out of the prompt, except one that is part of a private span."""
    own, pastes, position, depth = [], [], 0, 0
    for paste in _PASTE.finditer(text):
        before, content, position = text[position : paste.start()], paste[2].strip(), paste.end()
        depth = private_tags.depth_after(before, depth)
        if depth or private_tags.TAG.match(content):
            own += [before, f"\n{content}\n"]
            depth = private_tags.depth_after(content, depth)
        else:
            own.append(before)
            pastes.append(Words("paste", content))
    return [Words("prompt", "".join([*own, text[position:]]).strip()), *pastes]


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _without_wrappers(text: str) -> str:
    kept, position = [], 0
    while opening := _WRAPPER.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    return "".join([*kept, text[position:]])
