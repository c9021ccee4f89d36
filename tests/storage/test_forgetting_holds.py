"""What is forgotten stays gone: after a crash, in a copy that comes back, and in the state of a moved project."""

import errno
import gzip
import itertools
import shutil
from contextlib import suppress

import pytest

from recall_client import RecallError
from recalld.commands.forget import forget_in
from recalld.privacy import forgotten
from recalld.project import offline_handoff
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle
from recalld.project.project import Project
from recalld.storage import reloading
from recalld.storage.mirror import Mirror
from recalld.storage.state_dir import ProjectRecord
from tests.support.power import power_cut
from tests.support.sandbox import eventually

NAME = "Ambrose Quillfeather"


@pytest.fixture(params=["text", "session"])
def told(request, local, monkeypatch):
    """A project in which one session names someone, and the arguments that forget that."""
    monkeypatch.setattr(reloading, "SAVE_SECONDS", 0)
    project = local.project(git=False)
    session = project.work(f"Draft the letter to {NAME}", "I wrote to Ambrose\nQuillfeather.")
    project.work("Keep this work")
    assert project.client.search("quillfeather") and project.client.report()
    return project, {"text": NAME} if request.param == "text" else {"session": session.session}


def assert_gone(project):
    project.client.save()
    assert project.sandbox.files_holding("Quillfeather") == []
    assert project.history.count("Keep this work") == 1


def test_a_crash_at_any_write_leaves_all_or_nothing(local, told):
    project, what = told
    local.stop()
    folders, outcomes = (local.state / "projects", project.directory), set()
    for number, folder in enumerate(folders):
        shutil.copytree(folder, local.home / ".claude" / str(number))
    for writes in itertools.count(0, 3):
        with power_cut(local, writes) as crashed, suppress(RecallError):
            project.client.forget(**what, yes=True)
        project.client.save()
        outcomes.add(untouched := NAME in project.history)
        if not untouched:
            assert_gone(project)
        if not crashed():
            break
        local.stop()
        for number, folder in enumerate(folders):
            shutil.rmtree(folder)
            shutil.copytree(local.home / ".claude" / str(number), folder)
    assert outcomes == {True, False}


@pytest.mark.parametrize("back", ["history", "folder", "folder after git clean", "history after the state is deleted"])
def test_an_old_copy_that_comes_back_is_erased_again(local, told, back):
    project, what = told
    backup = shutil.copytree(project.directory, local.home / ".claude/backup")
    project.client.forget(**what, yes=True)
    local.stop()
    if "git clean" in back:
        shutil.rmtree(project.directory)
        project.client.save()
        local.stop()
    if "state" in back:
        shutil.rmtree(local.state)
    for path in backup.glob("history.md" if back.startswith("history") else "*"):
        project.directory.mkdir(exist_ok=True)
        shutil.copy(path, project.directory)
    assert_gone(project)


def test_every_file_in_the_output_folder_is_erased_or_named(local, told):
    project, what = told
    history, folder = project.history, project.directory
    (folder / "old").mkdir()
    for name in ("history (conflicted copy).md", "history.md~", "old/kept.txt"):
        (folder / name).write_text(history)
    shutil.copy(folder / "report.html", folder / "report (1).html")
    shutil.copy(folder / "context.md", folder / "context.sync-conflict-1.md")
    (folder / "history.md.gz").write_bytes(packed := gzip.compress(history.encode()))
    assert "history.md.gz" in " ".join(project.client.forget(**what, yes=True)["copies"])
    assert (folder / "history.md.gz").read_bytes() == packed
    (folder / "history (arrived later).md").write_text(history)
    project.client.report(folder / "report-since.html")
    assert_gone(project)
    assert (folder / "report-since.html").exists()
    assert "Keep this work" in (folder / "old/kept.txt").read_text()


