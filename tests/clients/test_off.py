"""What was said with capture off or paused never returns, and what was not is kept."""

import errno
import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from recall_client.install import stored
from recall_shim import off
from recalld import clock
from recalld.intake import pausing
from tests.clients.contract import some_id
from tests.support.capture_off import hook, new_session, prompts, ref
from tests.support.intake import BareProject
from tests.support.sandbox import next_millisecond
from tests.support.transcripts import Transcript

NEXT_YEAR = (datetime.now(UTC) + timedelta(days=400)).isoformat()


@pytest.fixture
def project(tmp_path):
    return BareProject(tmp_path / "shop", tmp_path / "state")


@pytest.mark.parametrize("start", [None, "2026-01-01"])
@pytest.mark.parametrize("last", ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"])
@pytest.mark.parametrize("by_fork", [False, True])
def test_only_the_part_under_recall_off_stays_out(project, start, last, by_fork):
    """The client is killed after its `last` hook."""
    session = new_session(project, start=start).turn("Before")
    events = ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"]
    events = events[: events.index(last) + 1]
    for event in events[:2]:
        hook(project, session, event, source="resume")
    session.turn("Hidden", "Hidden").record("queue-operation", operation="enqueue", content="Hidden aside")
    session.record("queue-operation", operation="remove").user("<command-name>/Hidden</command-name>")
    for event in events[2:]:
        hook(project, session, event)
    if by_fork:
        session = session.fork(session.path.with_stem(some_id()))
    hook(project, session, "SessionStart", on=True)
    project.take(ref(session.turn("After").compact("Hidden, in short")), past=True)
    assert prompts(project) == ["Before", "After"]
    assert not any(b"Hidden" in path.read_bytes() for path in project.home.rglob("*") if path.is_file())


def test_a_followed_session_that_is_resumed_under_recall_off(project):
    session = new_session(project).turn("Before")
    project.take(ref(session))
    hook(project, session, "SessionStart", source="resume")
    for _ in range(2):
        project.take(ref(session.turn("Hidden")))
    assert prompts(project) == ["Before"]


def test_a_fork_under_recall_off_does_not_hide_its_parent(project):
    parent, fork = new_session(project, start="2026-01-01").turn("Before"), new_session(project)
    hook(project, fork, "SessionStart", source="fork")
    for line in parent.lines:
        fork.raw(line)
    hook(project, fork.turn("Hidden"), "SessionEnd")
    project.take(ref(parent))
    project.take(ref(fork))
    assert prompts(project) == ["Before"]


def test_sessions_that_ended_are_settled_once(project):
    sessions = [new_session(project) for _ in range(40)]
    for number, session in enumerate(sessions):
        hook(project, session, "SessionStart")
        hook(project, session.turn("Hidden") if number else session, "SessionEnd")
    project.take(ref(sessions[1].fork(project.root / "fork.jsonl").turn("After")))
    assert prompts(project) == ["After"]
    assert list(project.home.glob("off/pending/*")) == []


def test_an_off_transcript_that_has_moved_stays_out(project):
    session = new_session(project)
    hook(project, session.turn("Hidden"), "SessionEnd")
    moved = session.path.rename(project.root / session.path.name)
    project.take(replace(ref(session), path=str(moved)))
    assert prompts(project) == []


@pytest.mark.parametrize("followed", [False, True])
def test_a_paused_turn_stays_out_of_another_project(project, tmp_path, followed):
    session = new_session(project, start="2026-01-01" if followed else None)
    pausing.pause(project.store)
    session.turn("Hidden")
    if followed:
        project.take(ref(session))
    pausing.unpause(project.store)
    next_millisecond()
    other = BareProject(tmp_path / "other", project.home)
    other.take(ref(session.turn("After")), past=True)
    assert prompts(other) == ["After"]


@pytest.mark.parametrize("configured_in", ["shop", "home/.config/recall"])
def test_without_a_daemon_a_marker_under_another_output_dir_pauses(project, tmp_path, monkeypatch, configured_in):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / configured_in).mkdir(parents=True, exist_ok=True)
    (tmp_path / configured_in / "recall.config.json").write_text(json.dumps({"output_dir": "notes"}))
    (project.root / "notes").mkdir()
    (project.root / "notes/.capture-paused").touch()
    session = new_session(project).turn("Hidden")
    since, until = hook(project, session, "Stop", on=True)
    next_millisecond()
    project.take(ref(session.turn("After")))
    assert since <= until
    assert prompts(project) == ["After"]


def test_without_a_daemon_capture_history_false_is_noted(project):
    (project.root / "recall.config.json").write_text('{"capture_history": false}')
    session = new_session(project).turn("Hidden")
    hook(project, session, "Stop", on=True)
    (project.root / "recall.config.json").unlink()
    project.take(ref(session.turn("After")))
    assert prompts(project) == ["After"]


