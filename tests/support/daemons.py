"""Real daemons under test conditions, set up by code that runs in the process before the daemon does."""

import subprocess
import sys

from recall_client import RecallError
from tests.support.sandbox import eventually

# Dies at the Nth append to a file, with the given share of its bytes written.
CRASH = """
import itertools, os, sys
from recalld.storage.folder import Folder
left, share, append = itertools.count(int(sys.argv.pop(1)) - 1, -1), float(sys.argv.pop(1)), Folder.append
def dying(self, name, data, *, sync):
    fatal = next(left) == 0  # Once for each call, since other projects' threads count too.
    append(self, name, data[: int(len(data) * share)] if fatal else data, sync=sync)
    if fatal:
        os.kill(os.getpid(), 9)
Folder.append = dying
"""

# Root ignores file modes unless it gives up that capability, which takes effect at the next exec.
OBEY_MODES = """
import ctypes, os, sys
if os.getuid() == 0:
    for capability in (1, 2):
        assert ctypes.CDLL(None).prctl(24, capability, 0, 0, 0) == 0
    os.execv(sys.executable, [sys.executable, "-m", "recalld"])
"""

# Writes down the family of every socket that is made, and every name that is looked up.
AUDIT = """
import sys
record = open(sys.argv.pop(1), "w", buffering=1)
def audit(event, arguments):
    if event == "socket.__new__":
        print(int(arguments[1]), file=record)
    elif event.startswith("socket.get"):
        print(event, file=record)
sys.addaudithook(audit)
"""


def launch(sandbox, prelude, *arguments):
    """Returns the process once it serves or has ended."""
    code = f"{prelude}\nfrom recalld.__main__ import main\nmain()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    process = subprocess.Popen(command, env=sandbox.env, cwd="/", stderr=subprocess.DEVNULL)
    eventually(lambda: process.poll() is not None or pid_of(sandbox) == process.pid)
    return process


def pid_of(sandbox):
    try:
        return sandbox.status()["pid"]
    except RecallError:
        return None
