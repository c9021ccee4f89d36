"""Finds an earlier `recall install` in the user's Claude Code folder.

Its hooks run a small shell script in that folder, which names the installation. Those that release 0.1.0 wrote have
the same folders in their `args` instead.
"""

from recall_shim import ENTRY, env, home, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SCRIPT = "hooks/recalld.sh"


def folder() -> str:
    return env("CLAUDE_CONFIG_DIR").rstrip("/") or f"{env('HOME')}/.claude"


def path() -> str:
    return f"{folder()}/settings.json"


def is_ours(hook: "Any") -> bool:
    if not isinstance(hook, dict):
        return False
    arguments = hook.get("args")
    return ENTRY in str(arguments[2:3]) if isinstance(arguments, list) else SCRIPT in str(hook.get("command"))


def hook_folders() -> list[str]:
    """Return the folders in which the installed hook looks for this package, `<home>/hooks` first; else none."""
    text = read(path())
    if SCRIPT.encode() in text:
        script = read(f"{folder()}/{SCRIPT}").decode("utf-8", "surrogateescape")
        quoted = [script.partition(f"\n{name}='")[2].partition("'\n")[0] for name in ("recall_copy", "recall_source")]
        return [value.replace("'\\''", "'") for value in quoted if value]
    if ENTRY.encode() not in text:
        return []
    import json

    try:
        groups = [group for event in json.loads(text)["hooks"].values() for group in event]
        hook = next(hook for group in groups for hook in group.get("hooks", ()) if is_ours(hook))
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        return []
    return [str(argument) for argument in hook["args"][3:5]]


def chosen_home() -> str:
    """Return RECALL_HOME as it is now, else as it was for `recall install`, so that all callers meet one daemon."""
    folders = [] if env("RECALL_HOME") else hook_folders()
    return folders[0].rpartition("/")[0] if folders else home()
