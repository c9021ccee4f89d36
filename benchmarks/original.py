"""Runs a checkout of the original Recall plugin on the same input."""

import json
import sys
from pathlib import Path

from benchmarks.rig import MB, Rig

# Runs a script, then prints its peak memory in KB.
_MEASURED = """import runpy, sys
sys.path.insert(0, sys.argv[1].rpartition("/")[0])
try: runpy.run_path(sys.argv.pop(1), run_name="__main__")
finally: print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


class Original:
    """It runs on this environment's Python, so that it finds numpy, in a project of its own."""

    def __init__(self, checkout: Path, rig: Rig, name: str) -> None:
        self._scripts, self._rig = checkout.resolve() / "scripts", rig
        self.root = rig.project(name)

    def hook(self, event: str, transcript: Path) -> str:
        script = self._scripts / {"Stop": "capture.py", "SessionStart": "session_start.py"}[event]
        payload = json.dumps(self._rig.payload(event, self.root, transcript))
        return self._rig.run([sys.executable, script], payload, self.root)

    def save(self, transcript: Path) -> None:
        self._rig.run([sys.executable, self._scripts / "make_context.py", "--transcript", transcript], cwd=self.root)

    def capture_megabytes(self, transcript: Path) -> float:
        payload = json.dumps(self._rig.payload("Stop", self.root, transcript))
        printed = self._rig.run([sys.executable, "-c", _MEASURED, self._scripts / "capture.py"], payload, self.root)
        return int(printed.split()[-1]) * 1024 / MB