@pytest.mark.parametrize(("configured", "kept"), [("a/b", []), ("a", []), (".", []), ("beside", ["Said"])])
def test_without_a_daemon_a_subfolder_with_capture_off_is_noted(project, configured, kept):
    for folder in (".git", "a/b", "beside"):
        (project.root / folder).mkdir(parents=True, exist_ok=True)
    (project.root / ".git/HEAD").touch()
    (project.root / configured / "recall.config.json").write_text('{"capture_history": false}')
    session = Transcript(project.root.parent / f"{some_id()}.jsonl", cwd=project.root / "a/b").turn("Said")
    hook(project, session, "Stop", on=True)
    (project.root / configured / "recall.config.json").unlink()
    project.take(ref(session.turn("After")))
    assert prompts(project) == [*kept, "After"]


def test_without_a_daemon_a_project_cannot_turn_capture_back_on(project, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(project.home))
    (project.home / "recall.config.json").write_text('{"capture_history": false}')
    (project.root / "recall.config.json").write_text('{"capture_history": true}')
    session = new_session(project).turn("Hidden")
    hook(project, session, "Stop", on=True)
    project.take(ref(session))
    assert prompts(project) == []


@pytest.fixture
def full_disk(monkeypatch):
    """Until `undo`, the shim can make empty files, and write no byte."""

    def append(path, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(off, "append", append)
        yield disk


def test_a_followed_session_that_is_resumed_off_on_a_full_disk(project, full_disk):
    project.take(ref(session := new_session(project).turn("Before")))
    hook(project, session, "SessionStart", source="resume")
    full_disk.undo()
    project.take(ref(session.turn("Hidden")))
    assert prompts(project) == ["Before"]


@pytest.mark.parametrize("last", ["SessionStart", "Stop", "SessionEnd"])
@pytest.mark.parametrize("by_fork", [False, True])
def test_recall_off_holds_on_a_full_disk(project, full_disk, last, by_fork):
    session = new_session(project).turn("Before")
    hook(project, session, "SessionStart", source="resume")
    session.turn("Hidden")
    if last != "SessionStart":
        hook(project, session, last)
    with pytest.raises(OSError, match="No space"):  # Capture waits for as long as the notes cannot be filed.
        project.take(ref(session))
    full_disk.undo()
    if by_fork:
        session = session.fork(session.path.with_stem(some_id()))
    else:
        hook(project, session, "SessionStart", on=True)
    project.take(ref(session.turn("After")), restart=True)
    assert prompts(project) == ["Before", "After"]
    assert not list(project.home.glob("off-note.*"))


def test_only_a_purge_removes_a_note_from_a_full_disk(project, full_disk):
    hook(project, session := new_session(project).turn("Hidden"), "SessionEnd")
    stored.remove_state(project.home, purge=False)
    shutil.copytree(project.home, copy := project.home.with_name("copy"))
    full_disk.undo()
    project.take(ref(session))
    assert prompts(project) == []
    for home in (project.home, copy):
        stored.remove_state(home, purge=True)
        assert not list(home.glob("off*"))


def test_capture_history_false_holds_on_a_full_disk(project, full_disk):
    (project.root / "recall.config.json").write_text('{"capture_history": false}')
    hook(project, session := new_session(project).turn("Hidden"), "Stop", on=True)
    full_disk.undo()
    (project.root / "recall.config.json").unlink()
    project.take(ref(session.turn("After")))
    assert prompts(project) == ["After"]


@pytest.mark.parametrize("typed", ["RECALL=off", " recall=OFF\nHidden", "RECALL=off Hidden"])
def test_a_prompt_can_turn_the_rest_of_its_session_off(project, typed):
    session = new_session(project).turn("What does RECALL=off do?").turn(typed, "Hidden")
    project.take(ref(session))
    project.take(ref(session.turn("Hidden").compact("Hidden, in short")), restart=True)
    project.take(ref(session.fork(session.path.with_stem(some_id())).turn("Hidden")))
    project.take(ref(new_session(project).turn("Another session")))
    assert prompts(project) == ["What does RECALL=off do?", "Another session"]


def test_torn_records_hide_no_less(project):
    session = new_session(project)
    hook(project, session.turn("Hidden"), "Stop")
    project.take(ref(session))
    for path in (*project.home.glob("off/sessions/*"), project.home / "off/keys/hidden"):
        path.write_bytes(path.read_bytes() + b'\n{"')
    hook(project, session.turn("Hidden again"), "SessionEnd")
    project.take(ref(session.fork(session.path.with_stem(some_id()))))
    assert prompts(project) == []


def test_a_future_date_is_replaced_by_the_time_taken_in(project):
    before = clock.now()
    project.take(ref(new_session(project, start=NEXT_YEAR).turn("Early")))
    prompt, reply = project.events()
    assert prompt.redated
    assert before <= prompt.at < reply.at <= clock.now() + 1


@pytest.mark.parametrize("read_in_pause", [False, True])
def test_a_future_date_does_not_slip_past_a_pause(project, read_in_pause):
    session = new_session(project, start=NEXT_YEAR).turn("Before")
    project.take(ref(session))
    next_millisecond()
    pausing.pause(project.store)
    session.turn("Hidden")
    next_millisecond()
    if read_in_pause:
        project.take(ref(session))
    pausing.unpause(project.store)
    next_millisecond()
    project.take(ref(session))
    project.take(ref(session.turn("After")))
    assert prompts(project) == ["Before", "After"]
