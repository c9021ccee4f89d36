"""Transcripts to events, and redaction. Pure: no files, clock, subprocess or event loop."""
