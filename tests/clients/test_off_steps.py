"""Single steps of pauses and capture off, each in a situation where no other step makes up for it."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from recall_shim.shared import PAUSE_MARKER, stamp
from recalld import clock
from recalld.clients.adapter import HookEvent
from recalld.clients.read_ahead import read_ahead
from recalld.intake import pausing
from recalld.intake.intake import Intake
from recalld.intake.off import OffRecords
from recalld.intake.session_state import with_capture_state
from recalld.storage import reloading
from tests.clients.contract import some_id
from tests.support.capture_off import hook, new_session, prompts, ref
from tests.support.intake import BareProject
from tests.support.sandbox import next_millisecond

LONG_AGO = "2026-01-01"  # As from an agent whose clock is behind, so that no pause covers its records by their times.


@pytest.fixture
def project(tmp_path):
    return BareProject(tmp_path / "shop", tmp_path / "state")


def fork(session, **options):
    return session.fork(session.path.with_stem(some_id()), **options)


def marker_of(project):
    project.store.create()
    return project.root / ".recall" / PAUSE_MARKER


def off_session(project):
    session = new_session(project)
    hook(project, session.turn("Hidden"), "SessionEnd")
    return session


def test_a_fork_with_new_ids_is_known_by_its_originals(project):
    project.take(ref(fork(off_session(project), new_ids=True).turn("After")))
    assert prompts(project) == ["After"]


def test_a_fork_that_a_child_process_reads_brings_nothing_back(project):
    reading = project.intake.plan(ref(fork(off_session(project)).turn("After")), project.root)
    for read in read_ahead([reading]):
        project.intake.take(read)
    assert prompts(project) == ["After"]


def test_an_export_gets_the_keys_of_sessions_that_nothing_has_read(project):
    off_session(project)
    assert len(OffRecords(project.home).all_hidden()) == 2 * 8


def test_a_fork_of_a_session_that_vanished_unread_brings_nothing_back(project):
    parent = new_session(project, start=LONG_AGO)
    hook(project, parent.turn("Hidden"), "SessionEnd")
    copy = fork(parent)
    parent.path.unlink()
    for event in ("SessionStart", "SessionEnd"):
        hook(project, copy, event, source="fork")
    project.take(ref(copy))
    assert prompts(project) == []


def test_a_fork_under_recall_off_stays_out_though_its_clock_is_behind(project):
    session = new_session(project, start=LONG_AGO)
    hook(project, session, "SessionStart", source="fork")
    hook(project, session.turn("Hidden"), "SessionEnd")
    project.take(ref(session))
    assert prompts(project) == []


def test_a_turn_that_was_killed_before_any_hook_stays_out(project):
    session = new_session(project)
    hook(project, session.turn("Hidden"), "Stop")
    hook(project, session.turn("Hidden too"), "SessionStart", on=True)
    project.take(ref(session.turn("After")))
    assert prompts(project) == ["After"]


def test_what_is_read_without_capture_is_never_stored(project):
    project.take(ref(session := new_session(project).turn("Before")))
    project.intake.step(ref(session.turn("Hidden")), project.root, capture=False)
    project.take(ref(session.turn("After")), restart=True)
    assert prompts(project) == ["Before", "After"]


def test_a_live_hook_notes_that_the_config_has_capture_off(project):
    session = new_session(project).turn("Hidden")
    for capture in (False, True):
        with_capture_state(project.home, ref(session), HookEvent("stop"), capture=capture, marker=())
        session.turn("After")
    project.take(ref(session))
    assert prompts(project) == ["After", "After"]


@pytest.mark.parametrize("forked", [False, True])
def test_a_summary_is_not_stored_once_its_session_has_had_a_turn_without_capture(project, forked):
    project.take(ref(session := new_session(project).turn("Before")))
    project.intake.step(ref(session.turn("Hidden")), project.root, capture=False)
    session = fork(session) if forked else session
    project.take(ref(session.compact("Hidden, in short").turn("After")), restart=True)
    assert prompts(project) == ["Before", "After"]


def test_a_withheld_summary_stays_out_of_another_project(project, tmp_path):
    session = new_session(project).turn("<private>Hidden</private>").compact("Hidden, in short")
    project.take(ref(session))
    copy = new_session(project).raw(session.lines[-1])  # A fork after a compaction begins at the summary.
    other = BareProject(tmp_path / "other", project.home)
    other.take(ref(copy.turn("After")))
    assert prompts(other) == ["After"]


def test_the_reply_to_a_paused_prompt_stays_out_after_a_restart(project):
    pausing.pause(project.store)
    project.take(ref(session := new_session(project).user("Hidden")), past=True)
    pausing.unpause(project.store)
    next_millisecond()
    project.take(ref(session.reply("Hidden").turn("After")), restart=True)
    assert prompts(project) == ["After"]


def test_a_turn_from_before_a_pause_is_kept_if_the_clocks_agree(project):
    session = new_session(project, start=(datetime.now(UTC) - timedelta(minutes=1)).isoformat()).turn("Before")
    pausing.pause(project.store)
    session.clock = None
    project.take(ref(session.turn("Hidden")))
    assert prompts(project) == ["Before"]


def test_a_turn_from_before_a_resume_is_kept_though_the_clocks_differ(project):
    session = new_session(project, start=LONG_AGO).turn("Before")
    pausing.pause(project.store)
    resumed = with_capture_state(project.home, ref(session), HookEvent("start"), capture=True, marker=())
    session.turn("Hidden")
    project.take(resumed)
    assert prompts(project) == ["Before"]


def test_a_marker_that_only_a_hook_saw_still_pauses(project):
    (marker := marker_of(project)).touch()
    session = new_session(project, start=LONG_AGO).turn("Hidden")
    seen = with_capture_state(project.home, ref(session), HookEvent("stop"), capture=True, marker=stamp(marker))
    marker.unlink()
    project.intake = Intake(project.store, str, latest=lambda earlier: seen)  # The hook came during the read.
    project.take(ref(session.turn("After")))
    assert prompts(project) == ["After"]


def test_a_marker_that_appears_during_a_read_pauses(project):
    marker_of(project).touch()
    project.take(ref(new_session(project).turn("Hidden")))
    assert prompts(project) == []


def test_a_pause_that_the_shim_saw_covers_the_projects_other_sessions(project):
    since = clock.now() - 1
    unheard = new_session(project).turn("Hidden")
    project.take(replace(ref(new_session(project).turn("Hidden")), pauses=((since, clock.now() + 1),)))
    project.take(ref(unheard), past=True)
    assert prompts(project) == []


def test_unpause_ends_a_markers_pause(project):
    marker_of(project).touch()
    pausing.follow_marker(project.store)
    pausing.unpause(project.store)
    pausing.follow_marker(project.store)
    assert not marker_of(project).exists() and not project.store.ledger.open_pause


def test_a_pause_by_command_outlasts_the_marker(project):
    (marker := marker_of(project)).touch()
    pausing.follow_marker(project.store)
    pausing.pause(project.store)
    marker.unlink()
    pausing.follow_marker(project.store)
    assert project.store.ledger.open_pause


def test_a_markers_pause_outlasts_the_deletion_of_its_folder(project, monkeypatch):
    monkeypatch.setattr(reloading, "SAVE_SECONDS", 0)
    (marker := marker_of(project)).touch()
    pausing.follow_marker(project.store)
    shutil.rmtree(marker.parent)
    project.restart()
    project.store.create()
    pausing.follow_marker(project.store)
    assert project.store.ledger.open_pause


def test_a_marker_pauses_before_any_session_is_read(local):
    project = local.project()
    project.work("Before")
    (project.directory / PAUSE_MARKER).touch()
    assert project.client.save()["paused"]
