"""The user service, under systemd or launchd. Both fill in a template from this repository's folder of that name."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from recall_client import bundled
from recall_shim import launcher, read, socket_path


class ServiceError(Exception):
    """The service manager refused a command."""


class Service(ABC):
    name: str  # Of the manager, and of the folder of its templates.
    logs: str  # The command that tells why it fails.
    _PING: str  # This and the next two are the manager's commands for `available`, `active` and `pid`.
    _IS_LOADED: str
    _SHOW_PID: str

    def __init__(self, home: str, python: str = sys.executable) -> None:
        self.home, self.python = home, python
        self.environment = launcher.environment(home, python)

    @abstractmethod
    def files(self) -> dict[Path, bytes]:
        """Return each unit's path and content."""

    @abstractmethod
    def installed(self) -> bool:
        """Whether units are in place for this home. Those of another RECALL_HOME are not ours to remove."""

    @abstractmethod
    def start(self) -> None:
        """Start the daemon, and return once its socket takes connections. Raises ServiceError."""

    @abstractmethod
    def _load(self) -> None: ...

    @abstractmethod
    def _unload(self) -> None: ...

    def available(self) -> bool:
        """Whether this user's service manager answers here."""
        return _succeeds(*self._PING.split())

    def active(self) -> bool:
        """Whether the manager has the units loaded. That does not mean that it runs the daemon."""
        return _succeeds(*self._IS_LOADED.split())

    def pid(self) -> int:
        """Return the process id of the daemon that the manager runs, or 0 if it runs none."""
        with suppress(ServiceError):
            if found := re.search(r"(?m)^\s*(?:MainPID=|pid = )(\d+)", _run(*self._SHOW_PID.split())):
                return int(found[1])
        return 0

    def current(self) -> bool:
        """Whether the installed units are up to date, ignoring variables that differ between terminals."""

        def comparable(content: bytes) -> bytes:
            return re.sub(rb'"(?:PATH|LANG|LC_ALL)=[^"\n]*" ?|<key>(?:PATH|LANG|LC_ALL)</key>\s*.*\s*', b"", content)

        return all(comparable(read(str(path))) == comparable(content) for path, content in self.files().items())

    def enable(self) -> None:
        """Write the units, and have the manager load them. Raises ServiceError."""
        for path, content in self.files().items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o644)
        self._load()

    def remove(self) -> None:
        self._unload()
        for path in self.files():
            path.unlink(missing_ok=True)

    def _template(self, name: str) -> bytes:
        return Path(bundled(self.name), name).read_bytes()


