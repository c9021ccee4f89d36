"""All that the daemon knows about Gemini CLI."""
