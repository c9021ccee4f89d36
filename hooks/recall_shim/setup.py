"""`/recall:setup`: builds the daemon's virtual environment from the plugin's own source, and starts the daemon."""

from __future__ import annotations

import fcntl
import glob
import os
import shlex
import subprocess
import sys
import time

from recall_shim import VERSION, env, home, launcher, parse_version

_SECONDS = 570  # The hook's own timeout is 600.
_NAMES = ("python3", *(f"python3.{minor}" for minor in range(19, 10, -1)))
_OFF_PATH = ("/opt/homebrew/bin", "/usr/local/bin", "~/.pyenv/versions/*/bin", "~/.local/share/uv/python/*/bin")
_SUITABLE = "import sys, sqlite3; sys.exit(sys.version_info < (3, 11))"
_IMPORT_OFFER = "To bring in your past sessions, type `/recall:import --all`, or `/recall:import` for this project's."


class _SetupError(Exception):
    pass


def run(plugin_root: str) -> str:
    """Set up or update the daemon, and return what to tell the user. An update keeps its folder."""
    try:
        python, version = launcher.registered(home())
        if (
            python
            and parse_version(version) >= parse_version(VERSION)
            and not _failure_of([python, "-m", "recall_client", "start"], 30)
        ):
            return f"Recall {version} is already set up and running.\n{_IMPORT_OFFER}\n{_terminal_hint(python)}".strip()
        python = _build(plugin_root, env("CLAUDE_PLUGIN_DATA") or f"{home()}/plugin")
    except (_SetupError, OSError) as error:
        return f"Recall's set-up failed. {error}\nRun /recall:setup again once that is put right; no turn is lost."
    return (
        f"Recall {VERSION} is set up and recording, this session included.\n"
        f"{_IMPORT_OFFER}\n"
        f"Claude can search the memory from the next session on.\n{_terminal_hint(python)}"
    ).strip()


def link_interpreter(data: str, python: str) -> None:
    """Link an interpreter for `hooks/run`, which then skips the PATH and any slow version manager on it."""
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
            raise _SetupError("Another session is running it now.") from None
        if _failure_of([python, "-I", "-m", "pip", "--version"], 30):
            _create(target)
        install = [python, "-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"]
        source = os.path.abspath(plugin_root)  # pip would look a bare folder name up on PyPI.
        if failure := _failure_of([*install, source], deadline - time.monotonic()):
            raise _SetupError(f"pip could not install the daemon's packages, which it takes from PyPI:\n{failure}")
        if failure := _failure_of([python, "-m", "recall_client", "start"], 30):
            raise _SetupError(f"The daemon is installed, but did not start:\n{failure}")
        link_interpreter(data, python)
    return python


def _create(target: str) -> None:
    refusal = ""
    for python in _interpreters():
        if _failure_of([python, "-I", "-c", _SUITABLE], 10):
            continue
        if not (failure := _failure_of([python, "-I", "-m", "venv", "--clear", target], 120)):
            return
        refusal = refusal or f"{python} could not make a virtual environment:\n{failure}"
    raise _SetupError(
        refusal or "It needs Python 3.11 or newer, and found none: install one with your package manager."
    )


def _interpreters() -> list[str]:
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    folders += [folder for pattern in _OFF_PATH for folder in sorted(glob.glob(os.path.expanduser(pattern)))]
    paths = [sys.executable, *(f"{folder}/{name}" for folder in folders for name in _NAMES)]
    if sys.platform == "darwin":  # Apple's is too old, and may only open the installer of the Command Line Tools.
        paths = [path for path in paths if path != "/usr/bin/python3"]
    return list(dict.fromkeys(path for path in paths if os.access(path, os.X_OK)))


def _failure_of(command: list[str], seconds: float) -> str:
    """Run a command. Return nothing if it succeeds, else pip's own errors or the end of what it printed."""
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


def _terminal_hint(python: str) -> str:
    """Return the line that puts this installation's `recall` on the PATH, or nothing if it is there."""
    script = f"{os.path.dirname(python)}/recall"
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    if any(os.path.realpath(f"{folder}/recall") == os.path.realpath(script) for folder in folders):
        return ""
    line = f"mkdir -p ~/.local/bin && ln -sf {shlex.quote(script)} ~/.local/bin/recall"
    if os.path.expanduser("~/.local/bin") not in folders:
        profile = "~/.zshrc" if env("SHELL").endswith("zsh") else "~/.bashrc"
        line += f""" && echo 'export PATH="$HOME/.local/bin:$PATH"' >> {profile}"""
    return f"To have `recall` in new terminals too, run this once in one:\n  {line}"
