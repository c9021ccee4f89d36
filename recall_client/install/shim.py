"""The copy of the shim in `<home>/hooks`, and the hook that runs it."""

import os
import sys
from pathlib import Path
from typing import Any

import recall_shim
from recall_shim import launcher

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd")

_TIMEOUT = 5  # Seconds. The shim gives up by itself within one.
_SOURCE = Path(recall_shim.__file__).parent


def hook(home: str) -> dict[str, Any]:
    """An entry for Claude Code's settings. No shell reads it, so no path needs quoting."""
    arguments = ["-IS", "-c", recall_shim.BOOT, str(copy_in(home).parent), str(_SOURCE.parent), sys.executable]
    return {"type": "command", "command": _base_python(), "args": arguments, "timeout": _TIMEOUT}


def copy_in(home: str) -> Path:
    return Path(home, "hooks", "recall_shim")


def refresh_shim(home: str) -> None:
    """Make an existing copy the same as this installation's shim. Raises OSError if it cannot be written."""
    if copy_in(home).is_dir():
        copy_shim(home)


def copy_shim(home: str) -> bool:
    """Whether anything changed. Each file is replaced whole, as a hook may be running."""
    changed = False
    for source in sorted(_SOURCE.glob("*.py")):
        target, code = str(copy_in(home) / source.name), source.read_bytes()
        if recall_shim.read(target) != code:
            import py_compile

            launcher.write_private(target, code.decode())
            py_compile.compile(target)
            changed = True
    return changed


def _base_python() -> str:
    """The interpreter behind any virtual environment, by the name that best survives its own upgrades."""
    if sys.prefix == sys.base_prefix:
        return sys.executable
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    lines = Path(sys.prefix, "pyvenv.cfg").read_text("utf-8").splitlines()
    folders = [value.strip() for key, _, value in (line.partition("=") for line in lines) if key.strip() == "home"]
    for folder in [*folders, f"{sys.base_prefix}/bin"]:  # Homebrew's resolved path holds the patch version.
        if os.path.exists(f"{folder}/{name}") and not os.path.exists(f"{folder}/../pyvenv.cfg"):
            return f"{folder}/{name}"
    return os.path.realpath(sys.executable)
