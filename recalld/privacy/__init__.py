"""Removes secrets, private spans and forgotten text before anything is stored. No I/O."""
