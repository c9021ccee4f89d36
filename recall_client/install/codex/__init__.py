"""All that installing, checking and uninstalling know about Codex CLI."""
