"""The Recall daemon: the only writer of each project's `.recall/`."""
