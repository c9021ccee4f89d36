"""`recalld`: runs the daemon in the foreground."""

import argparse
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from recall_shim import VERSION, adopt_home, home, launcher, release, settings
from recalld.server.seat import Seat

LOG_BYTES = 1 << 20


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
    if python != sys.executable and release(version) > release(VERSION):  # A service names one installation for good.
        os.execv(python, [python, "-m", "recalld"])
    try:
        seat = Seat(Path(directory))
        if not seat.take():
            print("recalld: a daemon is running already; `recall status` shows it", file=sys.stderr)
            return
    except OSError as error:
        sys.exit(f"recalld: cannot use {directory}: {error}")
    _serve(seat)


def _serve(seat: Seat) -> None:
    """The heavy imports come only now that this process is the daemon."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import gc
    import logging.handlers

    import anyio

    from recall_client.install import refresh_shim
    from recalld.server import daemon, footprint

    file = logging.handlers.RotatingFileHandler(
        seat.home / "log", maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", errors="backslashreplace", delay=True
    )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[file, logging.StreamHandler()])
    logging.getLogger("recalld").setLevel(logging.INFO)
    with suppress(OSError):
        launcher.register(str(seat.home), sys.executable)
        refresh_shim(str(seat.home))
    footprint.share_one_heap()
    gc.freeze()
    sys.setswitchinterval(0.0001)  # A hook waits for the event loop, which waits for any busy worker thread.
    if anyio.run(daemon.serve, seat):
        signal.alarm(0)
        seat.renew()


if __name__ == "__main__":
    main()
