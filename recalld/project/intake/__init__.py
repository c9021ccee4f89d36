"""From transcripts on disk to the history, each turn once."""
