"""`recalld`: runs the daemon in the foreground."""

import argparse
import gc
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from recall_shim import VERSION, adopt_home, home, launcher, parse_version, settings
from recalld.server.instance import InstanceLock, Listener, is_socket_activated

LOG_BYTES = 1 << 20

_KEPT = "RECALLD_KEPT"  # What a daemon that starts afresh hands to itself: its lock, its socket and its start time.


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="recalld", description="Run Recall's daemon in the foreground. Hooks and `recall` start it by themselves."
    )
    parser.add_argument("--version", action="version", version=f"recalld {VERSION}")
    parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.umask(0o077)
    adopt_home(settings.chosen_home())
    directory = home()
    if os.environ.get("RECALL_HOME"):
        os.environ["RECALL_HOME"] = directory
    os.chdir("/")  # `python -m` imports from the working directory, which could be a stranger's project.
    python, version = launcher.registered(directory)
    # A service always starts the installation that set it up, but the newest one must run the daemon.
    if python != sys.executable and parse_version(version) > parse_version(VERSION):
        os.execv(python, [python, "-m", "recalld"])
    kept = os.environ.pop(_KEPT, "")
    kept_lock, kept_socket, started = None, None, time.time_ns()
    if kept:
        kept_lock, kept_socket, started = map(int, kept.split())
    try:
        lock = InstanceLock(Path(directory), kept_lock)
        if not lock.acquire():
            print("recalld: a daemon is running already; `recall status` shows it", file=sys.stderr)
            return
        if not (kept or is_socket_activated()) and _handed_to_systemd(directory):
            print("recalld: systemd runs the daemon; `recall status` shows it", file=sys.stderr)
            return
        listener = Listener(lock, kept_socket)
    except OSError as error:
        sys.exit(f"recalld: cannot use {directory}: {error}")
    if _serve(lock, listener, started / 1e9):
        _start_afresh(lock, listener, started)


def _handed_to_systemd(directory: str) -> bool:
    """Have the service run the daemon, if it is set up to. Started here, the daemon would lack the service's sandbox.

    A hook starts this process although the service is active when the state folder, with the socket, was deleted.
    """
    from recall_client.install.service import Systemd

    return Systemd(directory).take_over()


def _serve(lock: InstanceLock, listener: Listener, started: float) -> bool:
    """Run the daemon, and return whether it wants to start afresh. The slow imports wait until here."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.disable()  # The imports make many objects and next to no garbage, so collecting would only slow the start.
    import logging.handlers

    import anyio

    from recall_client.install.shim import refresh_shim
    from recalld.server import host
    from recalld.server.daemon import CLOSING_SECONDS, Daemon

    async def stop_on_signal(daemon: Daemon) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            async for received in signals:
                daemon.stop(received.name)

    async def limit_the_stop(daemon: Daemon) -> None:
        await daemon.stopping.wait()
        signal.alarm(2 * CLOSING_SECONDS + 2)  # A thread that is stuck on a dead mount cannot be cancelled.

    async def serve() -> bool:
        async with anyio.create_task_group() as tasks:
            daemon = Daemon(lock, listener, tasks, started)
            tasks.start_soon(stop_on_signal, daemon)
            tasks.start_soon(limit_the_stop, daemon)
            await daemon.run()
        signal.alarm(0)
        return daemon.renewing

    file = logging.handlers.RotatingFileHandler(
        lock.home / "log", maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", errors="backslashreplace", delay=True
    )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[file, logging.StreamHandler()])
    logging.getLogger("recalld").setLevel(logging.INFO)
    with suppress(OSError):
        launcher.register(str(lock.home), sys.executable)
        refresh_shim(str(lock.home))
    host.share_one_heap()
    host.raise_descriptor_limit()
    gc.freeze()
    gc.enable()
    # A hook waits for the event loop, which waits this long for a busy worker thread. Less would slow large imports.
    sys.setswitchinterval(0.001)
    return anyio.run(serve)


def _start_afresh(lock: InstanceLock, listener: Listener, started: int) -> None:
    """Replace this process with a new daemon that keeps the lock and the socket, on which callers wait meanwhile."""
    for descriptor in (lock.descriptor, listener.socket.fileno()):
        os.set_inheritable(descriptor, True)
    os.environ[_KEPT] = f"{lock.descriptor} {listener.socket.fileno()} {started}"
    os.execv(sys.executable, [sys.executable, "-m", "recalld"])


if __name__ == "__main__":
    main()