def test_what_git_tracks_is_named_and_left_unchanged(local):
    project = local.project()
    project.commit({".recall/team/mate.md": NAME, ".recall/Old notes.md": NAME})
    project.work(f"Draft the letter to {NAME}")
    named = " ".join(project.client.forget(NAME, yes=True)["copies"])
    assert sorted(path.name for path in local.files_holding(NAME) if str(path) in named) == ["Old notes.md", "mate.md"]
    assert project.git("status", "--porcelain") == ""


def test_other_files_in_a_folder_with_other_uses_are_left_alone(local):
    project = local.project(git=False)
    (project.root / "docs").mkdir()
    (project.root / "docs/people.md").write_text(NAME)
    project.configure(output_dir="docs")
    project.work(f"Draft the letter to {NAME}")
    shutil.copy(project.root / "docs/history.md", project.root / "docs/history (copy).md")
    project.client.forget(NAME, yes=True)
    assert local.files_holding("Quillfeather") == [project.root / "docs/people.md"]
    others = [project.root / "docs" / name for name in ("context.old.md", "report.2025.html", "history-of-us.md")]
    for path in others:
        path.write_text("Ours")
    project.client.forget(all=True, yes=True)
    assert [path.read_text() for path in others] == ["Ours"] * 3


@pytest.mark.parametrize("how", ["moved", "moved, and the old path is used again", "copied, then deleted"])
def test_the_state_under_a_former_path_is_reached(local, told, how):
    project, what = told
    local.stop()
    moved = local.project("moved", git=False)
    shutil.copytree(project.root, moved.root, dirs_exist_ok=True)
    if "copied" in how:
        assert str(project.root) in " ".join(moved.client.forget(**what)["copies"])
        local.stop()
    shutil.rmtree(project.root)
    if "again" in how:
        local.project(git=False).work("Unrelated work")
    moved.client.forget(**what, yes=True)
    assert_gone(moved)


def test_what_a_crash_left_half_written_is_deleted(local, told):
    project, what = told
    [state] = local.state.glob("projects/*")
    for path in (state / "caches/.other.new", state / "mirror/.ledger.new", project.directory / ".context.md.new"):
        path.write_text(NAME)
    project.client.forget(**what, yes=True)
    assert_gone(project)


def test_a_forgotten_session_can_go_on(local):
    project = local.project(git=False)
    session = project.work(f"Draft the letter to {NAME}")
    project.client.forget(session=session.session, yes=True)
    project.work("Keep this work", session=session)
    local.stop()
    shutil.rmtree(local.state)
    assert_gone(project)


def test_forgetting_a_part_of_the_mark_leaves_the_mark_whole(local):
    project = local.project(git=False)
    project.work("We got it")
    project.client.forget("got", yes=True)
    local.stop()
    shutil.rmtree(local.state)
    project.client.save()
    assert "> We [forgotten] it\n" in project.history


FORMS = ["Zoë Müller", "Zoe\u0308 Mu\u0308ller", "ZOË\u00a0MÜLLER", "Zoë\u202fMül\u00adler", "Ｚoë\u2028Müller"]


@pytest.mark.parametrize("typed", FORMS[:4])
def test_every_unicode_form_is_forgotten_whichever_is_typed(local, typed):
    project = local.project(git=False)
    for form in FORMS:
        project.work(f"Write to {form} today…")
    assert project.client.forget(typed, yes=True)["matches"] >= len(FORMS)
    project.work(" and ".join(FORMS))
    assert project.history.count("> Write to [forgotten] today…") == len(FORMS)
    assert project.history.count("[forgotten]") == 2 * len(FORMS)


def test_a_match_ends_with_a_whole_character():
    known = [forgotten.fingerprint(text, b"salt") for text in ("Jose", "김미")]
    assert forgotten.remove("José 김민 Jose 김미", known) == "José 김민 [forgotten] [forgotten]"


def test_a_fingerprint_of_release_0_1_0_still_matches():
    known = forgotten.Fingerprint(10, 3436, b"salt", bytes.fromhex("0306becbdac1973809e01c8e67a3c0a2"))
    assert forgotten.remove("To ZOË\u00a0Müller.", [known]) == "To [forgotten]."


