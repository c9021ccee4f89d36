"""Being the one daemon of a user: the lock, then the socket. It loads quickly, since a rival has to leave quickly."""

import fcntl
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from recall_shim import socket_path

_WAIT_SECONDS = 12  # For a daemon that is stopping.
_KEPT = "RECALLD_KEPT"  # What `renew` hands to the fresh start.
_PASSED_SOCKET = 3  # The descriptor that systemd passes.


class Seat:
    """The lock is held until the process ends, so a stale socket or pid never matters."""

    def __init__(self, home: Path) -> None:
        home.mkdir(0o700, parents=True, exist_ok=True)
        home.chmod(0o700)
        self.home, self.path = home, socket_path(str(home))
        self._activated = os.environ.get("LISTEN_PID") == str(os.getpid()) and "LISTEN_FDS" in os.environ
        self._withdrawn = False
        if kept := os.environ.pop(_KEPT, ""):
            self._lock, self._passed, self.since = map(int, kept.split())
        else:
            self._lock = os.open(home / "daemon.lock", os.O_RDWR | os.O_CREAT, 0o600)
            self._passed, self.since = _PASSED_SOCKET if self._activated else -1, time.time_ns()

    def take(self) -> bool:
        """False if another daemon serves. From now on clients can connect, and wait in line."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while not self._lock_now():
            if time.monotonic() > deadline or (not self._activated and self._served()):
                return False
            time.sleep(0.02)
        with suppress(OSError):  # On a full disk, the daemon is still needed to say so.
            os.pwrite(self._lock, b"%-10d\n" % os.getpid(), 0)
        if self._passed >= 0:
            self.listener = socket.socket(fileno=self._passed)
        else:
            self.listener = socket.socket(socket.AF_UNIX)
            Path(self.path).unlink(missing_ok=True)
            self.listener.bind(self.path)
            os.chmod(self.path, 0o600)
            self.listener.listen(1024)
        self._socket = _identity(self.path)
        for descriptor in (self._lock, self.listener.fileno()):
            os.set_inheritable(descriptor, False)
        return True

    def renew(self) -> NoReturn:
        """Start afresh in this process, keeping the lock and the socket, on which clients wait meanwhile."""
        for descriptor in (self._lock, self.listener.fileno()):
            os.set_inheritable(descriptor, True)
        os.environ[_KEPT] = f"{self._lock} {self.listener.fileno()} {self.since}"
        os.execv(sys.executable, [sys.executable, "-m", "recalld"])

    def held(self) -> bool:
        """False once the state directory is deleted or the socket replaced: clients can then start another daemon."""
        lock = os.fstat(self._lock)
        ours = _identity(str(self.home / "daemon.lock")) == (lock.st_dev, lock.st_ino)
        return ours and (self._withdrawn or _identity(self.path) == self._socket)

    def withdraw(self) -> None:
        """Let no more clients in, so that they spool and start a successor."""
        if not (self._activated or self._withdrawn) and self.held():
            os.unlink(self.path)
            self._withdrawn = True

    def _lock_now(self) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def _served(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            return probe.connect_ex(self.path) == 0


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return None
