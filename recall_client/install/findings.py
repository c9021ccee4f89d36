"""The result of one of `recall doctor`'s checks, and the checks that every agent needs."""

import json
import os
import re
import subprocess
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from recall_shim import is_off, parse_version
from recall_shim.shared import PROBE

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
    """Check a program's version. `verdict`, `effect` and `remedy` are for one below `minimum`."""
    if not version:
        return Finding("warn", subject, f"not on the PATH, so not checked; Recall needs {minimum} or newer")
    if parse_version(version) < parse_version(minimum):
        return Finding(verdict, subject, f"{version} is older than {minimum}, so {effect}", remedy)
    return Finding("ok", subject, version)


def probe(command: list[Any], remedy: str) -> Finding:
    """Send an event through a hook, and expect the daemon's answer."""
    if is_off():
        return Finding("FAIL", "probe", "RECALL=off in this environment silences every hook", "unset RECALL")
    nonce = os.urandom(8).hex()
    payload = json.dumps({"hook_event_name": PROBE, "session_id": nonce}).encode()
    try:
        output = subprocess.run(list(map(str, command)), input=payload, capture_output=True, timeout=15).stdout
    except (OSError, subprocess.TimeoutExpired):
        return Finding("FAIL", "probe", f"the hook's program {command[0]} does not run", remedy)
    with suppress(ValueError, LookupError, TypeError):
        if str(json.loads(output)["probe"]).endswith(nonce):
            return Finding("ok", "probe", "the hook reaches the daemon")
    return Finding("FAIL", "probe", "the hook does not reach the daemon", f"run `recall stop`, then {remedy}")
