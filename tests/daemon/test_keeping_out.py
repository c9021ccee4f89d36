"""Pauses, exclusions and `forget` hold when projects, folders and configs change around them."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from recall_client import Client, RecallError
from tests.support.sandbox import eventually

CANARY = "Quixotic Walrus"


def worktree(local, project):
    project.commit({"a": ""})
    project.git("worktree", "add", "-q", "-b", "feature", local.path / "tree")
    return project.session(local.path / "tree", branch="feature")


def test_git_init_above_a_project_does_not_take_its_sessions_again(local):
    inner = local.project("app/web", git=False)
    session = inner.work("Before")
    inner.client.pause()
    inner.work(CANARY, session=session)
    inner.client.unpause()
    outer = local.project("app")
    outer.work("After", session=session)
    outer.client.import_()
    assert local.files_holding(CANARY) == []
    assert "> After" in inner.history


def test_exclude_holds_for_a_running_session_and_in_an_import(local):
    project, other = local.project(), local.project("other")
    session = project.work("Before")
    other.session(other.root / "deleted").turn(CANARY)
    local.configure(exclude=[str(project.root), str(other.root / "deleted")])
    session.turn(CANARY)
    eventually(lambda: local.status()["projects"][0]["pending"] == 0)
    project.hook("Stop", session)
    other.client.import_()
    assert local.files_holding(CANARY) == []
    project.client.forget(all=True, yes=True)
    assert local.files_holding("> Before") == []


def test_capture_waits_while_a_config_that_keeps_things_out_is_broken(local):
    project = local.project()
    local.configure()
    (local.state / "recall.config.json").write_text('{"exclude": ["~/clients"],}')
    with pytest.raises(RecallError, match="not valid JSON"):
        project.work("Waiting")
    assert not project.directory.exists()
    local.configure(exclude=["~/clients"])
    assert project.client.save()["sessions"] == 1


def test_capture_history_off_from_the_first_turn(local):
    project = local.project()
    project.configure(capture_history=False)
    session = project.work(CANARY)
    project.configure(capture_history=True)
    project.work("After", session=session)
    assert local.files_holding(CANARY) == []
    assert "> After" in project.history


def test_a_pause_spares_what_was_said_before_it(local):
    project = local.project()
    session = project.session(start="2026-01-01").turn("Said long before")
    project.client.pause()
    project.start_session("resume", session)
    project.work(CANARY, session=session)
    project.client.unpause()
    assert "Said long before" in project.history
    assert local.files_holding(CANARY) == []


def test_a_pause_from_a_subfolder_or_by_a_worktrees_marker(local):
    plain, project = local.project("plain", git=False), local.project()
    session = plain.work("Before")
    (plain.root / "sub").mkdir()
    Client(plain.root / "sub", home=local.state).pause()
    plain.work(CANARY, session=session)
    project.work("Before")
    session = worktree(local, project)
    (local.path / "tree/.recall").mkdir()
    (local.path / "tree/.recall/.capture-paused").touch()
    project.work(CANARY, session=session)
    assert local.files_holding(CANARY) == []


def test_an_older_copy_of_the_folder_revives_no_paused_turn(local):
    project = local.project()
    session, backup = project.work("Before"), local.home / ".claude/backup"
    shutil.copytree(project.directory, backup)
    project.client.pause()
    project.work(CANARY, session=session)
    project.client.unpause()
    local.stop()
    shutil.rmtree(project.directory)
    shutil.copytree(backup, project.directory)
    project.work("After", session=session)
    assert local.files_holding(CANARY) == []


def test_forget_reaches_a_history_that_moved_to_local(local):
    project = local.project()
    session = project.work(f"Plan the launch of {CANARY}")
    project.git("add", "-f", ".recall/.gitignore")
    project.work("More", session=session)
    project.client.forget(CANARY, yes=True)
    project.work(CANARY.replace(" ", " \n"), session=session)
    assert local.files_holding("walrus") == []


def test_forget_all_of_a_deleted_project(local):
    project = local.project()
    project.work(f"Plan the launch of {CANARY}")
    shutil.rmtree(project.root)
    assert local.recall("forget", "--all", "--yes", "--project", project.root).returncode == 0
    assert local.files_holding(CANARY) == []


def test_a_deletion_while_the_daemon_is_away_reaches_every_checkouts_handoff(local):
    project = local.project()
    session = project.work(f"Plan the launch of {CANARY}", session=worktree(local, project))
    project.hook("SessionEnd", session)
    eventually(lambda: list(local.state.glob("ended/*")))
    project.work("The last turn")
    local.stop()
    title, _, last = project.history.split("## Session")
    (project.directory / "history.md").write_text(f"{title}## Session{last}")
    project.client.save()
    eventually(lambda: not local.files_holding(CANARY))


@pytest.mark.parametrize("heard", [False, True])
def test_a_session_whose_folder_is_gone_loses_no_turn(local, heard):
    project = local.project()
    session = worktree(local, project) if heard else project.session(project.root / "renamed")
    if heard:
        project.work("Before", session=session)
        local.stop()
        project.git("worktree", "remove", session.cwd)
    project.work("The last turn", session=session)
    assert "The last turn" in project.history
    assert "`main`" in project.context.partition("## Git")[2]


def test_a_deleted_gitignore_comes_back(local):
    project = local.project()
    session = project.work("Before")
    (project.directory / ".gitignore").unlink()
    project.work("After", session=session)
    assert project.git("status", "--porcelain") == ""


def test_a_turn_that_was_still_unread_when_the_pause_began_is_kept(local):
    project = local.project()
    minute_ago = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()
    session = project.work("Before", session=project.session(start=minute_ago))
    local.stop()
    session.turn("Unread").clock = None
    (project.directory / ".capture-paused").touch()
    project.work(CANARY, session=session)
    assert "> Unread" in project.history
    assert local.files_holding(CANARY) == []
