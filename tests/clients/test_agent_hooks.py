"""Another agent's hooks through the real shim: with a daemon, without one, and with capture off."""

import json

import pytest

from recalld.history.parse import parse
from tests.support.codex_sessions import Rollout
from tests.support.installations import succeeded, without_outside_programs
from tests.support.sandbox import context_of

INSIDE_CLAUDE = {"CLAUDE_PROJECT_DIR": "/elsewhere", "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}


@pytest.fixture
def project(sandbox):
    succeeded(without_outside_programs(sandbox).recall("install", "--agent", "codex"))
    return sandbox.project()


def fire(project, session, kind, env=None):
    hooks = json.loads((project.sandbox.home / ".codex/hooks.json").read_text())["hooks"]
    command = "/bin/sh", "-c", hooks["Stop"][0]["hooks"][0]["command"]
    done = project.sandbox.run(*command, input=session.payload(kind).decode(), env=INSIDE_CLAUDE | (env or {}))
    return json.loads(succeeded(done) or "{}")


def prompts(project):
    project.client.save()
    return [(event.client, event.text) for event in parse(project.history) if event.opens_turn]


def test_without_a_daemon_a_turn_is_spooled_and_the_whole_hand_off_is_given(project):
    rule = "Never round the tax before the total."
    (project.root / "CLAUDE.md").write_text(rule)
    project.client.note(rule)
    project.work("Move the invoices to the archive table")
    project.sandbox.stop()
    (project.sandbox.state / "daemon.lock").unlink()
    (project.sandbox.state / "daemon.lock").mkdir()  # No daemon can start.
    session = Rollout(project.root, home=project.sandbox.home)
    context = context_of(fire(project, session, "start"))
    assert "Move the invoices" in context and rule in context
    fire(project, session.turn("Add the tax rate"), "stop")
    (project.sandbox.state / "daemon.lock").rmdir()
    assert prompts(project)[1:] == [("codex", "Add the tax rate")]


def test_what_was_said_under_recall_off_stays_out_after_an_undo(project):
    session, off = Rollout(project.root, home=project.sandbox.home), {"RECALL": "off"}
    fire(project, session.turn("Before"), "stop")
    for kind in ("start", "prompt"):
        assert fire(project, session, kind, off) == {}
    session.turn("Hidden")
    for kind in ("stop", "end"):
        fire(project, session, kind, off)
    later = session.undo(session.mark())
    fire(project, later, "start")
    fire(project, later.turn("After"), "stop")
    assert prompts(project) == [("codex", "Before"), ("codex", "After")]


def test_a_user_whose_variable_may_not_arrive_is_told_how_to_turn_capture_off(project):
    session = Rollout(project.root, home=project.sandbox.home)
    project.client.check()
    assert "recorded until a prompt begins with RECALL=off" in fire(project, session, "start")["systemMessage"]
    fire(project, session.turn("Before"), "stop")
    typed = json.loads(session.payload("prompt")) | {"prompt": "RECALL=off"}
    answer = succeeded(project.sandbox.recall("hook", "--agent", "codex", input=json.dumps(typed)))
    assert "not recorded from here on" in answer
    fire(project, session.turn("RECALL=off").turn("Hidden"), "stop")
    assert prompts(project) == [("codex", "Before")]
    assert "RECALL=off" not in str(project.start_session())
    project.client.pause()
    assert "RECALL=off" not in str(fire(project, session, "start"))


def test_a_hook_is_silent_and_succeeds_once_its_script_is_gone(project):
    (project.sandbox.home / ".codex/hooks/recalld.sh").unlink()
    assert fire(project, Rollout(project.root, home=project.sandbox.home), "start") == {}
