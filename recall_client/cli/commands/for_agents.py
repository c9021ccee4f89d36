"""The commands that agents run: hook and mcp."""

from __future__ import annotations

from recall_client.api import Client
from recall_client.cli.commands.setup import AGENT_NAMES
from recall_client.cli.declaration import Group, Options, value

GROUP = Group("run by agents")


@GROUP.command(
    "pass a hook's JSON from standard input to the daemon",
    examples=["--agent codex < event.json"],
    options=[value("--agent", "NAME", f"whose hook it is: {AGENT_NAMES} (default: claude)")],
    for_project=False,
)
def hook(client: Client, options: Options) -> None:
    """Only its help is used: `cli.main` runs a hook before any parsing, so that nothing can make it fail."""


@GROUP.command("serve the project's memory as MCP tools on standard input")
def mcp(client: Client, options: Options) -> None:
    from recall_client.mcp import server

    server(client).serve()
