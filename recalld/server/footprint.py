"""Measures the process's memory."""

import mmap
import resource
import sys
from pathlib import Path

_IDLE_BYTES = 55_000_000
_SWELLING = 1.1


def resident() -> int:
    """Return the bytes that the process holds. Outside Linux, the most that it has held."""
    if sys.platform == "linux":
        size = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    else:
        size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return size


def is_swollen(size: int, fresh_size: int) -> bool:
    """Whether an idle daemon should start afresh. After heavy work, Python's heap is too scattered to give back."""
    return size > max(_IDLE_BYTES, _SWELLING * fresh_size)
