import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recall_client.install.service import Launchd, ServiceError, Systemd
from recall_shim import VERSION
from tests.support.installations import Installation, fire, is_running, stand_in, succeeded
from tests.support.sandbox import eventually

linux = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")

# From launchd.plist(5).
LAUNCHD_KEYS = {
    "Label": str,
    "ProgramArguments": list,
    "EnvironmentVariables": dict,
    "WorkingDirectory": str,
    "RunAtLoad": bool,
    "KeepAlive": dict,
    "ProcessType": str,
    "MaterializeDatalessFiles": bool,
    "Umask": int,
}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def manager(sandbox, name="systemctl", refuses="nothing"):
    """A service manager that agrees to all else. Returns the file that lists its calls."""
    calls = sandbox.path / "calls"
    answers = f"*{refuses}*) echo refused >&2; exit 1;; *MainPID*) echo MainPID=$(cat {sandbox.state}/daemon.lock);;"
    stand_in(sandbox, name, f'echo "$*" >> {calls}\ncase "$*" in {answers} esac')
    return calls


def units(sandbox):
    return sorted(sandbox.home.glob(".config/systemd/user/*.*"))


def setting(unit, key):
    return next(line.partition("=")[2] for line in unit.read_text().splitlines() if line.startswith(f"{key}="))


@linux
def test_the_service_is_enabled_once_and_removed(local):
    calls = manager(local)
    assert "started under systemd" in succeeded(local.recall("install"))
    assert "already under systemd" in succeeded(local.recall("install", env={"LANG": "C", "LC_ALL": "C.UTF-8"}))
    assert calls.read_text().count("--user enable recalld.socket") == 1
    assert [unit.name for unit in units(local)] == ["recalld.service", "recalld.socket"]
    assert "active under systemd" in succeeded(local.recall("doctor"))

    manager(local, refuses="is-active")
    assert "FAIL  service" in local.recall("doctor").stdout

    succeeded(local.recall("uninstall"))
    assert "--user disable recalld.socket" in calls.read_text()
    assert not units(local) and not is_running(local)


@linux
def test_no_service_removes_this_homes_units_only(local):
    manager(local)
    succeeded(local.recall("install"))
    elsewhere = {"RECALL_HOME": str(local.path / "other"), "CLAUDE_CONFIG_DIR": str(local.path / "claude")}
    succeeded(local.recall("uninstall", env=elsewhere))
    assert units(local)
    assert "removed from systemd" in succeeded(local.recall("install", "--no-service"))
    assert not units(local)


@linux
def test_a_service_that_does_not_start_is_taken_back(local):
    manager(local, refuses="start")
    output = succeeded(local.recall("install"))
    assert "refused" in output and "a hook starts the daemon" in output
    assert not units(local) and is_running(local)


@needs("systemd-analyze")
def test_systemd_accepts_the_units_with_awkward_paths(sandbox, monkeypatch):
    python = sandbox.path / "my 100% $venv/python"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", '/a "b" \\c %h')
    for path, content in Systemd(f"{sandbox.path}/my 50% state", str(python)).files().items():
        (sandbox.path / path.name).write_bytes(content)

    def verify():
        command = "systemd-analyze", "verify", "--user", "--recursive-errors=no", "recalld.socket", "recalld.service"
        return sandbox.run(*command, env={"XDG_RUNTIME_DIR": str(sandbox.path)})

    assert succeeded(done := verify()) + done.stderr == ""
    python.unlink()
    assert str(python) in verify().stderr


@needs("systemd-socket-activate")
def test_the_first_hook_activates_the_daemon_on_the_units_socket(sandbox):
    """The unit names this installation, and a newer one has come since."""
    project = sandbox.project()
    manager(sandbox)
    succeeded(sandbox.recall("install"))
    succeeded(Installation(sandbox, "new").holding("99.0.0").recall("start"))
    sandbox.stop()
    service, socket = units(sandbox)
    address = setting(socket, "ListenStream")
    variables = [f"--setenv={pair}" for pair in shlex.split(setting(service, "Environment"))]
    command = ["systemd-socket-activate", "--listen", address, *variables, *shlex.split(setting(service, "ExecStart"))]
    with subprocess.Popen(command, cwd="/", env=sandbox.env, stderr=subprocess.DEVNULL) as activated:
        try:
            inode = eventually(lambda: os.path.exists(address) and os.stat(address).st_ino)
            fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
            eventually(lambda: "archive table" in project.history)
            assert sandbox.status()["pid"] == activated.pid
            assert sandbox.status()["version"] != VERSION
        finally:
            activated.terminate()
    assert activated.returncode == 0
    assert os.stat(address).st_ino == inode


def test_the_launchd_agent_uses_documented_keys():
    [(path, content)] = Launchd("/Users/a & b/state", "/Users/a & b/<venv>/python").files().items()
    agent = plistlib.loads(content)
    assert {key: type(value) for key, value in agent.items()} == LAUNCHD_KEYS
    assert path == Path.home() / f"Library/LaunchAgents/{agent['Label']}.plist"
    assert agent["ProgramArguments"] == ["/Users/a & b/<venv>/python", "-m", "recalld"]
    assert agent["EnvironmentVariables"]["RECALL_HOME"] == "/Users/a & b/state"
    assert (agent["KeepAlive"], agent["ProcessType"], agent["Umask"]) == (
        {"SuccessfulExit": False},
        "Interactive",
        0o77,
    )


def test_the_launchd_agent_is_bootstrapped_and_booted_out(local):
    calls = manager(local, "launchctl")
    agent = Launchd(str(local.state))
    [path] = agent.files()
    agent.enable()
    assert agent.installed() and agent.current() and not Launchd("/elsewhere").installed()
    agent.remove()
    assert not path.exists()
    domain = f"gui/{os.getuid()}"
    assert calls.read_text().splitlines()[-2:] == [f"bootstrap {domain} {path}", f"bootout {domain}/{path.stem}"]


def test_launchd_is_given_time_to_let_go_of_the_old_job(local, monkeypatch):
    busy = local.path / "busy"
    stand_in(local, "launchctl", f"case $1 in bootout) touch {busy};; bootstrap) ! rm {busy} 2>/dev/null;; esac")
    Launchd(str(local.state)).enable()
    assert not busy.exists()

    stand_in(local, "launchctl", "echo refused >&2; exit 5")
    monkeypatch.setattr(Launchd, "_RETRIES", (0,))
    with pytest.raises(ServiceError, match="refused"):
        Launchd(str(local.state)).enable()