class Systemd(Service):
    name = "systemd"
    logs = "systemctl --user status recalld.socket recalld.service"

    _UNITS = ("recalld.socket", "recalld.service")
    _PING = "systemctl --user show-environment"
    _IS_LOADED = "systemctl --user is-active recalld.socket"
    _SHOW_PID = "systemctl --user show --property=MainPID recalld.service"

    def files(self) -> dict[Path, bytes]:
        prefix = ":" if "$" in self.python else ""  # With it, systemd does not take a "$" for a variable.
        values = {
            "PYTHON": self.python,
            "SOCKET": socket_path(self.home),
            "COMMAND": f"{prefix}{_quoted(self.python)} -m recalld",
            "ENVIRONMENT": " ".join(_quoted(f"{name}={value}") for name, value in self.environment.items()),
        }

        def filled(unit: str) -> bytes:
            template = self._template(unit).decode()
            return os.fsencode(re.sub(r"@(\w+)@", lambda key: values[key[1]].replace("%", "%%"), template))

        return {self._folder() / unit: filled(unit) for unit in self._UNITS}

    def installed(self) -> bool:
        listens = f"ListenStream={socket_path(self.home).replace('%', '%%')}\n"
        return os.fsencode(listens) in read(str(self._folder() / "recalld.socket"))

    def start(self) -> None:
        _succeeds("systemctl", "--user", "reset-failed", *self._UNITS)
        _run("systemctl", "--user", "restart", "recalld.socket")  # Its file may have been deleted or replaced.
        _run("systemctl", "--user", "start", "recalld.service")

    def take_over(self) -> bool:
        """If the socket unit is active, make sure that its file leads to systemd. Returns whether it does now."""
        if not (self.installed() and self.active()):
            return False
        if not launcher.takes_connections(self.home):
            with suppress(ServiceError):
                self.start()
        return launcher.takes_connections(self.home)

    def remove(self) -> None:
        super().remove()
        (self._folder() / "sockets.target.wants/recalld.socket").unlink(missing_ok=True)  # If no manager ran.
        _succeeds("systemctl", "--user", "daemon-reload")

    def _load(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _succeeds("systemctl", "--user", "stop", *self._UNITS)
        _run("systemctl", "--user", "enable", "recalld.socket")

    def _unload(self) -> None:
        _succeeds("systemctl", "--user", "stop", *self._UNITS)
        _succeeds("systemctl", "--user", "disable", "recalld.socket")

    def _folder(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")


class Launchd(Service):
    name = "launchd"

    _LABEL = "local.recall.recalld"
    _DOMAIN = f"gui/{os.getuid()}"
    _RETRIES = (0.1, 0.4, 1.5, 4.0)  # Seconds between attempts to load it.
    _START_SECONDS = 15  # launchd leaves ten between two starts of a job.

    _PING = f"launchctl print {_DOMAIN}"
    _IS_LOADED = _SHOW_PID = logs = f"launchctl print {_DOMAIN}/{_LABEL}"

    def files(self) -> dict[Path, bytes]:
        agent = plistlib.loads(self._template(self._path().name))
        agent["ProgramArguments"][0] = self.python
        agent["EnvironmentVariables"] |= self.environment
        return {self._path(): plistlib.dumps(agent)}

    def installed(self) -> bool:
        try:
            variables = plistlib.loads(self._path().read_bytes())["EnvironmentVariables"]
        except FileNotFoundError:
            return False
        except Exception:  # Damaged, so it serves no other home.
            return True
        return bool(variables.get("RECALL_HOME") == self.environment.get("RECALL_HOME"))

    def start(self) -> None:
        _run("launchctl", "kickstart", f"{self._DOMAIN}/{self._LABEL}")
        deadline = time.monotonic() + self._START_SECONDS
        while not launcher.takes_connections(self.home):
            if time.monotonic() > deadline:
                raise ServiceError(f"launchd did not start the daemon; see {self.home}/log")
            time.sleep(0.05)

    def _load(self) -> None:
        """Load the job, retrying: `bootout` returns before the old one is gone, and `bootstrap` fails until it is."""
        bootstrap = "launchctl", "bootstrap", self._DOMAIN, str(self._path())
        self._unload()
        for seconds in self._RETRIES:
            if _succeeds(*bootstrap):
                return
            time.sleep(seconds)
        _run(*bootstrap)

    def _unload(self) -> None:
        _succeeds("launchctl", "bootout", f"{self._DOMAIN}/{self._LABEL}")

    def _path(self) -> Path:
        return Path.home() / f"Library/LaunchAgents/{self._LABEL}.plist"


def for_this_system(home: str) -> Service:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _run(*command: str) -> str:
    """Return a command's output. Raises ServiceError if it fails."""
    # systemctl finds the manager through this variable, which a daemon that a hook starts does not inherit.
    variables = {"XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}", **os.environ}
    try:
        done = subprocess.run(command, env=variables, input="", capture_output=True, errors="replace", timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ServiceError(f"`{shlex.join(command)}` failed: {error}") from None
    if done.returncode:
        raise ServiceError(f"`{shlex.join(command)}` failed: {' '.join(done.stderr.split())}")
    return done.stdout


def _succeeds(*command: str) -> bool:
    try:
        _run(*command)
    except ServiceError:
        return False
    return True
