"""Stops the daemon through its lock file, which works even when it does not answer."""

import fcntl
import os
import signal
import time
from contextlib import suppress

from recall_client.connection import RecallError

_STOP_SECONDS = 10.0


def stop(home: str) -> bool:
    try:
        with open(f"{home}/daemon.lock", "rb", buffering=0) as lock:
            return _stop_holder(lock.fileno())
    except FileNotFoundError:
        return False


def _stop_holder(lock: int) -> bool:
    """Stop the process that holds the lock. Its pid is in the lock file, so a stale pid is never signalled."""
    deadline, signalled = time.monotonic() + _STOP_SECONDS, b""
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return bool(signalled)
        if (pid := os.pread(lock, 20, 0).strip()).isdigit() and pid != signalled:
            signalled = pid
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGTERM)
                os.kill(int(pid), signal.SIGCONT)
        time.sleep(0.005)
    raise RecallError("unreachable", f"the daemon did not stop: run `kill -9 {signalled.decode()}`; no turn is lost")
