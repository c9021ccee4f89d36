"""Our own copies of the real clients, a scripted model API on a loopback port, and a terminal to drive them in."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.installations import ROOT, download_settings, succeeded
from tests.support.sandbox import eventually


def npm_package(package):
    """Return the `node_modules` of "name@version", downloaded once into `.cache/`. Its install scripts do not run."""
    folder = ROOT / ".cache" / package.lstrip("@").replace("/", "-")
    folder.parent.mkdir(exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            if not (shutil.which("node") and shutil.which("npm")):
                pytest.skip(f"node and npm are needed to download {package}")
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                command = "npm", "install", "--prefix", f"{scratch}/client", "--ignore-scripts", "--no-audit", package
                env = {"PATH": os.environ["PATH"], "HOME": scratch, **download_settings()}
                subprocess.run(command, env=env, check=True)
                os.rename(f"{scratch}/client", folder)
    return folder / "node_modules"


class ScriptedApi(ThreadingHTTPServer):
    """Records each request's body, and sends what `answer` returns: a list as events, None as 404, else JSON."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = []  # A string is a reply; a pair is a tool's name and input.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def answer(self, path, body):
        raise NotImplementedError

    def next_step(self):
        return self.script.pop(0) if self.script else "Done."


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        result = self.server.answer(self.path, body)
        if result is None:
            self.send_error(404)
            return
        stream = isinstance(result, list)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if stream else "application/json")
        self.end_headers()
        self.wfile.write(("".join(map(_server_sent, result)) if stream else json.dumps(result)).encode())


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def text_of(value):
    """Every string in a JSON value, one a line."""
    if isinstance(value, dict | list):
        return "\n".join(filter(None, map(text_of, value.values() if isinstance(value, dict) else value)))
    return value if isinstance(value, str) else ""


class Terminal:
    def __init__(self, project, env):
        self.project, self.env = project, env

    def tmux(self, *arguments):
        command = "tmux", "-u", "-f", os.devnull, "-S", self.project.sandbox.path / "tmux.sock", *arguments
        return succeeded(self.project.sandbox.run(*command, cwd=self.project.root, env=self.env))

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text):
        eventually(lambda: text in self.screen(), 60)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.press("-l", text)
        self.wait_for(text)

    def enter(self, text):
        self.type(text)
        time.sleep(0.5)  # A client takes an Enter that follows at once for part of a paste.
        self.press("Enter")


@contextmanager
def in_terminal(project, command, env, terminal_type=Terminal):
    """Run a command in the project, in a private tmux server that ends with the block."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is needed to drive an interactive client")
    terminal = terminal_type(project, env)
    terminal.tmux("new-session", "-d", "-x", "150", "-y", "80", *command, ";", "set", "remain-on-exit", "on")
    pid = terminal.tmux("display-message", "-p", "#{pane_pid}").strip()
    try:
        yield terminal
    finally:
        print(terminal.screen())
        terminal.tmux("kill-server")
        eventually(lambda: project.sandbox.run("ps", "-o", "stat=", "-p", pid).stdout.strip()[:1] in ("", "Z"))
