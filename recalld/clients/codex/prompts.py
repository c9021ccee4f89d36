"""Tells the user's own words from those that Codex and its apps send in the user's name."""

import re

from recalld.events import Event

_INIT = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\n"
_REQUEST = re.compile(r"(?m)^## My request(?: for Codex)?:")  # After the open files, attachments and the like.
_APPROVED = re.compile(r"PLEASE IMPLEMENT THIS PLAN:\n|A previous agent produced the plan below[^\n]*\n")
_CONTEXT = ("<environment_context>", "<user_instructions>")  # Early versions recorded these as prompts.


def attribute(text: str) -> Event | None:
    """Return a prompt as an event with no time or session; None if it has no words."""
    text = text.strip()
    if text.startswith("# ") and (request := _REQUEST.search(text)):
        text = text[request.end() :].strip()
    if text.startswith(_INIT):
        return Event("slash", 0, "/init")
    if approved := _APPROVED.match(text):
        return Event("plan", 0, text[approved.end() :].strip(), "approved")
    if text.startswith("<heartbeat>"):
        return Event("message", 0, text, "scheduled")
    return Event("prompt", 0, text) if text and not text.startswith(_CONTEXT) else None
