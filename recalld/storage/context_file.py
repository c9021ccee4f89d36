"""The names of the hand-off's files in the output folder."""

CONTEXT = "context.md"
KEPT = "context.edited-"  # The start of the name of a copy that a person had edited.
