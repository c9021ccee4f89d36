"""The commands, in one module for each heading of `recall --help`. `recall NAME` and `/recall:NAME` both run them."""

from recall_client.cli.commands import corrections, everyday, for_agents, history, privacy, setup

GROUPS = (everyday.GROUP, corrections.GROUP, privacy.GROUP, history.GROUP, setup.GROUP, for_agents.GROUP)
COMMANDS = {command.name: command for group in GROUPS for command in group.commands}
