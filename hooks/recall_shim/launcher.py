"""Which installation runs the daemon, and starting it. Of several installations, the newest wins."""

from __future__ import annotations

import json
import os

from recall_shim import VERSION

# The daemon outlives the session that starts it, so it gets none of that session's keys and tokens.
_PASSED_ON = ("CLAUDE_CONFIG_DIR", "HOME", "LANG", "LC_ALL", "PATH", "TZ", "XDG_CONFIG_HOME")


def release(version: str) -> tuple[int, ...]:
    """The numbers of a version, for comparing."""
    return tuple(int(part) for part in version.split(".") if part.isdecimal())


def write_private(path: str, text: str) -> None:
    """Replace a file in the state directory, so that a reader sees all of it or none."""
    directory, name = os.path.split(path)
    os.makedirs(directory, 0o700, exist_ok=True)
    temporary = f"{directory}/.{name}.{os.urandom(4).hex()}"
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
    os.replace(temporary, path)


def registered(directory: str) -> tuple[str, str]:
    """The interpreter and version of the registered installation; two empty strings if it is gone."""
    try:
        with open(f"{directory}/launcher.json", encoding="utf-8") as file:
            entry = json.load(file)
        if os.path.exists(entry["python"]) and os.path.exists(entry["package"]):
            return entry["python"], entry["version"]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return "", ""


def register(directory: str, python: str) -> None:
    """Name this installation, whose interpreter is `python`, unless another one is newer."""
    other, version = registered(directory)
    if (other, version) != (python, VERSION) and (other == python or release(version) <= release(VERSION)):
        entry = {"python": python, "version": VERSION, "package": __file__}
        write_private(f"{directory}/launcher.json", json.dumps(entry))


def start(directory: str, python: str = "") -> bool:
    """Start a detached daemon, which exits at once if one runs. False when no installation is known."""
    import subprocess

    if python:
        register(directory, python)
    python = registered(directory)[0]
    if not python:
        return False
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if os.environ.get("RECALL_HOME") or directory != os.path.expanduser("~/.local/state/recall"):
        environment["RECALL_HOME"] = directory
    null = subprocess.DEVNULL
    command = [python, "-m", "recalld"]
    subprocess.Popen(command, stdin=null, stdout=null, stderr=null, cwd="/", env=environment, start_new_session=True)
    return True
