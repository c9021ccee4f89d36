"""The installers, by name."""

import os
from collections.abc import Sequence

from recall_client.connection import RecallError
from recall_client.install.claude.installer import ClaudeInstaller
from recall_client.install.codex.installer import CodexInstaller
from recall_client.install.gemini.installer import GeminiInstaller
from recall_client.install.installer import Installer
from recall_client.install.opencode.installer import OpenCodeInstaller

_KINDS: list[type[Installer]] = [
    ClaudeInstaller,
    CodexInstaller,
    OpenCodeInstaller,
    GeminiInstaller,
]
INSTALLERS = {kind.name: kind for kind in _KINDS}


def chosen(names: Sequence[str] = ()) -> list[Installer]:
    """Return the named agents; by default those on this machine, or else Claude Code."""
    if unknown := [name for name in names if name not in INSTALLERS]:
        raise RecallError("bad_request", f"unknown agent {unknown[0]!r}; choose from {', '.join(INSTALLERS)}")
    every = [kind() for kind in _KINDS]
    return [agent for agent in every if (agent.name in names if names else agent.is_found())] or every[:1]


def session_folders() -> dict[str, str]:
    """Return where each agent keeps its sessions in this environment, which the daemon's may not share."""
    return {kind.name: str(kind().sessions_folder()) for kind in _KINDS}


def record(agent: Installer) -> str:
    """Return the entry by which `recall uninstall` finds this folder again: a path in it that tells the agent."""
    return str(agent.folder / ("settings.json" if isinstance(agent, ClaudeInstaller) else agent.name))


def recorded(entry: str) -> Installer:
    folder, name = os.path.split(entry)
    return INSTALLERS.get(name, ClaudeInstaller)(folder)
