"""A scratch home in which the real shim, command line and daemon run."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

from recall_client import Client
from recall_shim import socket_path
from recalld import clock
from tests.support.transcripts import Transcript

SHIM = Path(__file__).parents[2] / "hooks"
RUN_SHIM = "import sys; sys.path.append(sys.argv[1]); import recall_shim; recall_shim.main(sys.argv[2])"


def eventually(condition, seconds=20):
    """Wait for something that happens in the background."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return result


def next_millisecond():
    """Return once the clock has moved on, so that what happens next is dated later than all that came before."""
    now = clock.now() + 1  # Some times are rounded up.
    while clock.now() <= now:
        time.sleep(0.0005)


def context_of(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


class Sandbox:
    def __init__(self):
        self.path = Path(tempfile.mkdtemp(prefix="recall-", dir="/tmp")).resolve()
        self.home, self.state = self.path / "home", self.path / "state"
        self.home.mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HOME": str(self.home),
            "RECALL_HOME": str(self.state),
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        eventually(self._no_daemon_left)
        log = self.state / "log"
        text = log.read_text() if log.exists() else ""
        shutil.rmtree(self.path, ignore_errors=True)
        assert " ERROR " not in text, text

    def daemons(self):
        """The pids of the daemons whose home is in this sandbox, serving or not. Empty where there is no /proc."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_daemon = b"recalld" in (process / "cmdline").read_bytes() and int(process.name) != os.getpid()
                if is_daemon and f"HOME={self.path}/".encode() in (process / "environ").read_bytes():
                    found.append(int(process.name))
        return found

    def _no_daemon_left(self):
        """A hook may have started one that had not taken the lock yet, or one with another state folder."""
        pids = self.daemons()
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not pids

    def project(self, name="shop", git=True):
        project = Project(self, self.path / name)
        project.root.mkdir(parents=True, exist_ok=True)
        if git:
            project.git("init", "-q", "-b", "main")
        return project

    def run(self, *command, cwd=None, input="", env=None):
        env = self.env | (env or {})
        return subprocess.run(command, cwd=cwd or self.path, env=env, input=input, capture_output=True, text=True)

    def recall(self, *arguments, **options):
        return self.run(sys.executable, "-m", "recall_client", *map(str, arguments), **options)

    def shim(self, payload, env, python):
        return self.run(sys.executable, "-IS", "-c", RUN_SHIM, str(SHIM), python, input=payload, env=env)

    def start(self):
        """Returns the daemon's pid."""
        done = self.recall("start")
        assert done.returncode == 0, done.stderr
        return self.status()["pid"]

    def stop(self):
        return Client(home=self.state).stop()

    def status(self):
        return Client(home=self.state).status()

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(30)
        connection.connect(socket_path(str(self.state)))
        return connection

    def configure(self, **keys):
        self.state.mkdir(exist_ok=True)
        (self.state / "recall.config.json").write_text(json.dumps(keys))

    def await_shims_copy(self, text):
        """Wait for the copy of a hand-off in `handoffs/`, which the daemon writes just after it has answered."""
        eventually(lambda: any(text in copy.read_text() for copy in self.state.glob("handoffs/[!.]*")))

    def files_holding(self, text):
        """All files but the client's transcripts whose bytes hold `text`, in any case."""
        files = (path for path in self.path.rglob("*") if path.is_file() and self.home / ".claude" not in path.parents)
        return [path for path in files if text.lower().encode() in _bytes(path).lower()]


class _Client(Client):
    def unpause(self):
        """A pause includes its last millisecond, in which a test, unlike a person, could begin the next turn."""
        status = super().unpause()
        next_millisecond()
        return status


class Project:
    def __init__(self, sandbox, root):
        self.sandbox, self.root = sandbox, root
        self.directory = root / ".recall"

    @property
    def client(self):
        """With a daemon running in the sandbox's environment."""
        if not _answers(self.sandbox):
            self.sandbox.start()
        return _Client(self.root, home=self.sandbox.state)

    def git(self, *arguments):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        done = self.sandbox.run("git", *identity, *map(str, arguments), cwd=self.root)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def clean(self):
        """`git clean -fdx`, again if the daemon wrote a file in the midst of it."""
        eventually(lambda: self.sandbox.run("git", "clean", "-fdxq", cwd=self.root).returncode == 0)

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.git("add", "-f", *files)
        self.git("commit", "-qm", "Add files")

    def configure(self, **keys):
        (self.root / "recall.config.json").write_text(json.dumps(keys))

    def transcript_path(self, cwd=None):
        folder = self.sandbox.home / ".claude" / "projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(cwd or self.root))
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{uuid.uuid4()}.jsonl"

    def session(self, cwd=None, **options):
        return Transcript(self.transcript_path(cwd), cwd=cwd or self.root, **options)

    def hook(self, event, session, *, env=None, python=sys.executable, **fields):
        """Run the real shim, and return what it printed."""
        payload = {"hook_event_name": event, "session_id": session.session, "transcript_path": str(session.path)}
        env = {"CLAUDE_PROJECT_DIR": session.cwd, "CLAUDE_CODE_ENTRYPOINT": session.entrypoint} | (env or {})
        done = self.sandbox.shim(json.dumps(payload | {"cwd": session.cwd} | fields), env, python)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or "{}")

    def work(self, prompt, reply="Done.", session=None):
        """One whole turn, saved."""
        session = (session or self.session()).turn(prompt, reply)
        self.save(session)
        return session

    def save(self, *sessions):
        for session in sessions:
            self.hook("Stop", session)
        return self.client.save()

    def start_session(self, source="startup", session=None, **options):
        """What SessionStart prints, from a daemon that is up."""
        self.client.check()
        return self.hook("SessionStart", session or self.session(), source=source, **options)

    def handoff(self):
        return context_of(self.start_session())

    @property
    def history(self):
        return _bytes(self.directory / "history.md").decode()

    @property
    def context(self):
        return _bytes(self.directory / "context.md").decode()


def _bytes(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _answers(sandbox):
    try:
        sandbox.connect().close()
    except OSError:
        return False
    return True
