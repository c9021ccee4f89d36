"""Makes the hand-off from a project's events, without I/O. Start at `memory.Memory`."""
