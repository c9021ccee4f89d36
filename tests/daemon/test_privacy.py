import random
import shutil
import string
import threading

import pytest

from recall_client import RecallError
from recall_shim.shared import PAUSE_MARKER
from recalld.project.backlog import Backlog
from tests.support.sandbox import context_of, next_millisecond

CANARY = "Quixotic-Walrus-77"


def everything_again(local, project):
    """All the ways in which a consumed record could be read a second time."""
    local.stop()
    shutil.rmtree(local.state)
    project.client.import_()
    project.clean()
    project.client.import_()
    project.client.restore()
    project.client.search("anything")


def test_a_secret_reaches_no_file(local):
    secret = "".join(random.Random(5).choices(string.ascii_letters + string.digits, k=36))
    token, project = f"ghp_{secret}", local.project()
    project.git("commit", "-q", "--allow-empty", "-m", f"Use {token}")
    session = project.session().user(f"Deploy with {token}").bash(f"deploy {token}", f"error: bad {token}", 1)
    project.hook("UserPromptSubmit", session.todos(pending=[f"Rotate {token}"]), prompt=token)
    project.save(session.reply(f"I used {token}.").compact(f"Summary with {token}"))
    client = project.client
    client.note(f"Token {token}")
    assert client.search("deploy") and client.report() and client.share("A")
    local.stop()
    assert [path for path in local.files_holding(secret[:12]) if ".git" not in path.parts] == []


@pytest.mark.parametrize("start", [None, "2026-01-01"])
@pytest.mark.parametrize("by", ["command", "marker"])
def test_paused_turns_never_come(local, by, start):
    project = local.project()
    session, marker = (
        project.work("Before", session=project.session(start=start)),
        project.directory / ".capture-paused",
    )
    project.client.pause() if by == "command" else marker.touch()
    assert "paused" in project.start_session()["systemMessage"]
    project.hook("Stop", session.turn(CANARY, CANARY))
    project.client.unpause() if by == "command" else marker.unlink()
    project.client.save()
    project.save(session.turn("After").compact(f"We spoke of {CANARY}"))
    project.save(session.fork(project.transcript_path()).compact(CANARY))
    everything_again(local, project)
    assert local.files_holding(CANARY) == []
    assert (project.history.count("> Before"), project.history.count("> After")) == (1, 1)


@pytest.mark.parametrize("start", [None, "2026-01-01"])
@pytest.mark.parametrize("over", [False, True])
def test_a_pause_that_begins_while_a_job_is_under_way_holds(local, monkeypatch, over, start):
    project = local.project()
    session, marker = project.work("Before", session=project.session(start=start)), project.directory / PAUSE_MARKER
    reading, paused, step = threading.Event(), threading.Event(), Backlog.step

    def slow_step(*arguments):
        reading.set()
        assert paused.wait(20)
        return step(*arguments)

    monkeypatch.setattr(Backlog, "step", slow_step)
    project.hook("Stop", session)
    assert reading.wait(20)
    next_millisecond()
    marker.touch()
    session.turn(CANARY, CANARY)
    if over:
        project.hook("Stop", session)
        marker.unlink()
    paused.set()
    project.client.save()
    assert local.files_holding(CANARY) == []
    assert "> Before" in project.history


def test_a_pause_covers_sessions_that_fired_no_hook_and_outlives_git_clean(local):
    project = local.project()
    project.work("Before")
    project.client.pause()
    project.session().turn(CANARY)
    with pytest.raises(RecallError, match="recall unpause"):
        project.client.import_()
    project.clean()
    project.work(CANARY)
    project.client.unpause()
    project.client.import_()
    assert local.files_holding(CANARY) == []


def test_a_marker_that_no_daemon_saw(sandbox):
    project = sandbox.project()
    session, marker = project.work("Before"), project.directory / ".capture-paused"
    sandbox.stop()
    (sandbox.state / "launcher.json").unlink()
    marker.touch()
    project.hook("Stop", session.turn(CANARY), python="")
    marker.unlink()
    next_millisecond()
    project.work("After", session=session)
    assert sandbox.files_holding(CANARY) == []
    assert "> After" in project.history


def test_private_text_stays_out_across_a_restart(local):
    project = local.project()
    session = project.work(f"Write to <private>{CANARY}</private> today", f"I wrote to {CANARY}.")
    local.stop()
    project.save(session.turn("Again", f"Wrote to {CANARY} again.").compact("They wrote to a walrus"))
    assert local.files_holding("walrus") == []
    assert "Write to [private] today" in project.history


