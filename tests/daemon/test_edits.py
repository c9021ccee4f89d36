"""history.md as people and their editors save it."""

import os
import re
import shutil

import pytest

from recall_client import RecallError
from recalld.clients.adapter import SessionRef
from recalld.errors import RetryLater
from recalld.history.parse import parse
from recalld.storage import folder as folder_module
from recalld.storage import git, lost_turns
from tests.support.intake import BareProject
from tests.support.sandbox import eventually
from tests.support.transcripts import Transcript

SAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "a remark": lambda text: text + "My own remark <!-- to self -->",
    "blank lines": lambda text: text.replace("-->\n>", "-->\n\n>"),
    "conflict marks": lambda text: text.replace("**Claude**", "<<<<<<< HEAD\n=======\n**Claude**") + ">>>>>>> theirs\n",
}


def save_over(path, data):
    path.with_suffix(".tmp").write_bytes(data)
    path.with_suffix(".tmp").replace(path)


@pytest.mark.parametrize("how", SAVES)
def test_an_edit_stays_and_capture_goes_on(local, how):
    project = local.project()
    session = project.work("Add CSV export", "Exported.")
    edited = SAVES[how](project.history.replace("CSV", "TSV"))
    save_over(project.directory / "history.md", edited.encode())
    assert "Add TSV export" in project.handoff()
    project.work("Next", "Ok", session=session)
    assert project.history.startswith(edited)
    assert [event.text for event in parse(project.history)] == ["Add TSV export", "Exported.", "Next", "Ok"]


def test_a_deleted_session_leaves_every_file_and_never_returns(local):
    project = local.project()
    gone = project.session().user("Regrettable words").todos(pending=["Regrettable task"]).reply("Ok")
    project.save(gone)
    project.work("Keep this work")
    assert project.client.search("regrettable")
    local.stop()
    local.start()
    save_over(
        project.directory / "history.md", re.sub(r"(?s)## Session.*?(?=## Session)", "", project.history).encode()
    )
    project.client.check()
    eventually(lambda: not local.files_holding("regrettable"))
    project.save(gone.compact("Regrettable words again").user("Go on").todos(completed=["Regrettable task"]))
    project.save(gone.fork(project.transcript_path()).compact("Regrettable words in a fork"))
    project.client.import_()
    project.clean()
    project.client.restore()
    assert local.files_holding("regrettable") == []
    assert "Keep this work" in project.history


def test_the_watcher_carries_an_edit_to_context_md(local):
    project = local.project()
    project.work("Add CSV export")
    for old, new in (("CSV", "TSV"), ("TSV", "XML")):
        save_over(project.directory / "history.md", project.history.replace(old, new).encode())
        eventually(lambda new=new: f"Add {new} export" in project.context)


def test_utf_16_is_named_and_left_untouched(local):
    project = local.project()
    session, path = project.work("One"), project.directory / "history.md"
    text = project.history
    save_over(path, text.encode("utf-16"))
    with pytest.raises(RecallError, match="save it as UTF-8"):
        project.work("Two", session=session)
    assert path.read_text("utf-16") == text
    save_over(path, text.encode())
    project.client.save()
    assert project.history.count("> Two") == 1


def test_a_damaged_ledger_is_named_and_its_remedy_works(local):
    project = local.project()
    session, ledger = project.work("One"), project.directory / "ledger"
    save_over(ledger, b"garbage\n" + ledger.read_bytes())
    with pytest.raises(RecallError, match="ledger is damaged; delete it"):
        project.work("Two", session=session)
    ledger.unlink()
    project.client.save()
    assert (project.history.count("> One"), project.history.count("> Two")) == (1, 1)


def test_a_ledger_that_is_replaced_during_a_job_is_read_again(tmp_path):
    project = BareProject(tmp_path / "shop", tmp_path / "state")
    session, ledger = Transcript(tmp_path / "session.jsonl", cwd=project.root), project.root / ".recall/ledger"
    ref = SessionRef(str(session.path), session.session, str(project.root))
    session.turn("One", "Ok")
    project.take(ref)
    old = ledger.read_bytes()
    session.turn("Two", "Ok")
    project.take(ref)
    save_over(ledger, old)
    session.turn("Three", "Ok")
    with pytest.raises(RetryLater):
        project.take(ref)
    project.take(ref, restart=True)
    assert project.texts()[::2] == ["One", "Two", "Three"]


@pytest.mark.parametrize(("owner", "step"), [(git.Repository, "commits"), (lost_turns, "keep_or_record_deleted")])
def test_no_file_is_made_in_a_folder_that_is_deleted_during_a_job(local, monkeypatch, owner, step):
    project, real, emptied = local.project(), getattr(owner, step), []
    project.work("Add CSV export to the orders page")
    local.stop()

    def emptying(*arguments):
        result = real(*arguments)
        if not emptied:
            emptied.append(shutil.rmtree(project.directory))
            project.directory.mkdir()  # As `rm -r` has it before its last step.
        return result

    (project.directory / "history.md").write_text(project.history.replace("CSV", "PDF"))
    monkeypatch.setattr(owner, step, emptying)
    project.client.save()
    assert emptied and list(project.directory.iterdir()) == []
    project.client.restore()
    assert "export to the orders page" in project.history


@pytest.mark.parametrize("step", ["write", "replace"])
def test_the_first_context_is_not_left_in_a_folder_that_is_deleted_while_it_is_written(local, monkeypatch, step):
    project, real, emptied = local.project(), getattr(os, step), []
    local.configure(auto_save_context="off")
    project.hook("Stop", project.session().turn("Add CSV export to the orders page"))
    project.client.show()

    def emptying(first, second, **options):
        is_context = second == "context.md" if step == "replace" else b"Lines that you add" in bytes(second)
        if is_context and not emptied:
            emptied.extend(path.unlink() for path in list(project.directory.iterdir()))
        return real(first, second, **options)

    monkeypatch.setattr(os, step, emptying)
    project.client.save()
    assert emptied and list(project.directory.iterdir()) == []


@pytest.mark.parametrize("running", [False, True])
def test_damaged_caches_are_rebuilt(sandbox, running):
    project = sandbox.project()
    project.work("Drop Redis for the queue")
    before = project.client.search("redis"), project.client.show()
    sandbox.stop()
    if running:
        project.client.search("redis")
    for path in sandbox.state.glob("projects/*/caches/**/*"):
        if path.is_file() and not (running and path.name.endswith("-shm")):
            path.write_bytes(b"garbage" * 999)
    assert (project.client.search("redis"), project.client.show()) == before


def test_a_job_is_tried_again_if_its_folder_is_deleted_under_it(local):
    project, tries = local.project(), []
    project.work("Add CSV export to the orders page")

    def job(opened):
        tries.append(opened.state.restorable)
        if len(tries) == 1:
            shutil.rmtree(project.directory)
            opened.store.dirs.own.append("ledger", b"", sync=False)

    local.portal.call(local.daemon.projects.get(project.root).submit, job)
    assert tries == [False, True]


def test_a_new_handoff_adds_no_name_to_a_folder_that_rm_is_emptying(local, monkeypatch):
    project, swap, left = local.project(), folder_module._swap, []
    session = project.work("Add CSV export to the orders page")

    def emptying_first(*arguments):
        if left:
            return swap(*arguments)
        for name in (".gitignore", "context.md", "history.md", "ledger"):
            (project.directory / name).unlink()
        try:
            return swap(*arguments)
        finally:
            left.append(os.listdir(project.directory))

    monkeypatch.setattr(folder_module, "_swap", emptying_first)
    project.work("Now add PDF export too", session=session)
    assert left == [[]]
