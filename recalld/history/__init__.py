"""Events to `history.md` and back. Pure: no files, clock, subprocess or event loop."""
