"""`/recall:setup`: builds the daemon's virtual environment from the plugin's own source, and starts the daemon."""

from __future__ import annotations

import fcntl
import glob
import os
import subprocess
import sys
import time

from recall_shim import VERSION, env, home, launcher, release

_SECONDS = 570  # The hook's own timeout is 600.
_NAMES = ("python3", *(f"python3.{minor}" for minor in range(19, 10, -1)))
_OFF_PATH = ("/opt/homebrew/bin", "/usr/local/bin", "~/.pyenv/versions/*/bin", "~/.local/share/uv/python/*/bin")
_SUITABLE = "import sys, sqlite3; sys.exit(sys.version_info < (3, 11))"


class _Failure(Exception):
    pass


def run(plugin_root: str) -> str:
    """What to tell the user. An update keeps its folder, as a service or a link may name it."""
    try:
        python, version = launcher.registered(home())
        if python and release(version) >= release(VERSION) and not _fault([python, "-m", "recall_client", "start"], 30):
            return f"Recall {version} is already set up and running.\nIn a terminal, it is {_script(python)}"
        python = _build(plugin_root, env("CLAUDE_PLUGIN_DATA") or f"{home()}/plugin")
    except (_Failure, OSError) as failure:
        return f"Recall's set-up failed. {failure}\nRun /recall:setup again once that is put right; no turn is lost."
    return (
        f"Recall {VERSION} is set up and recording, this session included.\n"
        "To bring in this project's past sessions, type: !recall import\n"
        f"In a terminal, it is {_script(python)}"
    )


def link_interpreter(data: str, python: str) -> None:
    """From now on, `hooks/run` skips the PATH and any slow version manager on it."""
    os.makedirs(data, exist_ok=True)
    os.symlink(os.path.realpath(python), link := f"{data}/.python.{os.getpid()}")
    os.replace(link, f"{data}/python")


def _build(plugin_root: str, data: str) -> str:
    deadline, target = time.monotonic() + _SECONDS, f"{data}/venv"
    python = f"{target}/bin/python"
    os.makedirs(data, exist_ok=True)
    with open(f"{data}/setup.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _Failure("Another session is running it now.") from None
        if _fault([python, "-I", "-m", "pip", "--version"], 30):
            _create(target)
        install = [python, "-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"]
        source = os.path.abspath(plugin_root)  # pip would look a bare folder name up on PyPI.
        if fault := _fault([*install, source], deadline - time.monotonic()):
            raise _Failure(f"pip could not install the daemon's packages, which it takes from PyPI:\n{fault}")
        if fault := _fault([python, "-m", "recall_client", "start"], 30):
            raise _Failure(f"The daemon is installed, but did not start:\n{fault}")
        link_interpreter(data, python)
    return python


def _create(target: str) -> None:
    refusal = ""
    for python in _interpreters():
        if _fault([python, "-I", "-c", _SUITABLE], 10):
            continue
        if not (fault := _fault([python, "-I", "-m", "venv", "--clear", target], 120)):
            return
        refusal = refusal or f"{python} could not make a virtual environment:\n{fault}"
    raise _Failure(refusal or "It needs Python 3.11 or newer, and found none: install one with your package manager.")


def _interpreters() -> list[str]:
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    folders += [folder for pattern in _OFF_PATH for folder in sorted(glob.glob(os.path.expanduser(pattern)))]
    paths = [sys.executable, *(f"{folder}/{name}" for folder in folders for name in _NAMES)]
    return list(dict.fromkeys(path for path in paths if os.access(path, os.X_OK)))


def _fault(command: list[str], seconds: float) -> str:
    """Nothing if the command succeeds, else pip's own errors or the end of what it printed."""
    try:
        done = subprocess.run(command, cwd="/", input=b"", capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return f"  no result after {seconds:.0f} seconds"
    except OSError as error:
        return f"  {error}"
    if done.returncode == 0:
        return ""
    lines = [line.strip() for line in (done.stdout + done.stderr).decode("utf-8", "replace").splitlines()]
    lines = [line[:300] for line in lines if line and line.isprintable()]
    shown = ([line for line in lines if line.startswith("ERROR:") or "Retrying" in line][-3:] or lines)[-10:]
    return "\n".join(f"  {line}" for line in shown or [f"exit status {done.returncode}"])


def _script(python: str) -> str:
    return f"{os.path.dirname(python)}/recall"
