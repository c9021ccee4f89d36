"""The commands, grouped by the headings of `recall --help`. `recall NAME` and `/recall:NAME` both run them."""

from recall_client.cli.commands import corrections, everyday, history, privacy, setup

GROUPS = (everyday.GROUP, corrections.GROUP, privacy.GROUP, history.GROUP, setup.GROUP, setup.FOR_AGENTS)
COMMANDS = {command.name: command for group in GROUPS for command in group.commands}