@pytest.mark.parametrize("noticed", [False, True])
def test_a_project_that_is_cleaned_and_then_moved_keeps_its_memory(local, noticed):
    project = local.project()
    project.work(f"Draft the letter to {NAME}")
    project.work("Keep this work")
    project.clean()
    project.client.save() if noticed else local.stop()
    assert not local.project("another clone").client.save()["restorable"]
    project.root.rename(local.path / "moved")
    moved = local.project("moved", git=False)
    moved.client.forget(NAME, yes=True)
    moved.client.restore()
    assert_gone(moved)


def edit_history(project, old, new):
    (project.directory / "history.md").write_text(project.history.replace(old, new))


@pytest.mark.parametrize("how", ["forget", "by hand"])
def test_the_shims_copy_for_every_worktree_is_withdrawn(local, how):
    project = local.project()
    project.commit({"a.py": ""})
    project.git("worktree", "add", "-q", "-b", "side", str(worktree := local.path / "side"))
    project.work(f"Draft the letter to {NAME} today")
    for top in (project.root, worktree):
        assert NAME in local.recall("show", cwd=top).stdout
    eventually(lambda: len([path for path in local.files_holding(NAME) if "handoffs" in path.parts]) == 2)
    if how == "forget":
        project.client.forget(NAME, yes=True)
    else:
        edit_history(project, NAME, "somebody")
        project.client.check()
    assert local.files_holding("Quillfeather") == []


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("saving", ["on_change", "off"])
def test_words_deleted_by_hand_leave_the_pages_and_the_kept_copy_but_the_users_lines_stay(local, running, saving):
    project = local.project(git=False)
    project.configure(auto_save_context=saving)
    project.work(f"Draft the letter to {NAME} today", "Keep this work")
    project.client.save()
    (project.directory / "context.md").write_text(project.context + "The invoices are frozen.\n")
    project.client.save()
    project.client.report()
    [kept] = project.directory.glob("context.edited-*.md")
    assert NAME in kept.read_text()
    if not running:
        local.stop()
    edit_history(project, f" to {NAME}", "")
    project.client.check()
    assert local.files_holding("Quillfeather") == []
    assert not (project.directory / "report.html").exists()
    assert "The invoices are frozen." in kept.read_text() and "Keep this work" in kept.read_text()


def test_words_deleted_by_hand_stay_out_of_the_copy_of_a_page_that_was_edited_at_the_same_time(local):
    project = local.project(git=False)
    project.work(f"Draft the letter to {NAME} today")
    project.client.save()
    local.stop()
    (project.directory / "context.md").write_text(project.context + "The invoices are frozen.\n")
    edit_history(project, f" to {NAME}", "")
    project.client.save()
    assert local.files_holding("Quillfeather") == []
    assert "The invoices are frozen." in project.history and "Draft the letter today" in project.context


def test_an_edit_that_deletes_nothing_leaves_the_report(local):
    project = local.project(git=False)
    project.work("Keep this work")
    project.client.report()
    edit_history(project, "Keep this work", "Keep this work\n> and more")
    project.client.save()
    assert (project.directory / "report.html").exists()


@pytest.mark.parametrize("saved", [False, True])
def test_with_saving_off_forget_writes_context_md_only_if_there_was_one(local, saved):
    project = local.project(git=False)
    project.configure(auto_save_context="off")
    session = project.session().turn(f"Draft the letter to {NAME} today")
    project.client.import_([session.path])
    if saved:
        project.client.save()
    project.client.forget(NAME, yes=True)
    assert (project.directory / "context.md").exists() == saved
    assert local.files_holding("Quillfeather") == []


def test_a_teammates_handoff_is_filtered_again(local):
    project = local.project()
    project.work(f"Draft the letter to {NAME}")
    project.client.share("me")
    [shared] = project.directory.glob("team/*.md")
    shared.rename(shared.with_name("mate.md"))
    project.work("Keep this work")
    assert NAME in project.client.show()["text"].partition("mate")[2]
    project.client.forget(NAME, yes=True)
    assert "Quillfeather" not in project.client.show()["text"]


