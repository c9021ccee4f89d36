"""What the user's Claude Code settings tell of an earlier `recall install`."""

from recall_shim import ENTRY, env, home, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def path() -> str:
    return (env("CLAUDE_CONFIG_DIR").rstrip("/") or f"{env('HOME')}/.claude") + "/settings.json"


def mention_hook() -> bool:
    return ENTRY.encode() in read(path())


def is_ours(hook: "Any") -> bool:
    return isinstance(hook, dict) and isinstance(hook.get("args"), list) and ENTRY in str(hook["args"][2:3])


def hook_folders() -> list[str]:
    """The folders in which the installed hook looks for this package; the first is `<home>/hooks`."""
    if not mention_hook():
        return []
    import json

    try:
        groups = [group for event in json.loads(read(path()))["hooks"].values() for group in event]
        hook = next(hook for group in groups for hook in group.get("hooks", ()) if is_ours(hook))
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        return []
    return [str(folder) for folder in hook["args"][3:5]]


def chosen_home() -> str:
    """RECALL_HOME as it is now, else as it was for `recall install`, so that all callers meet the same daemon."""
    folders = [] if env("RECALL_HOME") else hook_folders()
    return folders[0].rpartition("/")[0] if folders else home()
