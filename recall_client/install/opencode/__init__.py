"""Setting up OpenCode."""
