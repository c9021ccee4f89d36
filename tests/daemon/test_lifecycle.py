import fcntl
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from recalld.__main__ import LOG_BYTES
from tests.support import daemons
from tests.support.sandbox import context_of, eventually

GOAL = "Add CSV export to the orders page"
EVENTS = ["UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_fifty_racing_shims_make_one_daemon(sandbox):
    project = sandbox.project()
    sessions = [project.session().turn(f"Race {number}.") for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda session: project.hook("Stop", session), sessions))
    assert project.client.save()["sessions"] == 50
    eventually(lambda: sandbox.daemons() == [sandbox.status()["pid"]])
    assert (sandbox.state / "log").read_text().count("serves") == 1


def test_sigterm_is_a_clean_stop(sandbox):
    daemon = daemons.launch(sandbox, "")
    project = sandbox.project()
    session = project.work("First")
    project.hook("Stop", session.turn(GOAL))
    daemon.terminate()
    assert daemon.wait(20) == 0
    assert GOAL in project.context
    assert not (sandbox.state / "daemon.sock").exists()


@pytest.mark.parametrize("state", ["frozen", "crashed", "uninstalled"])
def test_without_a_daemon_hooks_succeed_and_the_last_handoff_comes(sandbox, state):
    project = sandbox.project()
    session = project.work(GOAL)
    sandbox.await_shims_copy(GOAL)
    pid = sandbox.status()["pid"]
    os.kill(pid, signal.SIGSTOP if state == "frozen" else signal.SIGKILL)
    python = "" if state == "uninstalled" else sys.executable
    if not python:
        (sandbox.state / "launcher.json").unlink()
    output = project.hook("SessionStart", project.session(), source="startup", python=python)
    assert GOAL in context_of(output)
    session.turn("Typed while it was away")
    for event in EVENTS:
        assert (
            project.hook(event, session, python=python, prompt="Spool me not", last_assistant_message="Spool me not")
            == {}
        )
    assert sandbox.files_holding("Spool me not") == []
    if state == "frozen":
        os.kill(pid, signal.SIGCONT)
    project.client.save()
    assert project.history.count("Typed while it was away") == 1


def test_no_network_socket_is_ever_made(sandbox):
    record = sandbox.path / "sockets"
    daemons.launch(sandbox, daemons.AUDIT, record)
    project = sandbox.project()
    project.work(GOAL)
    project.handoff()
    client = project.client
    for result in (
        client.import_(),
        client.search("csv"),
        client.report(),
        client.share("A"),
        client.forget("csv", yes=True),
    ):
        assert result
    assert set(record.read_text().split()) == {str(int(socket.AF_UNIX))}


def test_the_log_is_capped(sandbox):
    flood = """
import logging, threading, time
def flood():
    while not logging.getLogger().handlers: time.sleep(0.01)
    for _ in range(60): logging.warning("x" * 100_000)
    logging.warning("flooded")
threading.Thread(target=flood).start()
"""
    daemons.launch(sandbox, flood)
    eventually(lambda: sandbox.files_holding("flooded"))
    assert sum(path.stat().st_size for path in sandbox.state.glob("log*")) <= 2 * LOG_BYTES


def test_a_stuck_project_delays_no_other(sandbox):
    stuck, other = sandbox.project("stuck"), sandbox.project("other")
    session = stuck.work("Before it hung")
    sandbox.await_shims_copy("Before it hung")
    lock = os.open(stuck.root, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stuck.hook("Stop", session.turn("While it hung"))
        other.work(GOAL)
        assert GOAL in other.handoff()
        assert "Before it hung" in context_of(stuck.hook("SessionStart", stuck.session(), source="startup"))
        assert [shown["pending"] > 0 for shown in sandbox.status()["projects"]] == [False, True]
    finally:
        os.close(lock)
    eventually(lambda: "While it hung" in stuck.history)


def test_an_idle_daemon_that_has_grown_starts_afresh_in_place(sandbox):
    impatient = "import recalld.server.daemon as d, recalld.project.registry as h, recalld.server.host as f\n"
    impatient += "h._IDLE_SECONDS = d._ROUND_SECONDS = 0.5; f._IDLE_BYTES = f._GROWTH = 0"
    daemon = daemons.launch(sandbox, impatient)
    project = sandbox.project()
    session = project.work("First")
    eventually(lambda: (sandbox.state / "log").read_text().count("serves") == 2)
    session.turn(GOAL)  # With no hook.
    eventually(lambda: GOAL in project.context)
    assert sandbox.status()["pid"] == daemon.pid
    assert sandbox.stop()
    assert daemon.wait(20) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_daemon_leaves_the_folder_that_it_was_started_in(sandbox):
    daemon = daemons.launch(sandbox, f"import os; os.chdir({str(sandbox.project().root)!r})")
    assert os.readlink(f"/proc/{daemon.pid}/cwd") == "/"


def test_more_projects_than_stay_open_take_turns(local):
    sessions = {(project := local.project(f"p{number}", git=False)): project.session() for number in range(18)}
    for goal in ("Start the importer", GOAL):
        for project, session in sessions.items():
            project.work(f"{goal} of {project.root.name}", session=session)
    for project in sessions:
        assert project.history.count("**You**") == 2
        assert f"{GOAL} of {project.root.name}" in project.handoff()
