"""Private words do not get round the filter through git or through the model's tools."""

import errno
import os
import time
from unittest.mock import patch

import pytest

from recall_client.connection import RecallError
from recalld.storage.folder import Folder

OFF = {"RECALL": "off"}


@pytest.fixture
def project(local):
    project = local.project()
    with patch.dict(local.env, GIT_AUTHOR_DATE="2026-01-01T00:00Z", GIT_COMMITTER_DATE="2026-01-01T00:00Z"):
        project.commit({"shop.py": ""})
    project.save(project.session(start="2026-01-02").turn("Add paging to the orders list", "Paging is in."))
    return project


def leave_traces(project):
    project.git("checkout", "-qb", "drop-zorblat")
    project.git("commit", "-q", "--allow-empty", "-m", "Dismiss Zorblat")
    time.sleep(0.02)  # A file's time comes from a coarser clock.
    (project.root / "zorblat.txt").write_text("A letter")


def assert_no_traces(local, project):
    for _ in ("before a restart", "after it"):
        page = project.handoff()
        assert "Committed since" in page and "1 uncommitted file" in page and "zorblat" not in page.lower()
        local.stop()
    project.work("Sort the orders by date", session=project.session(branch="drop-zorblat"))
    assert not [path for path in local.files_holding("zorblat") if ".git" not in path.parts]


@pytest.mark.parametrize("prompt", ["<private>Let him go</private>", "Write to <private>Zorblat</private>, and commit"])
def test_what_a_private_turn_leaves_in_git_is_withheld(local, project, prompt):
    session = project.session().user(prompt).call("Bash", {"command": "./dismiss Zorblat"})
    leave_traces(project)
    session.result().reply("Done.")
    if prompt.startswith("Write"):  # This turn is recorded, and leads. Only a later commit is listed.
        project.save(session)
        local.stop()
        assert "zorblat" not in project.handoff().lower()
        return
    project.save(session)
    project.hook("SessionEnd", session)
    session.path.unlink()
    assert_no_traces(local, project)


def test_what_git_gets_during_a_pause_is_withheld(local, project):
    project.client.pause()
    leave_traces(project)
    time.sleep(0.02)
    project.client.unpause()
    assert_no_traces(local, project)


def test_what_a_session_with_capture_off_leaves_in_git_is_withheld(local, project):
    local.stop()
    session = project.session()
    project.hook("SessionStart", session, env=OFF, source="startup")
    session.user("Let him go").call("Bash", {"command": "./dismiss"})
    leave_traces(project)
    project.hook("Stop", session.result().reply("Done."), env=OFF)
    assert_no_traces(local, project)


def test_a_commit_is_withheld_while_its_private_turn_is_still_at_work(project):
    session = project.session()
    project.hook("UserPromptSubmit", session, prompt="<private>Let him go</private>")
    session.user("<private>Let him go</private>")
    time.sleep(1)
    leave_traces(project)
    assert "zorblat" not in project.client.show()["text"].lower()


def test_what_git_gets_at_other_times_is_shown(project):
    project.save(project.session(start="2026-01-03").turn("<private>Let him go</private>"))
    leave_traces(project)
    page = project.handoff()
    assert "`drop-zorblat`, 1 uncommitted file: zorblat.txt" in page and "Dismiss Zorblat" in page


def test_a_hidden_turn_in_another_project_withholds_nothing(local, project):
    other = local.project("shop2")
    session = other.work("Add a footer").user("<private>Let him go</private>")
    leave_traces(project)
    other.save(session.reply("Done."))
    assert "Dismiss Zorblat" in project.handoff()


def test_why_withholds_a_subject_from_a_pause(project):
    project.client.pause()
    project.commit({"pay.py": "rate = 2\n"})
    assert project.client.why("pay.py", line=1)["commit"]["subject"] == "[private]"


def test_the_models_note_repeats_no_private_name_or_secret(local, project):
    project.work("Remember that <private>Zorblat</private> leaves. The password is Qz81mmvT4p")
    local.stop()
    assert project.client.note("Zorblat leaves: Qz81mmvT4p", by_model=True)["text"] == "[private] leaves: [redacted]"
    assert project.client.note("Ask Zorblat <private>why</private>")["text"] == "Ask Zorblat [private]"


@pytest.mark.parametrize(
    "stop_recording",
    [
        lambda project: project.client.pause(),
        lambda project: project.configure(capture_history=False),
        lambda project: project.work("<private>He is ill</private>"),
    ],
)
def test_only_the_user_pins_a_note_while_nothing_is_recorded(local, project, stop_recording):
    stop_recording(project)
    with pytest.raises(RecallError, match="nothing was stored"):
        project.client.note("Zorblat is away", by_model=True)
    assert not local.files_holding("Zorblat")
    assert project.client.note("The API is frozen")["text"] == "The API is frozen"


def test_a_note_succeeds_though_context_md_cannot_be_written(local, project):
    replace = Folder.replace

    def without_room(folder, name, *arguments, **options):
        if name == "context.md":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), name)
        return replace(folder, name, *arguments, **options)

    with patch.object(Folder, "replace", without_room):
        assert local.recall("note", "The API is frozen", cwd=project.root).returncode == 0
        assert "disk space" in local.recall("status", cwd=project.root).stdout
    assert "The API is frozen" in project.handoff()


def test_the_shims_copy_does_not_name_a_worktree_whose_name_was_forgotten(local):
    project = local.project()
    project.commit({"a.py": ""})
    project.git("worktree", "add", "-b", "fix", local.path / "marrowfield")
    project.work("Send the invoice to Marrowfield")
    project.client.forget("Marrowfield", yes=True)
    local.await_shims_copy("Send the invoice")
    assert not [path for path in local.files_holding("marrowfield") if local.state in path.parents]


def test_what_the_model_runs_in_its_shell_is_not_the_users(local, project, monkeypatch):
    monkeypatch.delenv("CLAUDECODE", raising=False)

    def run(*arguments, env=None):
        return local.recall(*arguments, cwd=project.root, env=env)

    in_agent, session = {"CLAUDECODE": "1"}, project.session().user("Note that <private>Zorblat</private> is away")
    project.hook("UserPromptSubmit", session, prompt="Note that")
    assert run("note", "Zorblat is away", env=in_agent).returncode == 0
    for command in (["todo"], ["goal"], ["note", "--edit", project.client.notes()[0]["id"]]):
        assert "the user's own words" in run(*command, "Ring Zorblat", env=in_agent).stderr
    assert not local.files_holding("Zorblat")
    run("note", "Typed in another terminal")
    session.interrupt()
    run("note", "Typed in the agent after an interruption", env=in_agent)
    assert [note["by_model"] for note in project.client.notes()] == [True, False, False]
