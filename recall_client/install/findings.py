"""The result of one of `recall doctor`'s checks, and the check of a program's version."""

import re
import subprocess
from typing import Literal, NamedTuple

from recall_shim import release

Verdict = Literal["ok", "warn", "FAIL"]

RUN_INSTALL = "run `recall install`"


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    text: str
    remedy: str = ""  # The daemon's own messages carry theirs.


def program_version(program: str) -> str:
    """Return the number that `program --version` prints, or nothing if it does not run."""
    try:
        done = subprocess.run([program, "--version"], cwd="/", input=b"", capture_output=True, timeout=15)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = re.search(rb"\d+(?:\.\d+)+", done.stdout)
    return found[0].decode() if found else ""


def version_check(subject: str, version: str, minimum: str, verdict: Verdict, effect: str, remedy: str) -> Finding:
    """`verdict`, `effect` and `remedy` are for a version below `minimum`."""
    if not version:
        return Finding("warn", subject, f"not on the PATH, so not checked; Recall needs {minimum} or newer")
    if release(version) < release(minimum):
        return Finding(verdict, subject, f"{version} is older than {minimum}, so {effect}", remedy)
    return Finding("ok", subject, version)
