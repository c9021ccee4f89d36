"""All that Recall knows about Codex CLI's sessions and hooks."""
