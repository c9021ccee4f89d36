"""Recall as `recall install` sets it up, in a scratch home, and ways to time it."""

import ctypes
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.invented import Inventor
from recall_client import Client
from recall_client.install.shim import base_python
from recall_shim import socket_path

Action = Callable[[], object]

MB = 1_000_000


def seconds(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(*actions: Action, runs: int) -> list[float]:
    """The actions take turns, so that the machine's moods hit them alike."""
    return [
        median(times) for times in zip(*([seconds(action) for action in actions] for _ in range(runs)), strict=True)
    ]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def shown(time: float) -> str:
    return f"{time:.1f} s" if time >= 1 else f"{time * 1000:.{1 if time < 0.02 else 0}f} ms"


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


class Rig:
    """`environment` is the virtual environment of the Recall to run."""

    def __init__(self, path: Path, environment: Path) -> None:
        self.path, self.state, self._program = path, path / "state", environment.absolute() / "bin/recall"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(path / "home"), "RECALL_HOME": str(self.state)}
        (path / "home/.claude").mkdir(parents=True)
        self.recall("install", "--no-service")
        settings = json.loads((path / "home/.claude/settings.json").read_text())
        hooks = {event: groups[0]["hooks"][0] for event, groups in settings["hooks"].items()}
        self._hooks = {
            event: [hook["command"], *hook["args"]] if "args" in hook else ["/bin/sh", "-c", hook["command"]]
            for event, hook in hooks.items()
        }
        self.python = base_python()
        self.recall("start")

    def run(self, command: Sequence[str | Path], text: str = "", cwd: Path | None = None) -> str:
        env = self.env | {"CLAUDE_PROJECT_DIR": str(cwd or "")}
        return subprocess.run(command, input=text, cwd=cwd, env=env, capture_output=True, text=True, check=True).stdout

    def recall(self, *arguments: str, cwd: Path | None = None) -> str:
        return self.run([self._program, *arguments], cwd=cwd)

    def bare(self) -> None:
        self.run([self.python, "-IS", "-c", "pass"], "{}")

    def project(self, name: str) -> Path:
        (root := self.path / name).mkdir()
        self.run(["git", "init", "-q", "-b", "main"], cwd=root)
        self.commit(root)
        return root

    def commit(self, root: Path) -> None:
        identity = "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"
        self.run(["git", *identity, "commit", "-q", "--allow-empty", "-m", "Work"], cwd=root)

    def client(self, root: Path) -> Client:
        """Return this checkout's client. It would replace an earlier release's daemon, so use `raw` with one."""
        return Client(root, home=self.state)

    def invented(self, name: str, inventor: Inventor, sessions: int, size: int) -> Path:
        """Make a project with an invented history that counts as the user's own, and build its hand-off."""
        inventor.history(root := self.project(name), sessions, size)
        self.raw(op="adopt", project=str(root))
        return root

    def drop_caches(self) -> None:
        self.recall("stop")
        for folder in [*self.state.glob("projects/*/caches"), *self.state.glob("handoffs")]:
            shutil.rmtree(folder)
        self.recall("start")

    def payload(self, event: str, root: Path, transcript: Path, **fields: str) -> dict[str, str]:
        given = {"hook_event_name": event, "session_id": transcript.stem, "transcript_path": str(transcript)}
        return given | {"cwd": str(root), "source": "startup"} | fields

    def hook(self, event: str, root: Path, transcript: Path, **fields: str) -> str:
        return self.run(self._hooks[event], json.dumps(self.payload(event, root, transcript, **fields)), root)

    def turn(self, inventor: Inventor, root: Path, transcript: Path) -> float:
        """Append an invented turn, and return the seconds from its Stop event to `history.md` and `context.md`."""
        with transcript.open("ab") as file:
            file.write(inventor.records(transcript.stem, root))
        stop = self.payload("Stop", root, transcript)
        return seconds(lambda: (self.raw(op="hook", payload=stop), self.raw(op="save", project=str(root))))

    def raw(self, **request: object) -> Any:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.connect(socket_path(str(self.state)))
            connection.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(replies.readline())["result"]

    def restart(self) -> None:
        self.recall("stop")
        self.recall("start")

    def process(self, name: str) -> Path:
        return Path(f"/proc/{self._pid()}/{name}")

    def _pid(self) -> int:
        """Ask the kernel which process listens, which costs the daemon less than a request would."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(socket_path(str(self.state)))
            return connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)

    def cpu_seconds(self) -> float:
        """Return the CPU time of the daemon so far, with that of its children which have ended."""
        pid, clock = self._pid(), ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
        children = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        return time.clock_gettime(clock.value) + sum(map(int, children)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        return int(self.process("status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / MB

    def cpu_share(self, duration: float) -> float:
        before = self.cpu_seconds()
        time.sleep(duration)
        return (self.cpu_seconds() - before) / duration

    def rest(self) -> None:
        """Wait until the daemon has finished its background work."""
        while self.cpu_share(0.6) > 0.01 or any(map(Path.read_text, self.process("task").glob("*/children"))):
            pass


@contextmanager
def installed(environment: Path = Path(sys.prefix)) -> Iterator[Rig]:
    with TemporaryDirectory(prefix="recall-", dir="/tmp") as path:
        rig = Rig(Path(path).resolve(), environment)
        try:
            yield rig
        finally:
            rig.recall("stop")
