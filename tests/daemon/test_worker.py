"""The worker's inbox, and who owns which task."""

import os
import sys
import threading
from contextlib import suppress
from functools import partial

import anyio
import pytest

from recalld.child import in_child
from recalld.clients import jsonl
from recalld.commands.call import Call
from recalld.commands.import_sessions import import_sessions
from recalld.errors import DaemonError, RetryLater
from recalld.history.parse import parse
from recalld.project import backlog
from recalld.project.config import Settings
from recalld.project.project import Project
from recalld.project.worker import Priority, ProjectWorker
from recalld.storage import journal
from recalld.storage.state_dir import ProjectRecord
from tests.support.sandbox import eventually

GOAL = "Add CSV export to the orders page"


@pytest.fixture
def new_worker(tmp_path):
    (root := tmp_path / "shop").mkdir()
    project = Project(tmp_path / "state", ProjectRecord(str(root)), Settings(tmp_path, root), {})
    return partial(ProjectWorker, project, lambda before: None)


@pytest.mark.asyncio
async def test_hooks_go_before_commands_and_those_before_background_jobs(new_worker):
    worker, order = new_worker(), []

    async def twice(priority):
        for _ in range(2):
            await worker.submit(lambda project: order.append(priority), priority)

    async with anyio.create_task_group() as serving:
        async with anyio.create_task_group() as callers:
            for priority in reversed(Priority):
                callers.start_soon(twice, priority)
            await anyio.wait_all_tasks_blocked()
            serving.start_soon(worker.serve)
        serving.cancel_scope.cancel()
    assert order == sorted([*Priority, *Priority])


@pytest.mark.asyncio
async def test_a_job_is_retried_or_withdrawn_and_fails_once_the_worker_has_ended(new_worker):
    worker, calls = new_worker(), []

    def unsettled(project):
        calls.append("try")
        if len(calls) < 3:
            raise RetryLater("not yet")

    with anyio.move_on_after(0):
        await worker.submit(lambda project: calls.append("withdrawn"))
    async with anyio.create_task_group() as serving:
        serving.start_soon(worker.serve)
        await worker.submit(unsettled)
        serving.cancel_scope.cancel()
    with pytest.raises(DaemonError, match="closed"):
        await worker.submit(calls.append)
    assert calls == ["try"] * 3


def project_tasks(local):
    names = [task.name for task in local.portal.call(anyio.get_running_tasks)]
    return [name for name in names if name.startswith("recalld.project.")]


def test_no_task_outlives_its_project(local):
    project = local.project()
    project.work(GOAL)
    assert len(project_tasks(local)) == 2
    project.root.rename(local.path / "moved")
    moved = local.project("moved", git=False)
    moved.work("Go on in the new place")
    eventually(lambda: len(project_tasks(local)) == 2)
    assert [shown["root"] for shown in local.status()["projects"]] == [str(moved.root)]
    assert len(list(local.state.glob("projects/*"))) == 1

    local.project("unused").client.check()
    assert len(project_tasks(local)) == 4
    unused = local.daemon.projects.handles[local.path / "unused"]

    def expired():
        with suppress(DaemonError):  # The watcher may have woken it since the last try.
            local.portal.call(unused.worker.submit_unopened, Project.close)
        local.portal.call(local.daemon.projects.expire)
        return len(project_tasks(local)) == 2

    eventually(expired)
    local.stop()
    assert project_tasks(local) == []


def test_a_late_job_leaves_no_state_for_a_project_that_has_moved(local):
    shop = local.project()
    shop.work(GOAL)
    local.stop()
    old, new = (
        Project(local.state, ProjectRecord(str(root)), Settings(local.state, root), {})
        for root in (shop.root, local.path / "moved")
    )
    old.run(lambda project: project.refresh(None, write=True))
    shop.root.rename(new.root)
    state = new.run(lambda project: project.state.folder.path)
    old.close()
    assert list(local.state.glob("projects/*")) == [state]


