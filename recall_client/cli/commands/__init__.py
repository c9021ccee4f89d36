"""The commands, grouped by the headings of `recall --help`. `recall NAME` and `/recall:NAME` both run them."""

from recall_client.cli.commands import corrections, everyday, history, privacy, setup

HEADINGS = (everyday.HEADING, corrections.HEADING, privacy.HEADING, history.HEADING, setup.HEADING, setup.FOR_AGENTS)
