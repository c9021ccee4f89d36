"""Claude Code's transcripts, hooks and paths."""
