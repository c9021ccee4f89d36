"""The result of one of `recall doctor`'s checks, and the checks that every agent needs."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from recall_client.install.settings_file import SettingsFile
from recall_shim import is_off, parse_version
from recall_shim.shared import PROBE

Verdict = Literal["ok", "warn", "FAIL"]

RUN_INSTALL = "run `recall install`"

_ADDED_LATER = {"SubagentStart"}  # Events that releases up to 0.3.0 did not register. The others work without them.


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    text: str
    remedy: str = ""  # The daemon's own messages carry theirs.


class Requirement(NamedTuple):
    """The oldest version of a program that Recall works with, and what to say of an older one."""

    minimum: str
    verdict: Verdict
    effect: str
    remedy: str

    def check(self, subject: str, version: str) -> Finding:
        if not version:
            return Finding("warn", subject, f"not on the PATH, so not checked; Recall needs {self.minimum} or newer")
        if parse_version(version) >= parse_version(self.minimum):
            return Finding("ok", subject, version)
        return Finding(self.verdict, subject, f"{version} is older than {self.minimum}, so {self.effect}", self.remedy)


def program_version(program: str) -> str:
    """Return the number that `program --version` prints, or nothing if it does not run."""
    try:
        done = subprocess.run([program, "--version"], cwd="/", input=b"", capture_output=True, timeout=15)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = re.search(rb"\d+(?:\.\d+)+", done.stdout)
    return found[0].decode() if found else ""


def examine_hooks(file: SettingsFile, events: Sequence[str]) -> Iterator[Finding]:
    """Check that each event has our hook, and that the hook reaches the daemon."""
    missing = [event for event in events if not file.ours(event)]
    if not _ADDED_LATER.issuperset(missing):
        yield Finding("FAIL", "hooks", f"{file.path} lacks those for {', '.join(missing)}", RUN_INSTALL)
    elif "args" in (hook := file.ours(events[0])[0]):
        yield Finding("warn", "hooks", f"those in {file.path} are of release 0.1.0", RUN_INSTALL)
    else:
        if missing:
            older = f"those in {file.path} are of an older release: they work, but subagents get no instructions"
            yield Finding("warn", "hooks", older, RUN_INSTALL)
        else:
            yield Finding("ok", "hooks", f"registered in {file.path}")
        yield probe(["/bin/sh", "-c", hook["command"]], RUN_INSTALL)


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
