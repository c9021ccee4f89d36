"""All that installing, checking and uninstalling know about Gemini CLI."""
