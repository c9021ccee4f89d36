"""Decodes the commands, notices and summaries that Gemini CLI stores as `user` messages."""

import re

from recalld.clients import speakers
from recalld.clients.speakers import Words

# Hooks' text has its angle brackets escaped, so it cannot close the element early.
_HOOK_CONTEXT = re.compile(r"\A(?:\s*<hook_context>[^<]*+</hook_context>)++")
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_STEERING = re.compile(r"(?s)User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>")
_OWN_SHELL = re.compile(r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n")
_SNAPSHOT = re.compile(r"(?s)<state_snapshot>(.*?)(?:</state_snapshot>|\Z)")
_SLASH = re.compile(r"/[\w:.-]+(?:\s|\Z)")
_HARNESS = (
    "<session_context>",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:",
    "[Function Response:",
    "[System: You ",
    "System: Please continue.",
    "System: Potential loop detected.",
)


def without_additions(text: str) -> str:
    """Return a prompt without the hooks' context before it and the contents of `@` files after it."""
    return _HOOK_CONTEXT.sub("", text).partition(_REFERENCED_FILES)[0].strip()


def sent(parts: list[str]) -> str:
    """Return the text that a message's parts put to the model, less what hooks and `@` files added."""
    kept = (part for part in parts if not part.startswith("<hook_context>") or without_additions(part))
    return without_additions("".join(kept))


def attribute(text: str, shown: str = "") -> list[Words]:
    """Split a message that sent `text` by speaker. `shown` is what the user saw, if that differs."""
    if not text or text.startswith(_HARNESS):
        return []
    if steering := _STEERING.match(text):
        return [Words("aside", steering[1])]
    if shell := _OWN_SHELL.match(text):
        return [Words("slash", f"!{shell[1]}")]
    if not shown and text.startswith("<state_snapshot>"):
        return [summary(text)]
    if shown != text and _SLASH.match(shown):
        return [Words("slash", shown)]
    return speakers.attribute(shown or text)


def summary(text: str) -> Words:
    """Return what compression left of the conversation, less the model's notes around it."""
    snapshot = _SNAPSHOT.search(text)
    return Words("summary", (snapshot[1] if snapshot else text).strip(), "compact")
