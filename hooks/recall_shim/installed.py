"""The entry of the hooks that `recall install` registers: `python -IS -c BOOT COPY SOURCE PYTHON [AGENT]`.

COPY is `<home>/hooks`, which holds a copy of this package and outlives a removed installation. SOURCE is the folder of
the installation's own package, which serves if the home is deleted. PYTHON is the installation's interpreter.
"""

import posix
import sys

from recall_shim import VERSION, adopt_home, deliver, home, is_off, parse_version, read, run


def main() -> None:
    run(_answer)


def _answer(payload: bytes) -> bytes:
    copy, source, python = sys.argv[1:4]
    agent = sys.argv[4] if len(sys.argv) > 4 else "claude"
    adopt_home(copy.rpartition("/")[0])
    if agent == "claude" and not __file__.startswith(f"{copy}/"):
        from recall_shim import settings

        if not settings.hook_folders():  # A session that began before `recall uninstall` must not revive the daemon.
            return b""
    usable = posix.access(python, posix.X_OK) and posix.access(f"{source}/recall_shim/__init__.py", posix.R_OK)
    output = deliver(payload, spare=python if usable else "", agent=agent)
    if usable and b'"SessionStart"' in payload and not is_off():
        _follow_upgrade(source, python)
    return output


def _follow_upgrade(source: str, python: str) -> None:
    """If the installation was upgraded in place, start its daemon, which then replaces this copy."""
    version = read(f"{source}/recall_shim/__init__.py").partition(b'VERSION = "')[2].partition(b'"')[0].decode()
    if parse_version(version) > parse_version(VERSION):
        from recall_shim import launcher

        launcher.detach(home(), python, "recall_client", "start")
