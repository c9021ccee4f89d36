"""What Claude Code's `user` records say about their sender, and the commands and notices that it stores in them."""

import re

from recalld.clients import speakers
from recalld.clients.speakers import EDITOR_TAGS, HUMAN, Words

CLIENT = "client"  # The sender of what Claude Code writes itself.

_ORIGINS = {
    "human": HUMAN,
    "channel": "channel",
    "scheduled-trigger": "scheduled",
    "external-event": "unknown",
    **dict.fromkeys(("peer", "coordinator", "observer", "peer-send-message", "session-inbox"), "agent"),
    **dict.fromkeys(("task-notification", "auto-continuation", "observer-activity"), CLIENT),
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
_EDITOR_WRAPPER = re.compile(rf"<(?:{EDITOR_TAGS})[ >]")
_ANNOUNCEMENT = re.compile(r"(?:Another Claude session|The coordinator) sent a message(?: while you were working)?:\s*")
# Commands that operate the client. Some leave no answer in the transcript by which to recognise them.
_CLIENT_COMMAND = re.compile(
    r"/(?:recall:(?!wrap$).*|add-dir|agents|clear|compact|config|context|copy|cost|doctor|effort|exit|export|fast|help"
    r"|hooks|ide|login|logout|mcp|memory|model|permissions|plugins?|quit|reload-plugins|rename|resume|rewind|skills"
    r"|status|theme|usage)"
)


def sender_of(origin: object) -> str:
    """Return the sender that a record's `origin` names, or "" if it has none."""
    if not isinstance(origin, dict):
        return ""
    return _ORIGINS.get(str(origin.get("subkind"))) or _ORIGINS.get(str(origin.get("kind")), "unknown")


def from_an_editor(text: str) -> bool:
    """Whether a prompt carries the wrapper of an app or editor, which shows that a person typed it there."""
    return bool(_EDITOR_WRAPPER.search(text))


def attribute(text: str, sender: str = "") -> list[Words]:
    """Split one text block by speaker. `sender` is the one that its record names, if it names any."""
    text = speakers.without_boilerplate(text)
    if text.startswith(("<task-notification", "Stop hook feedback")) and sender in ("", CLIENT):
        return [Words("message", "", "task" if text.startswith("<") else "hook")]
    if not text or sender == CLIENT:
        return []
    if text.startswith("[Request interrupted by user"):
        return [Words("interrupt")]
    if sender != HUMAN and (announcement := _ANNOUNCEMENT.match(text)):
        return speakers.attribute(text[announcement.end() :], sender or "agent")
    if sender not in ("", HUMAN):
        return speakers.attribute(text, sender)
    if text.startswith(("<command-name>", "<command-message>")):
        name = "/" + _inside(text, "command-name").removeprefix("/")
        words = f"{name} {_inside(text, 'command-args')}".strip()
        return [] if _CLIENT_COMMAND.fullmatch(name) else [Words("slash", words)]
    if text.startswith("<bash-input>"):
        return [Words("slash", "!" + _inside(text, "bash-input"))]
    if text.startswith(_PLAN_OPENING):
        return [Words("plan", text.removeprefix(_PLAN_OPENING).partition(_PLAN_CLOSING)[0].strip(), "approved")]
    is_typed = sender == HUMAN and not text.startswith(("<bash-", "<local-command-"))
    if not is_typed and (text.startswith(_CLIENT_TEXT) or _UNKNOWN_COMMAND.fullmatch(text)):
        return []
    return speakers.attribute(text, sender)


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
