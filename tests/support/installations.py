"""Copies of Recall outside the checkout, and the hooks that they register."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from recall_client import RecallError
from recall_shim import VERSION

ROOT = Path(__file__).parents[2]

_OTHER_AGENTS = ("codex", "opencode", "gemini")
_FOLDERS = (".claude-plugin", "bin", "hooks", "launchd", "recall_client", "recalld", "systemd")


def download_settings():
    """The variables by which pip and npm reach their registries."""
    starts = ("pip_", "npm_config_", "ssl_cert_", "requests_ca_", "node_extra_ca_", "http_proxy", "https_proxy")
    return {name: value for name, value in os.environ.items() if name.lower().startswith(starts)}


def copy_source(target, version=VERSION):
    for name in _FOLDERS:
        shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    for name in ("LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, target)
    for path in (target / "hooks/recall_shim/__init__.py", target / ".claude-plugin/plugin.json"):
        path.write_text(path.read_text().replace(f'"{VERSION}"', f'"{version}"'))
    return target


def repository(sandbox, version=VERSION):
    """The source as a git repository; another call commits another version."""
    source = sandbox.project("source")
    copy_source(source.root, version)
    source.git("add", ".")
    source.git("commit", "-qm", version)
    return source.root


class Installation:
    """A virtual environment that borrows the dependencies of this one, so making it downloads nothing."""

    def __init__(self, sandbox, name):
        self.sandbox, self.path = sandbox, sandbox.path / name
        venv.create(self.path, symlinks=True)
        self.python = str(self.path / "bin/python")
        self.packages = next(self.path.glob("lib/python*/site-packages"))
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def holding(self, version):
        source = copy_source(self.path / "source", version)
        (self.packages / "recall.pth").write_text(f"{source}\n{source / 'hooks'}\n")
        for compiled in source.rglob("__init__.*.pyc"):  # Only the version's digits may differ from a second ago.
            compiled.unlink()
        return self

    def pip_install(self, requirement):
        options = "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-cache-dir"
        subprocess.run(
            [sys.executable, "-m", "pip", "--python", self.python, "install", *options, requirement], check=True
        )
        return self

    def recall(self, *arguments, **options):
        return self.sandbox.run(self.python, "-m", "recall_client", *arguments, **options)


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def settings_path(sandbox):
    return sandbox.home / ".claude/settings.json"


def write_settings(sandbox, content):
    path = settings_path(sandbox)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=2).encode())
    return path


def installed_hook(sandbox, event="Stop"):
    hook = json.loads(settings_path(sandbox).read_bytes())["hooks"][event][-1]["hooks"][0]
    return (hook["command"], *hook["args"]) if "args" in hook else ("/bin/sh", "-c", hook["command"])


def fire(project, event, session, command=None, env=None, **fields):
    """Run a hook, by default the installed one, with nothing in its environment that leads to Recall."""
    payload = {"hook_event_name": event, "session_id": session.session, "transcript_path": str(session.path), **fields}
    variables = {"RECALL_HOME": "", "PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(project.root)} | (env or {})
    command = command or installed_hook(project.sandbox, event)
    done = project.sandbox.run(*command, input=json.dumps(payload | {"cwd": str(project.root)}), env=variables)
    return json.loads(succeeded(done) or "{}")


def without_outside_programs(sandbox):
    """Put the real service manager and any installed agent out of reach."""
    folders = sandbox.env["PATH"].split(":")
    with_agents = [path for path in folders if any(shutil.which(name, path=path) for name in _OTHER_AGENTS)]
    sandbox.env["PATH"] = ":".join(path for path in folders if path not in with_agents or path in ("/usr/bin", "/bin"))
    if with_agents:
        stand_in(sandbox, "git", f'exec {shutil.which("git")} "$@"')
    for manager in ("systemctl", "launchctl"):
        stand_in(sandbox, manager, "exit 1")
    stand_in(sandbox, "claude", "echo '2.1.358 (Claude Code)'")
    return sandbox


def is_running(sandbox):
    try:
        return bool(sandbox.status())
    except RecallError as error:
        return error.code != "not_running"


def stand_in(sandbox, name, script):
    """Put a shell script in the place of a program, for all that runs in the sandbox."""
    path = sandbox.path / "stand-ins" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    if not sandbox.env["PATH"].startswith(f"{path.parent}:"):
        sandbox.env["PATH"] = f"{path.parent}:{sandbox.env['PATH']}"
    return path
