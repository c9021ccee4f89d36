"""Tells what a person typed from what the client and its wrappers put in their name."""

import re

from recalld.events import Event

PLAN_OPENING = "Implement the following plan:"
_PLAN_CLOSING = "\nIf you need specific details from before exiting plan mode"

_HARNESS = (
    "<bash-stderr>",
    "<bash-stdout>",
    "<local-command-",
    "<task-notification",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "Base directory for this skill",
    "Caveat: The messages below were generated",
    "Operation stopped by hook:",
    "Stop hook feedback",
    "This session is being continued from a previous conversation",
    "Tool loaded.",
)
_UNKNOWN_COMMAND = re.compile(r"Unknown (?:skill|slash command): \S+")
_WRAPPER = re.compile(
    r"<(system[-_]reminder|system[-_]instruction|ide_opened_file|ide_selection|ide_diagnostics|context(?= ref=))[ >]"
)
# Commands that operate the client and ask nothing of the model.
_HOUSEKEEPING = re.compile(
    r"/(?:recall:.*|add-dir|agents|clear|compact|config|context|copy|cost|doctor|effort|exit|export|fast|help|hooks|ide"
    r"|login|logout|mcp|memory|model|permissions|plugins?|quit|reload-plugins|rename|resume|rewind|skills|status"
    r"|theme|usage)"
)


def typed(text: str) -> Event | None:
    """What a `user` text block amounts to, without time or session; None when it is not the user's doing."""
    text = _unwrapped(text).strip()
    if not text or text.startswith(_HARNESS) or _UNKNOWN_COMMAND.fullmatch(text):
        return None
    if text.startswith("[Request interrupted by user"):
        return Event("interrupt", 0)
    if text.startswith(("<command-name>", "<command-message>")):
        name = "/" + _inside(text, "command-name").removeprefix("/")
        words = f"{name} {_inside(text, 'command-args')}".strip()
        return None if _HOUSEKEEPING.fullmatch(name) else Event("slash", 0, words)
    if text.startswith("<bash-input>"):
        return Event("slash", 0, "!" + _inside(text, "bash-input"))
    if text.startswith(PLAN_OPENING):
        return Event("plan", 0, text.removeprefix(PLAN_OPENING).partition(_PLAN_CLOSING)[0].strip(), "approved")
    return Event("prompt", 0, text)


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _unwrapped(text: str) -> str:
    kept, position = [], 0
    while opening := _WRAPPER.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    return "".join([*kept, text[position:]])
