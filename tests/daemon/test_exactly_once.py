"""Every turn is in the history once, whole and under its own session, whatever goes wrong."""

import os
import random
import resource
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from recall_client import RecallError
from recalld.history.parse import parse
from tests.support import daemons
from tests.support.sandbox import eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process controls")


def assert_whole(project, *sessions):
    events = parse(project.history)
    for session in sessions:
        assert [event for event in events if event.session == session.session] == session.events()
    assert len(events) == sum(len(session.events()) for session in sessions)


def texts(project):
    return [event.text for event in parse(project.history)]


@pytest.mark.parametrize(("write", "share"), [(1, 0.5), (1, 1), (2, 0.001), (2, 0.5), (2, 1), (3, 0.5), (5, 0.5)])
def test_a_crash_at_each_write(sandbox, write, share):
    project = sandbox.project()
    session = project.work("Before")
    sandbox.stop()
    daemon = daemons.launch(sandbox, daemons.CRASH, write, share)
    project.hook("Stop", session.turn("During", "A long reply. " * 200))
    assert daemon.wait(20) == -signal.SIGKILL
    project.client.save()  # With no further hook.
    assert_whole(project, session)
    project.clean()
    project.client.restore()
    assert_whole(project, session)


def test_sixteen_sessions_through_fifty_kills(sandbox):
    chance = random.Random(2027)
    projects = [sandbox.project(f"p{number}") for number in range(4)]
    sessions = [(project, project.session()) for project in projects for _ in range(4)]

    def turn(pair):
        project, session = pair
        number = len(session.lines)
        session.user(f"Request {number}").bash(f"step {number}").reply(f"Reply {number}. " * 300)
        project.hook("Stop", session, python="")

    sandbox.start()
    kills = 0
    with ThreadPoolExecutor(4) as pool:
        while kills < 50:
            if kills % 2:  # Inside a write, where a kill from outside seldom lands.
                sandbox.stop()
                daemons_pid = start_crashing(sandbox, chance)
            else:
                daemons_pid = sandbox.start()
            turns = [pool.submit(turn, pair) for pair in chance.sample(sessions, 4)]
            time.sleep(chance.uniform(0.02, 0.15))
            with suppress(ProcessLookupError):
                os.kill(daemons_pid, signal.SIGKILL)
            kills += 1
            for done in turns:
                done.result()
    for project in projects:
        project.client.save()
        assert_whole(project, *(session for owner, session in sessions if owner is project))


def start_crashing(sandbox, chance):
    arguments = chance.randint(1, 9), chance.choice([0.3, 1])
    while (process := daemons.launch(sandbox, daemons.CRASH, *arguments)).poll() == 0:  # A shim's daemon came first.
        sandbox.stop()
    return process.pid


@pytest.mark.parametrize("seed", range(3))
def test_any_chunks_give_the_same_bytes(local, seed):
    whole, chunked = local.project("a/shop"), local.project("b/shop")
    source = whole.session(start="2026-01-01")
    for number in range(4):
        source.user(f"Ask ü {number}").record("queue-operation", operation="enqueue", content=f"Aside {number}")
        source.record("queue-operation", operation="remove").todos(pending=[f"T{number}"]).bash("make", "Error", 1)
        source.edit("a.py").reply("Done")
    whole.save(source)
    copy, data, chance = chunked.session(), source.path.read_bytes(), random.Random(seed)
    cuts = sorted(chance.sample(range(len(data)), 12))
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        chunked.save(copy.raw(data[start:end]))
        if chance.random() < 0.15:
            local.stop()
    assert chunked.history == whole.history


def test_a_fork_adds_only_its_new_turns(local):
    project = local.project()
    parent = project.work("Shared", "Yes")
    fork = project.work("Forked", "Ok", session=parent.fork(project.transcript_path()))
    assert [(event.session, event.text) for event in parse(project.history)][1:] == [
        (parent.session, "Yes"),
        (fork.session, "Forked"),
        (fork.session, "Ok"),
    ]


@pytest.mark.parametrize("restart", [False, True])
def test_a_transcript_that_is_truncated_replaced_or_repeats_itself(local, restart):
    project = local.project()
    session = project.work("Two", "2", session=project.work("One", "1"))
    original = session.path.read_bytes()
    versions = [b"".join(session.lines[:2]), b"", b'{"type":"mode"}\n' * 999 + original, original + original]
    for number, data in enumerate(versions):
        if restart:
            local.stop()
        session.path.write_bytes(data)
        project.work(f"After {number}", "Ok", session=session)
    assert_whole(project, session)