def test_the_event_loop_touches_no_file(local, monkeypatch):
    project = local.project()
    project.work("Load every module that is imported late")
    loop, touched = local.portal.call(threading.get_ident), []

    def note(*what):
        if touched is not None and what[0] != "os.kill" and threading.get_ident() == loop:
            touched.append(what)

    def noting(name, real):
        return lambda *arguments, **options: note(name, arguments) or real(*arguments, **options)

    for name in ("stat", "lstat", "readlink"):  # These raise no audit event.
        monkeypatch.setattr(os, name, noting(name, getattr(os, name)))
    sys.addaudithook(lambda event, given: event.split(".")[0] in ("open", "os", "subprocess") and note(event, given))
    try:
        session = project.session()
        project.start_session(session=session)
        project.hook("UserPromptSubmit", session, prompt=GOAL)
        project.hook("SessionEnd", project.work(GOAL, session=session))
        eventually(lambda: list(local.state.glob("ended/*")))
        client = project.client
        for command in (client.status, client.import_, client.show, client.log, client.report, client.pause):
            command()
        for command in (client.unpause, client.sessions, client.standup, client.import_all, client.fresh, client.adopt):
            command()
        client.why("."), client.resume(), client.note("Keep the header"), client.goal("Ship it")
        client.export(local.path / "export"), client.import_([local.path / "export"]), client.share("Ada")
        client.search("csv", all=True)
        client.forget("orders", yes=True)
        local.portal.call(local.daemon.projects.expire)
        assert touched == []
    finally:
        touched = None  # An audit hook cannot be removed.


def test_a_cancelled_import_goes_on_later_and_a_long_ledger_is_folded(local, monkeypatch):
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 1000)
    monkeypatch.setattr(journal, "_REWRITE_AFTER", 20)
    project = local.project()
    session = project.session(start="2026-01-01")
    for number in range(60):
        session.user(f"Ask {number}").bash(f"step {number}").reply("Done")

    async def import_half():
        with anyio.CancelScope() as scope:

            def progress(done, total):
                if done > total / 2:
                    anyio.from_thread.run_sync(scope.cancel)

            handle, checkout = await local.daemon.projects.find(str(project.root))
            await import_sessions(Call(handle, checkout, progress), [session.path], {})

    local.start()
    local.portal.call(import_half)
    assert 0 < len(parse(project.history)) < 180
    local.stop()
    project.client.import_([session.path])
    local.stop()
    assert project.client.import_([session.fork(project.transcript_path()).path])["events"] == 0
    assert parse(project.history) == session.events()
    assert (project.directory / "ledger").read_text().count('"append"') == 0


def test_only_the_projects_that_were_used_last_stay_open(local, monkeypatch):
    monkeypatch.setattr("recalld.project.registry._OPEN", 2)
    projects = [local.project(f"p{number}", git=False) for number in range(4)]
    handles = []
    for project in projects:
        project.hook("SessionEnd", project.work(GOAL))
        handles.append(local.daemon.projects.handles[project.root])
    eventually(lambda: not any(handle.followed or handle._news for handle in handles))
    for project in reversed(projects):
        project.client.show()
    eventually(lambda: [handle.snapshot.is_open for handle in handles] == [True, True, False, False])


@pytest.mark.process
def test_a_large_session_goes_through_a_child_process(local, monkeypatch):
    children = []
    monkeypatch.setattr(backlog, "WORTH_A_CHILD", 1)
    monkeypatch.setattr("recalld.project.handle.in_child", lambda f, *a: children.append(f.__name__) or in_child(f, *a))
    project = local.project()
    session = project.work(GOAL, session=project.session().raw(b"{broken\n"))
    assert project.client.check()["skipped"]["malformed"] == 1
    assert GOAL in project.client.search("csv")[0]["text"]
    project.work("Speed up the invoice query", session=session)
    assert parse(project.history) == session.events()
    assert children == ["read_ahead"]
