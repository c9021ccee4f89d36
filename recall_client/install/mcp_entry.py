"""The entry by which an agent starts Recall's MCP server."""

import os
import sys
from typing import Any

ARGUMENTS = ["-P", "-m", "recall_client", "mcp"]  # -P: import nothing from the project.


def for_home(home: str) -> dict[str, Any]:
    """Return the entry for an agent that may not pass on its environment."""
    return {"command": sys.executable, "args": ARGUMENTS, "env": {"RECALL_HOME": home}}


def is_ours(entry: dict[str, Any]) -> bool:
    return entry.get("args") == ARGUMENTS


def may_replace(entry: dict[str, Any]) -> bool:
    """Whether the entry named "recall" is absent, or ours."""
    return not entry or is_ours(entry)


def can_start(entry: dict[str, Any]) -> bool:
    """Whether the entry is ours, and its interpreter still exists."""
    return is_ours(entry) and os.path.exists(str(entry.get("command")))
