import json
import os
import shutil
import signal
import sys

import pytest

from recall_client.cli import slash
from tests.support.sandbox import eventually


def ask(project, name, arguments=""):
    return slash.answer(name, arguments, str(project.root))


def test_each_command_is_answered(local):
    project = local.project()
    assert "Nothing is remembered" in ask(project, "show")
    project.work("Move the invoices to the archive table")
    project.work("Index the archive by customer")
    local.project("other").work("Paint the other shop")
    assert "2 sessions" in ask(project, "save")
    assert "by customer" in ask(project, "show")
    assert "by customer" in ask(project, "log") and "invoices" not in ask(project, "log")
    assert "invoices" in ask(project, "log", "--last 2")
    found = ask(project, "search", "what's with \"the invoices --kind prompt")
    assert "archive table" in found and "/recall:log ID" in found
    assert "invoices" in ask(project, "log", found.split()[0])
    assert "Paused" in ask(project, "pause")
    status = ask(project, "status")
    assert "paused" in status and str(project.root) in status and "other" not in status
    ask(project, "unpause")
    assert not project.client.check()["paused"]


def test_a_note_is_kept_as_typed(local):
    project, text = local.project(), 'Don\'t pass --list or "C:\\tmp" to #deploy'
    ask(project, "note", text)
    [note] = project.client.notes()
    assert note["text"] == text and text in ask(project, "note")
    ask(project, "note", f"--remove {note['id']}")
    assert "No note" in ask(project, "note")


def test_mistakes_and_help_are_answers_too(local):
    project = local.project()
    assert "/recall:search --help" in ask(project, "search")
    assert "--kind" in ask(project, "search", "--help")
    assert "no-such-id" in ask(project, "log", "no-such-id")
    assert "terminal only" in ask(project, "show", "--project /")
    assert ask(project, "forget", "--all --yes") == ""


@pytest.mark.parametrize("name", ["note", "goal", "dismiss", "search"])
def test_an_unknown_option_before_the_text_is_refused(local, name):
    project = local.project()
    assert "there is no option --global" in ask(project, name, "--global Deploy only from main")
    assert not project.directory.exists()


def test_a_note_may_begin_with_a_dash(local):
    project = local.project()
    ask(project, "note", "--  --force  is banned")
    ask(project, "note", "- Deploy on Mondays")
    assert [note["text"].split()[0] for note in project.client.notes()] == ["--force", "-"]


def test_wrap_and_a_users_own_command_go_to_the_model(sandbox):
    project = sandbox.project()
    sandbox.start()
    session = project.session()
    assert not project.hook("UserPromptExpansion", session, command_name="recall:wrap", command_source="plugin")
    assert not project.hook("UserPromptExpansion", session, command_name="recall:mine", command_source="userSettings")
    newer = project.hook("UserPromptExpansion", session, command_name="recall:newer", command_source="plugin")
    assert "/recall:setup updates it" in newer["reason"]


def test_import_takes_this_projects_sessions_or_all(local):
    project, other = local.project(), local.project("other")
    for each in (project, other):
        each.session(start="2026-03-02T09:00").turn("Move the invoices to the archive table")
    assert "Imported 1 session" in ask(project, "import") and not other.history
    assert "`/recall:todo --all`" in ask(project, "import", "--all") and "invoices" in other.history


def test_a_long_import_outlives_its_hook(sandbox):
    project = sandbox.project()
    project.session(start="2026-03-02T09:00").turn("Move the invoices to the archive table")
    event = {"hook_event_name": "UserPromptExpansion", "command_name": "recall:import", "command_args": "--all"}
    impatient_hook = (
        "import sys; from recall_shim import slash; slash._SECONDS = 1; "
        "sys.stdout.buffer.write(slash.answer(sys.stdin.buffer.read(), b'', ''))"
    )
    daemon = sandbox.start()
    os.kill(daemon, signal.SIGSTOP)
    try:
        done = sandbox.run(sys.executable, "-c", impatient_hook, input=json.dumps(event))
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert "goes on in the background" in json.loads(done.stdout)["reason"]
    eventually(lambda: "invoices" in project.history)


def test_a_long_answer_fits_the_clients_limit_and_keeps_the_latest_turn(local):
    project = local.project()
    session = project.session()
    for number in range(40):
        session.turn(f"Step {number}: " + "🙂 word " * 60)
    project.save(session)
    answer = ask(project, "log")
    assert len(answer.encode("utf-16-le")) <= 20_000
    assert "Step 39" in answer and "`recall log`" in answer


def test_a_copied_memory_is_adopted_and_a_deleted_one_restored(local):
    original, copy = local.project(), local.project("copy")
    original.work("Move the invoices to the archive table")
    original.client.note("Deploy only from main")
    local.stop()
    shutil.move(original.directory, copy.directory)
    shutil.rmtree(local.state / "projects")
    assert "No note" in ask(copy, "note")
    assert "Adopted 1 session" in ask(copy, "adopt") and "Deploy only from main" in ask(copy, "note")
    shutil.rmtree(copy.directory)
    assert "Restored 1 session" in ask(copy, "restore")


def test_the_shim_runs_a_command_in_the_project_where_its_session_began(sandbox):
    project, elsewhere = sandbox.project(), sandbox.project("elsewhere")
    sandbox.start()
    session = project.work("Move the invoices to the archive table")
    resumed = {"CLAUDE_PROJECT_DIR": str(elsewhere.root)}
    assert "Paused" in project.hook("UserPromptExpansion", session, env=resumed, command_name="recall:pause")["reason"]
    assert project.client.check()["paused"] and not elsewhere.directory.exists()
