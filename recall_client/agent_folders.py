"""Where each coding agent keeps its settings and its sessions in this environment, which the daemon's may not share."""

import os

from recall_shim import settings


def for_settings() -> dict[str, str]:
    """Return each agent's configuration folder, by the agent's name."""
    return {
        "claude": os.path.abspath(settings.folder()),
        "codex": _folder("CODEX_HOME", "~/.codex"),
        "opencode": _folder("XDG_CONFIG_HOME", "~/.config", "opencode"),
        "gemini": _folder("GEMINI_CLI_HOME", "~", ".gemini"),
    }


def for_sessions() -> dict[str, str]:
    """Return the folder in which each agent's adapter looks for sessions. Only OpenCode has a separate one."""
    return for_settings() | {"opencode": _folder("XDG_DATA_HOME", "~/.local/share", "opencode")}


def _folder(variable: str, default: str, name: str = "") -> str:
    return os.path.abspath(os.path.join(os.environ.get(variable) or os.path.expanduser(default), name))