def test_with_no_room_for_a_clean_mirror_the_old_one_is_deleted(local, told, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    project, what = told
    monkeypatch.setattr(Mirror, "_copy", full)
    project.client.forget(**what, yes=True)
    assert local.files_holding("Quillfeather") == []


def test_a_session_forgotten_while_the_folder_is_gone_stays_out_of_a_copy_that_comes_back(local, told):
    project, what = told
    backup = shutil.copytree(project.directory, local.home / ".claude/backup")
    shutil.rmtree(project.directory)
    project.client.forget(**what, yes=True)
    local.stop()
    shutil.copytree(backup, project.directory, dirs_exist_ok=True)
    assert_gone(project)


def test_a_line_just_added_to_context_md_outlives_forget_and_its_kept_copy_is_clean(local, monkeypatch):
    project = local.project(git=False)
    session = project.work(f"Draft the letter to {NAME}")
    project.client.save()
    monkeypatch.setattr(ProjectHandle, "wake", lambda *_, **__: None)  # No background job takes the edit.
    local.stop()
    (project.directory / "context.md").write_text(project.context + "The invoices are frozen.\n")
    project.client.forget(session=session.session, yes=True)
    assert "The invoices are frozen." in project.history
    assert local.files_holding("Quillfeather") == []


def test_forgetting_a_project_that_is_gone_withdraws_the_shims_copy(local):
    project = local.project(git=False)
    project.work(f"Draft the letter to {NAME}")
    local.await_shims_copy(NAME)
    shutil.rmtree(project.root)
    assert local.recall("forget", "--all", "--yes", "--project", project.root).returncode == 0
    assert local.files_holding("Quillfeather") == []


def test_a_handoff_made_just_before_forget_is_not_written_for_the_shim_after_it(local):
    def job(project):
        project.refresh(None, write=False)
        forget_in(project, NAME, "", everything=False, confirmed=True)

    project = local.project(git=False)
    project.work(f"Draft the letter to {NAME}")
    worker = local.daemon.projects.handles[project.root].worker
    local.portal.call(worker.submit, job)
    assert local.files_holding("Quillfeather") == []


def test_the_caches_go_before_the_mirror_follows_an_edit_so_a_crash_cannot_spare_them(local, monkeypatch):
    project = local.project(git=False)
    project.work(f"Draft the letter to {NAME} today")
    local.await_shims_copy(NAME)
    local.stop()
    edit_history(project, NAME, "somebody")
    monkeypatch.setattr(Project, "_purge_caches", lambda _: None)  # As if the daemon had died before this step.
    monkeypatch.setattr(offline_handoff, "write_copy", lambda *_: None)
    project.client.check()
    assert local.files_holding("Quillfeather") == []


def test_deleting_the_folder_withdraws_the_shims_copy_at_the_next_job(local, monkeypatch):
    monkeypatch.setattr(reloading, "SAVE_SECONDS", 0)
    project = local.project(git=False)
    project.work(f"Draft the letter to {NAME}")
    local.await_shims_copy(NAME)
    local.stop()
    shutil.rmtree(project.directory)
    opened = Project(local.state, ProjectRecord(str(project.root)), Settings(local.state, project.root), {})
    opened.run(lambda _: None)
    assert list(local.state.glob("handoffs/*")) == []


def test_forget_closes_the_derived_file_even_if_the_history_does_not_change(local):
    project = local.project(git=False)
    project.work("Draft the letter")
    local.stop()
    opened = Project(local.state, ProjectRecord(str(project.root)), Settings(local.state, project.root), {})
    before = opened.run(lambda each: each.caches.index)
    opened.run(lambda each: forget_in(each, NAME, "", everything=False, confirmed=True))
    assert opened.run(lambda each: each.caches.index) is not before  # Its file has been deleted.
    opened.close()
