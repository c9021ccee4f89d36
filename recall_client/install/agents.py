"""Chooses the agents to set up, and finds again those that were."""

import os
from collections.abc import Sequence
from pkgutil import resolve_name

from recall_client.connection import RecallError
from recall_client.install.installer import Installer
from recall_shim.agents import AGENTS

INSTALLERS: dict[str, type[Installer]] = {name: resolve_name(agent.installer) for name, agent in AGENTS.items()}
DEFAULT = INSTALLERS["claude"]  # Set up if no agent is found.


def chosen(names: Sequence[str] = ()) -> list[Installer]:
    """Return the named agents; by default those on this machine, or else the default one."""
    if unknown := [name for name in names if name not in INSTALLERS]:
        raise RecallError("bad_request", f"unknown agent {unknown[0]!r}; choose from {', '.join(INSTALLERS)}")
    every = [kind() for kind in INSTALLERS.values()]
    return [agent for agent in every if (agent.name in names if names else agent.is_found())] or [DEFAULT()]


def record(agent: Installer) -> str:
    """Return the entry by which `recall uninstall` finds this folder again: its path, then the agent's name.

    The default agent's entries end in "settings.json" instead, as they did before there were others.
    """
    return str(agent.folder / ("settings.json" if isinstance(agent, DEFAULT) else agent.name))


def recorded(entry: str) -> Installer:
    """Return the installer for an entry that `record` made."""
    folder, name = os.path.split(entry)
    return INSTALLERS.get(name, DEFAULT)(folder)
