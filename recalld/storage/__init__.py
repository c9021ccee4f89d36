"""A project's files, its state folder and git."""
