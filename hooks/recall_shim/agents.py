"""The coding agents, as the shim, the command line and the installer know them. This is the one list on their side.

The daemon has its own, in `recalld.clients.registry`. Every command loads this module, so it does without `typing` and
`dataclasses`, which are slow to import.
"""

import os


class Folder:
    """A folder of an agent's: `below` in the folder that an environment variable names, or else in `default`."""

    def __init__(self, variable: str, default: str, below: str = "") -> None:
        self.variable, self._default, self._below = variable, default, below

    def path(self) -> str:
        base = os.environ.get(self.variable) or os.path.expanduser(self._default)
        return os.path.abspath(os.path.join(base, self._below))


class Agent:
    """What the shim and the command line need to know about one coding agent."""

    def __init__(
        self,
        *,
        installer: str,  # Its subclass of `Installer`, as "module:class".
        settings: Folder,
        shell_variable: str,  # It sets this for the commands that it runs.
        sessions: "Folder | None" = None,  # If they are not in the folder of its settings.
        store_variable: str = "",  # Names one more file of sessions, absolute or in the folder of sessions.
        prompt_hook: str = "UserPromptSubmit",
        stop_hook: str = "Stop",
        position_is_time: bool = False,  # See `Adapter.position`.
        resume_names_its_file: bool = True,  # The start of a resumed session names the file that it goes on in.
        server_option: str = "",  # Is on the command line of the background server that its terminals share.
        server_restart: str = "",  # The command that restarts that server.
    ) -> None:
        self.installer, self.shell_variable = installer, shell_variable
        self.settings, self.sessions, self.store_variable = settings, sessions or settings, store_variable
        self.prompt_hook, self.stop_hook = prompt_hook, stop_hook
        self.position_is_time, self.resume_names_its_file = position_is_time, resume_names_its_file
        self.server_option, self.server_restart = server_option, server_restart

    def sessions_home(self) -> str:
        """Return the `home` for its adapter's `discover`."""
        named = os.path.join(self.sessions.path(), os.environ.get(self.store_variable, ""))
        return named if os.path.isfile(named) else self.sessions.path()


AGENTS = {
    "claude": Agent(
        installer="recall_client.install.claude.installer:ClaudeInstaller",
        settings=Folder("CLAUDE_CONFIG_DIR", "~/.claude"),
        shell_variable="CLAUDECODE",
    ),
    "codex": Agent(
        installer="recall_client.install.codex.installer:CodexInstaller",
        settings=Folder("CODEX_HOME", "~/.codex"),
        shell_variable="CODEX_THREAD_ID",
        position_is_time=True,
        server_option="--managed-daemon",
        server_restart="codex app-server daemon restart",
    ),
    "opencode": Agent(
        installer="recall_client.install.opencode.installer:OpenCodeInstaller",
        settings=Folder("XDG_CONFIG_HOME", "~/.config", "opencode"),
        shell_variable="OPENCODE",
        sessions=Folder("XDG_DATA_HOME", "~/.local/share", "opencode"),
        store_variable="OPENCODE_DB",
        position_is_time=True,
        server_option="--service",
        server_restart="opencode service restart",
    ),
    "gemini": Agent(
        installer="recall_client.install.gemini.installer:GeminiInstaller",
        settings=Folder("GEMINI_CLI_HOME", "~", ".gemini"),
        shell_variable="GEMINI_CLI",
        prompt_hook="BeforeAgent",
        stop_hook="AfterAgent",
        resume_names_its_file=False,
    ),
}

# The environment variables that say where the agents keep their files.
VARIABLES = sorted(
    {folder.variable for agent in AGENTS.values() for folder in (agent.settings, agent.sessions)}
    | {agent.store_variable for agent in AGENTS.values() if agent.store_variable}
)
# The kind of each hook, by the name that any agent gives it.
HOOK_KINDS = {
    "SessionStart": "start",
    **{agent.prompt_hook: "prompt" for agent in AGENTS.values()},
    **{agent.stop_hook: "stop" for agent in AGENTS.values()},
    "SessionEnd": "end",
}
