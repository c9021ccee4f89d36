"""History in, hand-off out. Pure: no files, clock or event loop."""
