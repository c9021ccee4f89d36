"""Which project a session belongs to, as repositories and transcripts are really laid out."""

import pytest

from recall_shim import checkouts, launcher
from recalld.errors import DaemonError
from tests.support.sandbox import eventually, next_millisecond

GOAL = "Add CSV export to the orders page"


@pytest.fixture(params=["hub/.bare", "hub.git"])
def bare(local, request):
    """The root of a bare repository's project, and two worktrees."""
    origin, repository = local.project("origin"), local.path / request.param
    origin.commit({"a.py": ""})
    origin.git("clone", "-q", "--bare", origin.root, repository)
    hub = local.project("hub" if repository.name == ".bare" else "hub.git", git=False)
    if repository.name == ".bare":
        (hub.root / ".git").write_text("gitdir: ./.bare\n")
    for name in ("one", "two"):
        hub.git("worktree", "add", "-q", local.path / "hub" / name)
    return hub, local.project("hub/one", git=False), local.project("hub/two", git=False)


def work_as_the_first_release(project, prompt):
    """It made each worktree of a bare repository a project."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkouts, "_is_bare", lambda git_dir: False)
        project.work(prompt)
        project.sandbox.stop()
    assert prompt in project.history


def test_the_worktrees_of_a_bare_repository_share_one_memory(local, bare):
    hub, one, two = bare
    one.work(GOAL)
    two.session().turn("Speed up the invoice query")
    assert GOAL in two.handoff()
    assert one.client.import_()["sessions"] == 1
    assert list(local.path.rglob(".recall")) == [hub.directory]
    assert hub.client.check()["sessions"] == 2


def test_a_memory_in_one_worktree_becomes_the_shared_one(local, bare):
    hub, one, two = bare
    work_as_the_first_release(one, GOAL)
    assert GOAL in one.handoff()
    former = local.daemon.projects.handles[one.root].worker._project
    assert GOAL in two.handoff()
    eventually(lambda: one.root not in local.daemon.projects.handles and not former.is_open)
    with pytest.raises(DaemonError, match="has moved"):  # A job that was waiting during the move.
        former.run(lambda project: project.store.create())
    one.work("Speed up the invoice query")
    assert list(local.path.rglob(".recall")) == [hub.directory]
    assert [hub.history.count(text) for text in (GOAL, "invoice query")] == [1, 1]
    assert "adopt" not in one.start_session()["systemMessage"]


def test_memories_in_several_worktrees_stay_where_they_are(bare):
    _, one, two = bare
    work_as_the_first_release(one, GOAL)
    work_as_the_first_release(two, "Speed up the invoice query")
    assert GOAL in one.handoff()
    assert "invoice query" in two.handoff()


def test_a_worktrees_own_config_keeps_its_turns_out(local, bare):
    _, one, two = bare
    two.work("Speed up the invoice query")
    one.configure(capture_history=False)
    one.work(GOAL)
    assert local.files_holding(GOAL) == []


def test_a_transcript_that_moves_raises_no_alarm(local):
    project = local.project()
    session = project.work("Before it moved")
    session.path = session.path.rename(project.transcript_path(project.root / "tree").with_name(session.path.name))
    status = project.save(session.turn(GOAL))
    assert (status["skipped"], project.history.count("Before it moved"), project.history.count(GOAL)) == ({}, 1, 1)
    assert len(list(local.state.glob("following/*"))) == 1


def test_transcripts_behind_a_symlink_are_watched(local):
    (local.path / "dotfiles").mkdir()
    (local.home / ".claude").symlink_to(local.path / "dotfiles")
    project = local.project()
    session = project.work("First")
    for number in range(3):  # The first may be found by the look that starts a watch.
        session.turn(prompt := f"With no hook {number}")
        eventually(lambda: prompt in project.history)


@pytest.mark.parametrize("way", ["config", "marker"])
def test_with_no_daemon_a_worktrees_session_obeys_the_main_checkout(local, monkeypatch, way):
    project = local.project()
    project.commit({"a.py": ""})
    project.git("worktree", "add", "-q", local.path / "tree")
    project.work("Before")
    local.stop()
    switch = project.root / ("recall.config.json" if way == "config" else ".recall/.capture-paused")
    switch.write_text('{"capture_history": false}')
    session = project.session(local.path / "tree").turn("Plan the Quixotic launch")
    with monkeypatch.context() as no_daemon:
        no_daemon.setattr(launcher, "start", lambda *_, **__: False)
        project.hook("Stop", session)
    switch.unlink()
    next_millisecond()
    project.work("After", session=session)
    assert local.files_holding("Quixotic") == [] and "> After" in project.history
