"""Makes the hand-off from a project's events. No I/O. `memory.Memory` is the way in."""
