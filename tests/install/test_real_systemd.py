"""The service under a real `systemd --user`, which runs in namespaces and a control group of the test's own."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.support.installations import fire, succeeded
from tests.support.sandbox import eventually

# The manager finds a /run and a control group that are its own, and has no capabilities even if it runs as root.
MANAGER = """
mount -t tmpfs none /run && mount -t cgroup2 none /sys/fs/cgroup && mkdir -p /run/systemd/system "$XDG_RUNTIME_DIR" &&
setpriv --bounding-set=-all --inh-caps=-all "$0" --user --unit=sockets.target
exit
"""


@pytest.fixture
def systemd(sandbox):
    """The sandbox, with all its commands run beside the manager. Process ids in it mean nothing outside."""
    program = shutil.which("systemd", path="/usr/lib/systemd:/lib/systemd")
    if not (program and all(map(shutil.which, ("unshare", "nsenter", "setpriv", "findmnt")))):
        pytest.skip("systemd or util-linux is not installed")
    (sandbox.path / "stand-ins/systemctl").unlink()
    sandbox.env["XDG_RUNTIME_DIR"] = f"/run/user/{os.getuid()}"
    with ExitStack() as stack:
        group = _new_control_group()
        stack.callback(eventually, lambda: _remove_control_group(group))
        enter = f'echo $$ > {group}/cgroup.procs && exec unshare -m -p -C -f --mount-proc --kill-child sh -c "$@"'
        errors = stack.enter_context((sandbox.path / "manager.log").open("w+"))
        manager = subprocess.Popen(["sh", "-c", enter, "sh", MANAGER, program], env=sandbox.env, stderr=errors)
        stack.callback(manager.wait)
        stack.callback(manager.kill)
        run, namespaces = sandbox.run, f"/proc/{manager.pid}/ns"

        def run_inside(*command, cwd=None, **options):
            inside = f"--mount={namespaces}/mnt", f"--pid={namespaces}/pid_for_children", f"--wd={cwd or sandbox.path}"
            return run("nsenter", *inside, *command, **options)

        def is_up():
            return Path(f"/proc/{manager.pid}/root/run/user/{os.getuid()}/systemd/private").exists()

        eventually(lambda: manager.poll() is not None or (_has_own_mounts(manager.pid) and is_up()))
        if manager.poll() is not None:
            pytest.skip(f"systemd --user cannot start here: {Path(errors.name).read_text().strip()}")
        sandbox.run = run_inside
        yield sandbox


def _new_control_group():
    mounts = subprocess.run(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], capture_output=True, text=True).stdout
    try:
        own = Path("/proc/self/cgroup").read_text().partition("0::")[2].strip()
        return Path(tempfile.mkdtemp(prefix="recall-test-", dir=mounts.split()[0] + own))
    except (OSError, IndexError) as error:
        pytest.skip(f"cannot make a control group for systemd: {error!r}")


def _remove_control_group(group):
    """Succeeds once all its processes have ended."""
    for folder, _, _ in os.walk(group, topdown=False):
        with suppress(OSError):
            os.rmdir(folder)
    return not group.exists()


def _has_own_mounts(pid):
    with suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/mnt") != os.readlink("/proc/self/ns/mnt")
    return False


def service_pid(systemd):
    return int(succeeded(systemd.run("systemctl", "--user", "show", "--value", "-p", "MainPID", "recalld.service")))


def is_served_by_systemd(systemd):
    done = systemd.recall("status", "--json")
    return done.returncode == 0 and json.loads(done.stdout)["pid"] == service_pid(systemd)


def record(project, prompt):
    fire(project, "Stop", project.session().turn(prompt))
    eventually(lambda: prompt in project.history)


def test_the_service_records_in_its_sandbox_through_stops_crashes_and_a_deleted_state(systemd):
    project = systemd.project()
    assert "started under systemd" in succeeded(systemd.recall("install"))
    record(project, "Move the invoices to the archive table")
    status = succeeded(systemd.run("cat", f"/proc/{service_pid(systemd)}/status"))
    assert "NoNewPrivs:\t1" in status and "Seccomp:\t2" in status

    for _ in range(8):
        succeeded(systemd.recall("stop"))
        succeeded(systemd.recall("start"))
    assert is_served_by_systemd(systemd)

    succeeded(systemd.run("systemctl", "--user", "kill", "--signal=KILL", "recalld.service"))
    record(project, "Index the archive by customer")
    assert is_served_by_systemd(systemd)

    succeeded(systemd.recall("stop"))
    shutil.rmtree(systemd.state)
    record(project, "Drop the old invoice table")
    assert is_served_by_systemd(systemd)
    assert "active under systemd" in succeeded(systemd.recall("doctor", cwd=project.root))

    succeeded(systemd.recall("uninstall"))
    assert service_pid(systemd) == 0 and not systemd.daemons() and not systemd.state.exists()
