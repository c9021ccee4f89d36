"""Copies the shim to `<home>/hooks`, and writes the shell script through which an agent's hooks run it."""

import os
import shlex
import sys
from pathlib import Path

import recall_shim
from recall_shim.shared import write_private

_SOURCE = Path(recall_shim.__file__).parent
_SCRIPT = """\
# Written by `recall install`, and removed by `recall uninstall`. Recall's hooks source this file.
recall_copy={copy}
recall_source={source}
recall_python={python}
recall_base={base}
if [ -x "$recall_base" ]; then
    exec "$recall_base" -IS -c {boot} "$recall_copy" "$recall_source" "$recall_python"{agent}
fi
if [ -d "$recall_copy" ] && grep -q '"SessionStart"'; then
    echo '{{"systemMessage": "Recall is not recording, because its Python is gone: install it again."}}'
fi
"""


def script(home: str, agent: str = "claude") -> str:
    """Return the script that an agent's hooks run. On a machine without Recall it does nothing.

    `recall_shim.settings` reads its variables to find the state folder.
    """
    values = {
        "copy": str(copy_in(home).parent),
        "source": str(_SOURCE.parent),
        "python": sys.executable,
        "base": base_python(),
        "boot": recall_shim.BOOT,
    }
    quoted = {name: _quoted(value) for name, value in values.items()}
    return _SCRIPT.format(**quoted, agent="" if agent == "claude" else f" {agent}")


def command(script_path: Path) -> str:
    """Return the shell line that runs the script in the same process, or exits with 0 if there is none.

    It needs no `args`, which some agents drop. It writes the home folder as `~`, so that the settings can be synced.
    """
    inside = script_path.is_relative_to(Path.home())
    word = f"~/{shlex.quote(str(script_path.relative_to(Path.home())))}" if inside else shlex.quote(str(script_path))
    return f'f={word}; [ ! -r "$f" ] || . "$f"'


def _quoted(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


def copy_in(home: str) -> Path:
    """Return where a state folder has its copy of the shim."""
    return Path(home, "hooks", "recall_shim")


def refresh_shim(home: str) -> None:
    """Make an existing copy the same as this installation's shim. Raises OSError if it cannot be written."""
    if copy_in(home).is_dir():
        copy_shim(home)


def copy_shim(home: str) -> None:
    """Copy and compile the shim. A hook may be running, so new modules come first and each file is replaced whole."""
    sources = sorted(_SOURCE.glob("*.py"))
    new = [source for source in sources if not (copy_in(home) / source.name).exists()]
    for source in dict.fromkeys([*new, *sources]):
        target, code = str(copy_in(home) / source.name), source.read_bytes()
        if recall_shim.read(target) != code:
            import py_compile

            write_private(target, code.decode())
            py_compile.compile(target)


def base_python() -> str:
    """Return the interpreter behind any virtual environment, by the name that best survives its own upgrades."""
    if sys.prefix == sys.base_prefix:
        return sys.executable
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    lines = Path(sys.prefix, "pyvenv.cfg").read_text("utf-8").splitlines()
    folders = [value.strip() for key, _, value in (line.partition("=") for line in lines) if key.strip() == "home"]
    for folder in [*folders, f"{sys.base_prefix}/bin"]:  # Homebrew's resolved path holds the patch version.
        if os.path.exists(f"{folder}/{name}") and not os.path.exists(f"{folder}/../pyvenv.cfg"):
            return f"{folder}/{name}"
    return os.path.realpath(sys.executable)
