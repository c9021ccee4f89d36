"""Which plugins named "recall" Claude Code has enabled."""

import json
from contextlib import suppress
from typing import Any

from recall_shim import read, settings

OURS = "recall@recalld"
ORIGINAL_ENABLED = "the original Recall plugin is enabled too, and would write every turn a second time"


def ours(values: dict[str, Any]) -> bool:
    return OURS in _enabled(values)


def original(values: dict[str, Any]) -> str:
    """Return the original plugin's id, if it is enabled. Any marketplace may have carried it."""
    return next((name for name in _enabled(values) if name.startswith("recall@") and name != OURS), "")


def removal(plugin: str) -> str:
    return f"type `/plugin uninstall {plugin}` in Claude Code"


def root() -> str:
    """Return the folder of our installed plugin, or nothing."""
    listing = read(f"{settings.folder()}/plugins/installed_plugins.json")
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(listing)["plugins"][OURS][0]["installPath"])
    return ""


def _enabled(values: dict[str, Any]) -> list[str]:
    plugins = values.get("enabledPlugins")
    return [name for name, enabled in plugins.items() if enabled] if isinstance(plugins, dict) else []
