"""What the daemon asks of the system that it runs on: memory, descriptors, its own files and access to folders."""

import ctypes
import mmap
import os
import resource
import sys
from pathlib import Path

_IDLE_BYTES = 55_000_000
_GROWTH = 1.1
_DESCRIPTORS = 4096  # macOS starts a process with 256, and lets it ask for up to 10,240.


class Installation:
    """The files that this process needs for each later import and child process.

    `brew upgrade` deletes the standard library under a running daemon, while `sys.executable` leads to the new one.
    """

    def __init__(self) -> None:
        self._files = [path for path in (sys.executable, os.__file__, __file__) if os.path.exists(path)]

    def is_intact(self) -> bool:
        return all(map(os.path.exists, self._files))


def is_launchd_job() -> bool:
    return os.environ.get("RECALLD_STARTED_BY") == "launchd"  # The job's property list sets it.


def is_denied(folder: str) -> bool:
    """Whether this process may not open a folder. macOS gives a launchd job none of the terminal's permissions."""
    try:
        os.scandir(folder).close()
    except (OSError, ValueError) as error:
        return isinstance(error, PermissionError)
    return False


def descriptor_limit() -> int:
    """Return how many files and connections the process may have open, up to `_DESCRIPTORS`."""
    return _at_most_wanted(resource.getrlimit(resource.RLIMIT_NOFILE)[0])


def raise_descriptor_limit() -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (_at_most_wanted(hard), hard))


def _at_most_wanted(limit: int) -> int:
    return _DESCRIPTORS if limit == resource.RLIM_INFINITY else min(limit, _DESCRIPTORS)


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
