"""Reads the parts of a file's `Stamp`. Each part is 0 if there is no file."""

from recall_shim.shared import Stamp


def inode_of(stamp: Stamp) -> int:
    return stamp[0] if stamp else 0


def size_of(stamp: Stamp) -> int:
    return stamp[1] if stamp else 0


def modified_ns(stamp: Stamp) -> int:
    return stamp[2] if stamp else 0


def modified_at(stamp: Stamp) -> int:
    """Return when the file last changed, in milliseconds, like the time of an event."""
    return modified_ns(stamp) // 1_000_000
