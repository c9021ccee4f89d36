"""The process's memory: how much it holds, and giving back what it has freed."""

import ctypes
import gc
import mmap
import resource
import sys
from pathlib import Path


def resident() -> int:
    """Bytes. Outside Linux, the most that it has held."""
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        size = pages * mmap.PAGESIZE
    else:
        size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return size


def share_one_heap() -> None:
    """glibc would give each thread a heap that only grows. Call this before any thread starts."""
    _glibc("mallopt", -8, 1)  # M_ARENA_MAX


def shrink() -> None:
    """Memoised words are small, but lie scattered through memory that could otherwise be returned."""
    for module in [module for name, module in sys.modules.items() if name.startswith("recalld.")]:
        for value in vars(module).values():
            if hasattr(value, "cache_clear") and not isinstance(value, type):
                value.cache_clear()
    gc.collect()
    _glibc("malloc_trim", 0)


def _glibc(name: str, *arguments: int) -> None:
    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)
