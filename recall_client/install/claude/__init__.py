"""All that installing, checking and uninstalling know about Claude Code."""
