"""A history that shrinks by accident loses nothing; a deletion that is meant is final."""

import re
import shutil
from unittest.mock import patch

import pytest

from recall_client import RecallError
from recalld import clock
from recalld.events import Event
from recalld.history import entries
from recalld.history.parse import parse
from recalld.history.render import render
from recalld.storage.state_dir import KEEP, StateDir
from tests.support.sandbox import eventually

ORIGINAL = (
    "# Recall History — shop\n\n\n## Session 6513270e — 2026-01-01 05:01\n\n"
    "**You:** Use postgres://app:Tr0ub4dorXq9z@db/shop for the report.\n\n**Claude:** I will.\n"
)


def zeroed(data, first, last):
    start, end = data.index(first), data.index(last)
    return data[:start] + bytes(end - start) + data[end:]


ACCIDENTS = {
    "emptied": lambda data: b"",
    "replaced": lambda data: b"Some other document\n",
    "halved": lambda data: data[: len(data) // 2],
    "cut in the last reply": lambda data: data[:-9],
    "cut in a character": lambda data: data[: data.rindex("é".encode()) + 1],
    "old copy": lambda data: data[: data.rindex(b"## Session")],
    "old copy in CRLF": lambda data: data[: data.rindex(b"## Session")].replace(b"\n", b"\r\n"),
    "comments stripped": lambda data: re.sub(rb"<!--.*?-->", b"", data),
    "zeros across two sessions": lambda data: zeroed(data, b"reply 0", b"Ask 1"),
    "zeros at the start": lambda data: zeroed(data, b"# Recall", b"Ask 1"),
}


def save(project, data):
    (project.root / "saving").write_bytes(data)
    (project.root / "saving").replace(project.directory / "history.md")


def by_session(project):
    events = parse((project.directory / "history.md").read_text(errors="replace"))
    return sorted(events, key=lambda event: event.session)


def expire(project, later):
    with patch.object(clock, "now", return_value=clock.now() + later):
        StateDir(project.sandbox.state, project.root).expire(KEEP)


def interleaved(project):
    sessions = [project.session(), project.session()]
    for number in range(4):
        project.work(f"Ask {number}", f"The reply {number},\nin two lines, café.", session=sessions[number % 2])
    return sessions


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_restore_merges_what_an_accident_took(local, accident):
    project = local.project(git=False)
    sessions = interleaved(project)
    save(project, ACCIDENTS[accident](project.history.encode()))
    assert "recall restore" in project.start_session()["systemMessage"]
    assert "recall restore" not in str(project.start_session())
    project.work("Meanwhile", session=sessions[1])
    project.client.restore()
    assert by_session(project) == [e for s in sorted(sessions, key=lambda s: s.session) for e in s.events()]
    assert not project.client.check()["restorable"]
    assert project.client.import_()["events"] == 0


def test_a_second_cut_after_one_that_left_only_a_heading(local):
    project = local.project(git=False)
    project.work("First")
    project.work("Second")
    before = by_session(project)
    for size in (project.history.encode().rindex(b"**You**"), 0):
        save(project, project.history.encode()[:size])
        project.client.save()
    project.client.restore()
    assert by_session(project) == before


def test_a_prompt_goes_back_before_what_was_pasted_into_it():
    events = [Event(kind, 1000, kind, session="s") for kind in ("prompt", "paste")]
    prompt, paste = entries.split(render(events).encode())
    for current, kept in ((prompt, paste), (paste, prompt)):
        assert parse(entries.join(entries.merge([current], [kept])).decode()) == events


def test_restore_keeps_the_edit_that_came_with_the_old_copy_and_can_be_needed_twice(local):
    project = local.project(git=False)
    first = project.work("Add paging to the ordres list")
    project.work("Other work")
    buffer = project.history.replace("ordres", "orders").encode()
    project.work("Migrate the invoices", session=first)
    for _ in range(2):
        save(project, buffer)
        project.client.restore()
        prompts = [event.text for event in parse(project.history) if event.kind == "prompt"]
        assert sorted(prompts) == ["Add paging to the orders list", "Migrate the invoices", "Other work"]


def test_restore_after_git_clean_gives_the_same_bytes_and_the_ledger_does_not_grow(local):
    project = local.project(git=False)
    interleaved(project)
    save(project, project.history.replace("Ask 1\n", "Ask 1\n\nA remark of mine\n").encode())
    project.client.save()
    before, size = project.history, (project.directory / "ledger").stat().st_size
    for _ in range(4):
        local.stop()
        shutil.rmtree(project.directory)
        project.client.restore()
        assert project.history == before
        assert (project.directory / "ledger").stat().st_size <= size


def test_a_deletion_that_leaves_the_end_is_final_even_while_turns_are_kept(local):
    project = local.project(git=False)
    interleaved(project)
    save(project, ACCIDENTS["old copy"](project.history.encode()))
    assert project.client.check()["restorable"]
    save(project, re.sub(r"(?s)## Session.*?(?=## Session)", "", project.history, count=1).encode())
    project.client.restore()
    assert sorted(re.findall(r"Ask (\d)", project.history)) == ["1", "2", "3"]
    eventually(lambda: not local.files_holding("Ask 0"))


@pytest.mark.parametrize(
    "edit", [str.rstrip, lambda text: text.replace("reply 3", "answer"), lambda text: text + "Mine"]
)
def test_an_edit_of_the_last_reply_is_no_loss(local, edit):
    project = local.project(git=False)
    interleaved(project)
    save(project, edit(project.history).encode())
    with pytest.raises(RecallError, match="nothing to restore"):
        project.client.restore()


@pytest.mark.parametrize("what", ["text", "session", "all"])
def test_forget_reaches_what_is_kept(local, what):
    project = local.project(git=False)
    project.work("Keep this")
    buffer, session = project.history.encode(), project.work("Write to Quillfeather")
    save(project, buffer)
    assert project.client.check()["restorable"]
    project.client.forget(**{what: {"text": "quillfeather", "session": session.session, "all": True}[what]}, yes=True)
    assert local.files_holding("Quillfeather") == []
    assert project.client.check()["restorable"] == (what == "text")


def test_lost_turns_are_kept_for_thirty_days(local):
    project = local.project(git=False)
    project.work("Keep this")
    buffer = project.history.encode()
    project.work("Write to Quillfeather")
    save(project, buffer)
    project.client.search("anything")
    local.stop()
    for later, kept in ((KEEP - clock.DAY, True), (KEEP, False)):
        expire(project, later)
        assert bool(local.files_holding("Quillfeather")) == kept


@pytest.mark.parametrize("daemon_runs", [False, True])
@pytest.mark.parametrize("whole_folder", [False, True])
def test_after_thirty_days_an_import_takes_again_only_what_was_lost(local, whole_folder, daemon_runs):
    project = local.project(git=False)
    session = project.work("Keep this")
    buffer = project.history.encode()
    project.client.pause()
    project.work("Hidden by a pause", session=session)
    project.client.unpause()
    local.configure(exclude=[str(project.root)])
    project.hook("Stop", session.turn("Hidden by a config"))
    eventually(lambda: local.status()["projects"][0]["pending"] == 0)
    local.configure()
    for prompt in ("Hidden and deleted", "Ask the Hidden one", "Tell Quillfeather", "Lost"):
        project.work(prompt, session=session)
    project.client.forget("Quillfeather", yes=True)
    save(project, re.sub(r"\*\*You.*\n> Hidden and deleted\n", "", project.history).replace("Hidden", "other").encode())
    project.client.save()
    if whole_folder:
        shutil.rmtree(project.directory)
    else:
        save(project, buffer)
    assert project.client.save()["restorable"]
    if daemon_runs:
        with patch.object(clock, "now", return_value=clock.now() + KEEP):
            local.portal.call(local.daemon.projects.expire)
    else:
        local.stop()
        expire(project, KEEP)
    assert not project.client.save()["restorable"]
    assert project.client.import_()["deleted"] == 1
    prompts = [event.text for event in by_session(project) if event.kind == "prompt"]
    assert prompts == ["Keep this", "Tell [forgotten]", "Lost"]
    assert project.client.import_()["events"] == 0


def test_undelete_takes_deleted_entries_again_from_the_transcripts(local):
    project = local.project(git=False)
    sessions = interleaved(project)
    project.client.pause()
    project.work("Hidden", session=sessions[0])
    project.client.unpause()
    project.work("Last")
    before, history = by_session(project), project.history
    save(project, (history[: history.index("## Session")] + history[history.rindex("## Session") :]).encode())
    assert "left out 8 items" in local.recall("import", cwd=project.root).stdout and "Ask" not in project.history
    assert project.client.import_(undelete=True)["events"] == 8
    assert by_session(project) == before and project.client.search("Ask")


def test_the_thirty_days_begin_again_when_the_whole_folder_vanishes(local):
    project = local.project(git=False)
    project.work("Keep this")
    buffer = project.history.encode()
    project.work("Write to Quillfeather")
    save(project, buffer)
    assert project.client.check()["restorable"]
    local.stop()
    shutil.rmtree(project.directory)
    for later in (KEEP - clock.DAY, KEEP + clock.DAY):
        expire(project, later)
    project.client.restore()
    assert "Keep this" in project.history


def test_the_original_plugins_secrets_stay_in_its_file_alone(local):
    project = local.project(git=False)
    project.directory.mkdir()
    (project.directory / "history.md").write_text(ORIGINAL)
    session = project.work("Add paging")
    local.stop()
    project.work("Add sorting", session=session)
    assert project.history.startswith(ORIGINAL)
    assert local.files_holding("Tr0ub4dor") == [project.directory / "history.md"]
    assert not project.client.check()["restorable"]
    before = parse(project.history)
    save(project, b"")
    project.client.restore()
    assert parse(project.history) == before
    assert local.files_holding("Tr0ub4dor") == []
