"""The lock and the socket that make a process the user's one daemon.

This module imports little, so that a second daemon, which finds the lock taken, exits soon.
"""

import fcntl
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from recall_shim import socket_path
from recall_shim.shared import stamp, stamp_of

_WAIT_SECONDS = 12  # For a daemon that is stopping.
_SYSTEMD_SOCKET = 3


def is_socket_activated() -> bool:
    return os.environ.get("LISTEN_PID") == str(os.getpid()) and "LISTEN_FDS" in os.environ


class InstanceLock:
    """A lock on `daemon.lock`, held until the process ends, so that a stale socket or pid never matters."""

    def __init__(self, home: Path, descriptor: int | None = None) -> None:
        """`descriptor` is the lock file's, if the process has it open already."""
        home.mkdir(0o700, parents=True, exist_ok=True)
        home.chmod(0o700)
        self.home, self._path = home, home / "daemon.lock"
        self.descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600) if descriptor is None else descriptor
        os.set_inheritable(self.descriptor, False)

    def acquire(self) -> bool:
        """Take the lock, waiting for a daemon that is on its way in or out. Returns False if another one serves."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while not self._try_lock():
            if time.monotonic() > deadline or (not is_socket_activated() and self._served()):
                return False
            time.sleep(0.02)  # `flock` has no timeout.
        with suppress(OSError):  # On a full disk, the daemon is still needed to say so.
            os.pwrite(self.descriptor, b"%-10d\n" % os.getpid(), 0)
        return True

    def held(self) -> bool:
        """Whether the lock file is still in place. Once it is deleted, another daemon can start."""
        return stamp(self._path)[:1] == stamp_of(os.fstat(self.descriptor))[:1]

    def _try_lock(self) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def _served(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            return probe.connect_ex(socket_path(str(self.home))) == 0


class Listener:
    """The listening socket. From its creation callers can connect, and wait in line."""

    def __init__(self, lock: InstanceLock, descriptor: int | None = None) -> None:
        """The lock must be held. `descriptor` is the socket's, if the process has it already."""
        self.path = socket_path(str(lock.home))
        self._activated, self._withdrawn = is_socket_activated(), False
        if descriptor is not None or self._activated:
            self.socket = socket.socket(fileno=_SYSTEMD_SOCKET if descriptor is None else descriptor)
            self.socket.set_inheritable(False)
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            Path(self.path).unlink(missing_ok=True)
            self.socket.bind(self.path)
            os.chmod(self.path, 0o600)
            self.socket.listen(1024)
        self._inode = stamp(self.path)[:1]

    def in_place(self) -> bool:
        """Whether the socket's path still leads to this daemon, or was removed by `withdraw`."""
        return self._withdrawn or stamp(self.path)[:1] == self._inode

    def withdraw(self) -> None:
        """Remove the socket's path, so that shims spool their events and start a successor."""
        if not (self._activated or self._withdrawn) and self.in_place():
            Path(self.path).unlink(missing_ok=True)
            self._withdrawn = True
