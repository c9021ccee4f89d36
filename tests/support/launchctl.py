"""A stand-in for launchctl: `python launchctl.py FOLDER COMMAND...`. Like launchd, it starts the job a moment later."""

import os
import plistlib
import shutil
import signal
import subprocess
import sys
from pathlib import Path

folder, command, *targets = sys.argv[1:]
loaded, pid_file = Path(folder, "loaded.plist"), Path(folder, "job.pid")


def running():
    """Return the job's process id, or 0. A job that has ended may still be listed, with no command line."""
    pid = int(pid_file.read_text()) if pid_file.exists() else 0
    listed = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True).stdout
    return pid if b"recalld" in listed else 0


def start():
    job = plistlib.loads(loaded.read_bytes())
    before = Path(folder, "before-the-job.py")  # What a test wants to be different in launchd's job.
    python, *arguments = job["ProgramArguments"]
    if before.exists():
        arguments = ["-c", f"{before.read_text()}\nfrom recalld.__main__ import main\nmain()"]
    late = ["/bin/sh", "-c", 'sleep 0.5; exec "$@"', "sh", python, *arguments]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(late, env=job["EnvironmentVariables"], cwd="/", start_new_session=True, **quiet)
    pid_file.write_text(str(process.pid))


if command == "bootstrap":
    shutil.copy(targets[1], loaded)
    start()
elif targets[0].count("/") == 1:
    pass  # The user's domain always exists.
elif not loaded.exists():
    sys.exit("Could not find service")
elif command == "kickstart" and not running():
    start()
elif command == "print":
    print(f"\tstate = running\n\tpid = {pid}" if (pid := running()) else "\tstate = not running")
elif command == "bootout":
    loaded.unlink()
    if pid := running():
        os.kill(pid, signal.SIGTERM)
