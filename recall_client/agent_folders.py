"""Where each coding agent keeps its settings and its sessions in this environment, which the daemon's may not share."""

from recall_shim.agents import AGENTS


def for_settings() -> dict[str, str]:
    """Return each agent's configuration folder, by the agent's name."""
    return {name: agent.settings.path() for name, agent in AGENTS.items()}


def for_sessions() -> dict[str, str]:
    """Return the place in which each agent's adapter looks for sessions."""
    return {name: agent.sessions_home() for name, agent in AGENTS.items()}