def test_a_last_line_without_its_newline_is_taken_once(local):
    project = local.project()
    session = project.session().turn("One", "1")
    session.path.write_bytes(session.path.read_bytes()[:-1])
    project.save(session)
    assert texts(project) == ["One", "1"]
    local.stop()
    project.work("Two", "2", session=session.raw(b"\n"))
    assert texts(project) == ["One", "1", "Two", "2"]


@linux_only
def test_a_full_disk_is_told_and_loses_nothing(sandbox):
    project = sandbox.project()
    session = project.work("Build the importer", "Step. " * 5000)
    pid, before, unlimited = sandbox.status()["pid"], project.history, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (len(before) + 500, unlimited))
    with pytest.raises(RecallError, match="disk space"):
        project.work("During", "More. " * 500, session=session)
    assert "free some disk space" in project.start_session()["systemMessage"]
    assert project.history == before
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    eventually(lambda: "During" in project.history)
    assert project.client.save()["last_error"] is None
    assert_whole(project, session)


@linux_only
def test_a_read_only_folder_is_told_and_loses_nothing(sandbox):
    project = sandbox.project()
    daemons.launch(sandbox, daemons.OBEY_MODES)
    session = project.work("Build the importer")
    sandbox.run("chmod", "-R", "a-w", project.directory)
    project.hook("Stop", session.turn("During"))
    output = project.start_session()
    assert "write access" in output["systemMessage"]
    assert "Build the importer" in str(output["hookSpecificOutput"])
    sandbox.run("chmod", "-R", "u+w", project.directory)
    project.client.save()
    assert_whole(project, session)


@linux_only
def test_an_unreadable_transcript_delays_no_other(sandbox):
    project = sandbox.project()
    daemons.launch(sandbox, daemons.OBEY_MODES)
    denied, pipe = project.session().turn("Denied"), project.session()
    denied.path.chmod(0)
    os.mkfifo(pipe.path)
    for session in (denied, pipe, project.session().turn("Readable")):
        project.hook("Stop", session)
    assert str(denied.path) in project.client.check()["last_error"]
    assert "Readable" in project.history
    denied.path.chmod(0o600)
    pipe.path.unlink()
    assert project.client.save()["sessions"] == 2


@pytest.mark.parametrize("goes_on", [False, True])
def test_git_clean_then_restore(local, goes_on):
    project = local.project()
    session = project.work("Before")
    project.clean()
    assert "recall restore" in project.start_session()["systemMessage"]
    assert project.start_session() == {}
    assert not project.directory.exists()
    if goes_on:
        project.work("Meanwhile", session=session)
    project.client.restore()
    project.work("After", session=session)
    assert project.client.import_()["events"] == 0
    assert_whole(project, session)
    with pytest.raises(RecallError, match="nothing to restore"):
        project.client.restore()


@pytest.mark.parametrize("lost", ["state", "ledger", "both"])
def test_deleted_state_or_ledger(sandbox, lost):
    project = sandbox.project()
    session = project.work("Before", session=project.session(start="2026-01-01"))
    if lost != "state":
        sandbox.stop()
        (project.directory / "ledger").unlink()
    if lost != "ledger":
        eventually(lambda: shutil.rmtree(sandbox.state, ignore_errors=True) or not sandbox.state.exists())
    project.work("After", session=session)
    assert_whole(project, session)
    assert project.client.search("before")


def test_a_moved_project_is_itself_and_a_new_clone_is_not(local):
    project = local.project()
    session = project.work("Before")
    moved = local.project("moved", git=False)
    project.root.rename(moved.root)
    project.hook("Stop", session.turn("While it was away"))
    moved.client.save()
    moved.work("After", session=session)
    assert_whole(moved, session)
    assert not project.root.exists()
    assert [shown["root"] for shown in local.status()["projects"]] == [str(moved.root)]
    moved.root.rename(local.path / "trash")
    assert local.project("moved").handoff() == ""


def test_the_mirror_of_a_vanished_project_expires(sandbox):
    project = sandbox.project()
    project.work("Mirrored words")
    project.clean()
    assert project.client.check()["restorable"]
    assert sandbox.files_holding("Mirrored words")
    sandbox.stop()
    daemons.launch(sandbox, "import time; now = time.time_ns; time.time_ns = lambda: now() + 31 * 86400 * 10**9")
    eventually(lambda: not sandbox.files_holding("Mirrored words"))