def test_forget_text_previews_then_erases_for_good(local):
    project = local.project()
    session = project.work(f"Name the release {CANARY} please", f"Named it {CANARY.upper()}.")
    project.session().turn(f"A session not yet imported, about {CANARY}")
    client = project.client
    client.note(f"The name is {CANARY}")
    (project.directory / "context.md").write_text(project.context + f"Also {CANARY}\n")
    assert client.search(CANARY) and client.report()
    copies = [client.share("A")["path"], client.report(local.path / "report.html")["path"]]
    local.stop()
    preview = project.client.forget(CANARY)
    assert not preview["done"]
    assert f"Name the release {CANARY} please" in preview["preview"]
    assert CANARY in project.history

    named = " ".join(client.forget(CANARY.lower(), yes=True)["copies"])
    assert list(map(str, local.files_holding("walrus"))) == copies[1:]
    assert all(name in named for name in (*copies, session.session))
    for copy in copies:
        local.run("rm", copy)
    project.save(session.turn("And now?", f"Still {CANARY}.").bash(f"recall forget {CANARY}"))
    everything_again(local, project)
    assert local.files_holding("walrus") == []
    assert "Name the release [forgotten] please" in project.history


def test_forget_session(local):
    project = local.project()
    kept, gone = project.work("Keep this work"), project.work(f"All about {CANARY}")
    project.work("Keep this too", session=kept)
    project.work(f"More {CANARY}", session=gone)
    assert project.client.search(CANARY)
    assert project.client.forget(session=gone.session[:8], yes=True)["sessions"] == [gone.session]
    assert local.files_holding("walrus") == []
    project.save(gone.compact(CANARY))
    everything_again(local, project)
    assert local.files_holding("walrus") == []
    assert project.history.count("Keep this") == 2


@pytest.mark.parametrize("vanished", [False, True])
def test_forget_all(local, vanished):
    project = local.project()
    project.work(f"All about {CANARY}")
    assert project.client.search(CANARY)
    if vanished:
        project.clean()
    project.client.forget(all=True, yes=True)
    project.client.import_()
    assert local.files_holding("walrus") == []
    assert context_of(project.start_session()) == ""
    assert project.directory.exists() != vanished


@pytest.mark.parametrize("what", [{}, {"text": " > "}, {"text": "ab", "all": True}, {"session": "nope"}])
def test_forget_refuses_what_is_unclear(local, what):
    project = local.project()
    project.work("Keep ab")
    before = project.history
    with pytest.raises(RecallError):
        project.client.forget(**what, yes=True)
    assert project.history == before


def under_off(project, session, prompt, source="startup", copied=b""):
    project.hook("SessionStart", session, source=source, env={"RECALL": "off"})
    session.raw(copied).turn(prompt)
    for event in ("Stop", "SessionEnd"):
        project.hook(event, session, env={"RECALL": "off"})
    return session


@pytest.mark.parametrize("copied_before_start", [False, True])
def test_an_off_fork_does_not_bring_back_its_deleted_off_parent(local, copied_before_start):
    project = local.project()
    project.session(start="2026-01-01").turn("Said in the open")
    parent = under_off(project, project.session(start="2026-01-02"), "Letter to Quillq")
    fork, copied = project.session(), b"".join(parent.lines)
    copied = copied.replace(parent.session.encode(), fork.session.encode())
    under_off(project, fork.raw(copied * copied_before_start), "More", "resume", copied * (not copied_before_start))
    parent.path.unlink()
    project.client.import_()
    assert "Said in the open" in project.history
    assert local.files_holding("Quillq") == []


def test_off_turns_stay_out_after_an_uninstall_unless_it_purges(local):
    project = local.project()
    project.work("Said in the open")
    under_off(project, project.session(), "Letter to Quillq")
    assert str(local.state / "off") in local.recall("uninstall").stdout
    assert [path.name for path in local.state.iterdir()] == ["off"]
    project.client.import_()
    assert local.files_holding("Quillq") == []
    assert local.recall("uninstall", "--purge", "--yes").returncode == 0
    assert not local.state.exists()


@pytest.mark.parametrize("heard", [False, True])
@pytest.mark.parametrize("options", [(), ("--all",)])
def test_capture_off_in_the_subfolder_where_a_session_starts(local, heard, options):
    project = local.project()
    (folder := project.root / "clients/acme").mkdir(parents=True)
    (config := folder.parent / "recall.config.json").write_text('{"capture_history": false}')
    project.work("Said in the open")
    session = project.session(folder).turn("Letter to Quillq")
    if heard:
        project.save(session)
        config.unlink()
    project.session().turn("Only imported")
    assert local.recall("import", *options, cwd=project.root).returncode == 0
    assert "Only imported" in project.history
    assert local.files_holding("Quillq") == []
