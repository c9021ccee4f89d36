"""Measures the process's memory, and keeps it in one heap."""

import ctypes
import mmap
import resource
import sys
from pathlib import Path

_IDLE_BYTES = 55_000_000
_GROWTH = 1.1


def resident() -> int:
    """Return the bytes that the process holds. Outside Linux, the most that it has held."""
    if sys.platform == "linux":
        size = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    else:
        size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return size


def needs_restart(size: int, fresh_size: int) -> bool:
    """Whether an idle daemon should start afresh. After heavy work, Python's heap is too scattered to give back."""
    return size > max(_IDLE_BYTES, _GROWTH * fresh_size)


def share_one_heap() -> None:
    """Stop glibc from giving each thread a heap of its own, which only grows. Call it before any thread starts."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(-8, 1)  # M_ARENA_MAX
