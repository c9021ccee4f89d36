"""Chooses the installation that runs the daemon, and starts it. Of several installations, the newest wins."""

from __future__ import annotations

import _socket
import errno
import json
import os

from recall_shim import VERSION, agents, default_home, parse_version, socket_path
from recall_shim.shared import write_private

# The daemon outlives the session that starts it, so it gets none of that session's keys and tokens.
_PASSED_ON = ("HOME", "LANG", "LC_ALL", "PATH", "TZ", *agents.VARIABLES)


def registered(directory: str) -> tuple[str, str]:
    """Return the interpreter and version of the registered installation; two empty strings if it is gone."""
    try:
        with open(f"{directory}/launcher.json", encoding="utf-8") as file:
            entry = json.load(file)
        if os.path.exists(entry["python"]) and os.path.exists(entry["package"]):
            return entry["python"], entry["version"]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return "", ""


def register(directory: str, python: str) -> None:
    """Register this installation, whose interpreter is `python`, unless another one is newer."""
    other, version = registered(directory)
    if (other, version) != (python, VERSION) and (other == python or parse_version(version) <= parse_version(VERSION)):
        entry = {"python": python, "version": VERSION, "package": __file__}
        write_private(f"{directory}/launcher.json", json.dumps(entry))


def start(directory: str, python: str = "", spare: str = "") -> bool:
    """Start a detached daemon, which exits at once if one runs. False when no installation is known."""
    if python:
        register(directory, python)
    python = registered(directory)[0] or spare
    if python and not is_listened_to(directory):
        detach(directory, python, "recalld")
    return bool(python)


def is_listened_to(directory: str) -> bool:
    """Whether systemd or a daemon holds the socket, even one that hangs. Then no other daemon should be started."""
    outcome = _connect(directory)
    # If a daemon's queue is full, Linux says EAGAIN. macOS refuses the connection, as it does for a stale socket.
    return outcome in (0, errno.EAGAIN) or (outcome == errno.ECONNREFUSED and is_locked(directory))


def takes_connections(directory: str) -> bool:
    return _connect(directory) == 0


def _connect(directory: str) -> int:
    """Try the socket without waiting, and return the error's number, or 0."""
    probe = _socket.socket(_socket.AF_UNIX)
    try:
        probe.settimeout(0)
        return probe.connect_ex(socket_path(directory))
    finally:
        probe.close()


def is_locked(directory: str) -> bool:
    """Whether a daemon holds its lock, as it does for as long as it runs."""
    import fcntl

    try:
        with open(f"{directory}/daemon.lock", "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def detach(directory: str, python: str, *module: str) -> None:
    import subprocess

    null, variables = subprocess.DEVNULL, environment(directory, python)
    command = [python, "-m", *module]
    subprocess.Popen(command, stdin=null, stdout=null, stderr=null, cwd="/", env=variables, start_new_session=True)


def environment(directory: str, python: str) -> dict[str, str]:
    """Return the daemon's environment variables, with any activated virtual environment left off the PATH."""
    variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    scripts = os.path.dirname(python)
    activated = scripts if os.path.exists(f"{scripts}/../pyvenv.cfg") else ""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder) and folder != activated]
    variables["PATH"] = ":".join(folders) or os.defpath
    if os.environ.get("RECALL_HOME") or directory != default_home():
        variables["RECALL_HOME"] = directory
    return variables
