"""What Gemini CLI's records become in the history, which files are its sessions, and what its hooks are told."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from recalld.clients.adapter import Reply, Unreadable
from recalld.clients.gemini.adapter import GeminiCli
from recalld.clients.registry import copies_of
from recalld.handoff.injection import fence
from recalld.history import turns
from recalld.intake.discovery import sessions_in
from tests.clients.contract import discovered
from tests.support.gemini_sessions import GeminiDocument, GeminiLog, parts
from tests.support.intake import BareProject

GEMINI = GeminiCli()
SHELL = "run_shell_command"
NOTES = "<hook_context>⟦recall-notes⟧ a &lt;b&gt; ⟦/recall-notes⟧</hook_context>"
FILES = "\n--- Content from referenced files ---"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    return BareProject(tmp_path / "shop", tmp_path / "state")


@pytest.fixture
def log(project):
    return GeminiLog(project.root)


@pytest.fixture(params=[GeminiLog, GeminiDocument])
def session(project, request):
    return request.param(project.root)


def taken(project, session, *fields):
    project.take(replace(session.ref, ended=1))
    return [tuple(getattr(event, name) for name in fields or ("kind", "text")) for event in project.events()]


@pytest.mark.parametrize(
    ("sent", "shown", "expected"),
    [
        (["Fix <b> tags", NOTES], "Fix <b> tags", [("prompt", "Fix <b> tags")]),
        ([f"{NOTES}\n\nFix it", NOTES], f"{NOTES}\n\nFix it", [("prompt", "Fix it")]),
        ([f"{NOTES}\n\nFix it"], None, [("prompt", "Fix it")]),
        (["What is <hook_context>x</hook_context>?"], None, [("prompt", "What is <hook_context>x</hook_context>?")]),
        (["Read @src/**", FILES, "secret"], "Read @src/", [("prompt", "Read @src/")]),
        (["Read @a.py", FILES, "secret"], None, [("prompt", "Read @a.py")]),
        (["A long template about cart.py"], "/review cart.py", [("slash", "/review cart.py")]),
        (["/etc is full", NOTES], "/etc is full", [("prompt", "/etc is full")]),
        (["I ran the following shell command:\n```sh\nls\n```\n\nThis produced"], None, [("slash", "!ls")]),
        (["User steering update:\n<user_input>\nUse tabs\n</user_input>\nInternal"], None, [("aside", "Use tabs")]),
        (["<session_context>\nThis is"], None, []),
        ([NOTES], None, []),
        (["Here is the user's editor context as a JSON object."], None, []),
        (["System: Potential loop detected. Details"], "Fix it", []),
    ],
)
def test_only_the_users_words_are_kept(project, session, sent, shown, expected):
    session.prompt(*sent, shown=shown)
    assert taken(project, session) == expected


def test_a_turn_that_the_client_keeps_going_has_its_prompt_once(project, log):
    log.turn("Fix it", "I will")
    log.prompt("Please continue.", shown="Fix it")
    log.reply("Fixed")
    log.prompt("Fix it", NOTES, shown="Fix it")
    assert [text for _, text in taken(project, log)] == ["Fix it", "I will", "Fixed", "Fix it"]


@pytest.mark.parametrize("live", [False, True])
def test_compression_adds_its_summary_and_repeats_no_turn(project, log, live):
    log.turn("One", "Done one")
    log.turn("Two", "Done two")
    log.compress("Notes to self\n<state_snapshot>So far</state_snapshot>", "Two", "Done two", "Unanswered copy")
    log.turn("Two", "Again")
    lines = log.path.read_bytes().splitlines(keepends=True)
    for count in range(len(lines) + 1) if live else ():
        log.path.write_bytes(b"".join(lines[:count]))
        project.take(log.ref, restart=count % 2)
    texts = [text for _, text in taken(project, log)]
    assert texts == ["One", "Done one", "Two", "Done two", "So far", "Two", "Again"]
    assert (project.events()[4].kind, project.intake.skipped.total()) == ("summary", 0)


def test_a_saved_chat_repeats_nothing_in_another_session(project, log):
    log.turn("One", "Done one")
    log.compress("So far")
    project.take(log.ref)
    other = GeminiLog(project.root)
    other.compress("So far", "One", "Done one")
    other.turn("Two", "Done two")
    assert [text for _, text in taken(project, other)] == ["One", "Done one", "So far", "Two", "Done two"]


def test_what_was_typed_before_loading_a_saved_chat_is_kept(project, log):
    ran = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced"
    log.message("user", ran, timestamp="2026-05-01T09:00:00Z")
    log.replace_history("A copy", "Of a turn")
    assert taken(project, log) == [("slash", "!ls")]


def test_a_prompt_that_met_a_usage_limit_is_kept_at_once(project, session):
    session.prompt("Ship it")
    session.message("error", "[API Error: You have exhausted your daily quota.]")
    project.take(session.ref)
    assert [(event.kind, event.status) for event in project.events()] == [("prompt", ""), ("interrupt", "error")]


def test_an_unanswered_prompt_survives_a_resume(project, log):
    log.prompt("Ship it")
    log.write({"$set": {"sessionId": log.id}})
    log.write({"$patch": {"removeIds": ["another"]}})
    assert taken(project, log) == [("prompt", "Ship it")]


@pytest.mark.parametrize(("cancelled", "expected"), [(False, ["One", "Three"]), (True, ["One", "Two", "Three"])])
def test_only_the_users_rewind_undoes_a_turn(project, log, cancelled, expected):
    log.turn("One", "Done one")
    second = log.prompt("Two")
    log.reply("Done two")
    log.write({"$rewindTo": second["id"]})
    if cancelled:
        log.message("info", "Request cancelled.")
    log.turn("Three", "Done three")
    project.take(log.ref)
    assert [turn.events[0].text for turn in turns.turns_of(project.events())] == expected


@pytest.mark.parametrize(
    ("output", "status", "expected"),
    [
        ("<untrusted_context>\nOutput: ok\nProcess Group PGID: 7\n</untrusted_context>", "success", ["ok"]),
        ("<untrusted_context>\nOutput: no\nExit Code: 2\n</untrusted_context>", "success", ["failed"]),
        ("Output: Exit Code: 2\nProcess Group PGID: 7", "success", ["ok"]),
        ("Output: a\nExit Code: 2\nb\nProcess Group PGID: 7", "success", ["ok"]),
        ("Command: make\nOutput: a\nError: (none)\nExit Code: 0\nSignal: (none)", "success", ["ok"]),
        ("Output: a\nError: (none)\nExit Code: 1\nSignal: 0\nBackground PIDs: (none)", "success", ["failed"]),
        ("Output: a\nSignal: 9\nProcess Group PGID: 7", "success", ["unfinished"]),
        ("Command moved to background (PID: 7).", "success", ["background"]),
        ("Command was automatically cancelled because it exceeded the timeout", "success", ["unfinished"]),
        ("[Operation Cancelled] Reason: User denied execution.", "cancelled", []),
        ("[Operation Cancelled] Reason: User cancelled operation", "cancelled", ["unfinished"]),
        ("Tool execution denied by policy.", "error", []),
        ("", None, ["unfinished"]),
    ],
)
def test_a_commands_outcome(project, session, output, status, expected):
    session.tool(SHELL, {"command": "make"}, output, status)
    assert taken(project, session, "text", "status") == [("make", outcome) for outcome in expected]


def test_work_is_taken_once_though_its_messages_are_written_again(project, session):
    session.tool("read_file", {"file_path": str(project.root / "cart.py")}, text="Looking")
    session.tool("replace", {"file_path": "./src/cart.py"})
    session.tool("write_file", {"file_path": "refused.py"}, status="error")
    session.tool(SHELL, {"command": "pytest"}, "Output: FAILED test_cart.py::test_sum\nExit Code: 1")
    session.tool(SHELL, {"command": "git commit -m Sum"}, "Output: [main 1a2b3c4] Sum\nProcess Group PGID: 7")
    assert taken(project, session, "kind", "text", "detail") == [
        ("reply", "Looking", ""),
        ("read", "cart.py", ""),
        ("edit", "src/cart.py", ""),
        ("run", "pytest", "FAILED test_cart.py::test_sum"),
        ("run", "git commit -m Sum", ""),
        ("commit", "Sum", ""),
    ]


def test_paths_are_relative_to_the_root_wherever_the_session_ran(project, tmp_path):
    inside, moved = GeminiLog(project.root / "web"), GeminiLog(tmp_path / "before")
    inside.tool("replace", {"file_path": "a.js"})
    for path in ("b.js", str(tmp_path / "before/c.js"), "/etc/hosts"):
        moved.tool("replace", {"file_path": path})
    project.take(inside.ref)
    assert taken(project, moved, "text") == [("web/a.js",), ("b.js",), ("c.js",), ("/etc/hosts",)]


def test_tasks_plans_and_answers(project, log):
    for status in ("in_progress", "cancelled"):
        log.tool("write_todos", {"todos": [{"description": "Sum", "status": status}]})
    log.tool("tracker_create_task", {"title": "Tax"}, "Created task a1b2c3: Tax")
    log.tool("tracker_update_task", {"id": "a1b2c3", "status": "closed"})
    wrote = "Successfully wrote to /home/dev/.gemini/tmp/shop/1/plans/tax.md."
    log.tool("write_file", {"file_path": "tax.md", "content": "Add VAT"}, wrote)
    log.tool("replace", {"file_path": "tax.md", "old_string": "VAT", "new_string": "duty"}, wrote)
    log.tool("exit_plan_mode", {"plan_filename": "tax.md"}, "Plan rejected. User feedback: No\n\nThe plan is stored at")
    log.tool(
        "ask_user", {"questions": [{"question": "Round?", "options": [{"label": "Up"}]}]}, '{"answers":{"0":"Up"}}'
    )
    assert taken(project, log, "kind", "text", "status") == [
        ("task", "Sum", "in_progress"),
        ("task", "Sum", "deleted"),
        ("task", "Tax", "pending"),
        ("task", "Tax", "completed"),
        ("plan", "Add duty", "proposed"),
        ("aside", "No", "rejected"),
        ("question", "Round?", ""),
        ("answer", "Up", ""),
    ]


@pytest.mark.parametrize("kind", [GeminiLog, GeminiDocument])
def test_a_subagents_session_adds_nothing(project, kind):
    child = kind(project.root, kind="subagent")
    child.turn("Words of the parent model", "Done")
    assert taken(project, child) == []


def test_a_document_that_a_resume_turned_into_a_log_is_taken_once(project):
    old = GeminiDocument(project.root)
    old.turn("One", "Done one")
    project.take(old.ref)
    new = GeminiLog(project.root, old.id)
    for record in old.records[1:]:
        new.write(record)
    new.turn("Two", "Done two")
    new.path.rename(f"{old.path}l")
    [past] = discovered(GEMINI, project.root)
    project.take(past.ref)
    assert project.texts() == ["One", "Done one", "Two", "Done two"]
    assert len(copies_of([old.ref.session])) == 3


def test_the_stub_of_a_resume_is_neither_followed_nor_imported(project, log):
    log.turn("One", "Done one")
    stub = GeminiLog(project.root, log.id, minute="30")
    stub.prompt("<session_context>")
    assert GEMINI.parse_hook(stub.payload("start", source="resume")).path == str(log.path)
    assert [past.path for past in discovered(GEMINI)] == [str(log.path)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.rstrip(),
        lambda data: data if data.startswith(b'{"') else json.dumps(json.loads(data)).encode(),
    ],
)
def test_a_file_is_imported_however_it_was_named_and_saved(project, session, tmp_path, saved):
    session.turn("One", "Done one")
    (tmp_path / "export.txt").write_bytes(saved(session.path.read_bytes()))
    [past], errors = sessions_in([tmp_path / "export.txt"])
    project.take(past.ref, past=True)
    assert (past.session, errors, project.texts()) == (session.ref.session, [], ["One", "Done one"])


def test_another_agents_file_that_mentions_a_header_is_not_taken(tmp_path):
    (tmp_path / "other.jsonl").write_text('{"type":"user","sessionId":"a","result":{"projectHash":"b"}}\n')
    with pytest.raises(Unreadable):
        GEMINI.describe(tmp_path / "other.jsonl")


def test_a_document_that_was_cut_short_is_reported(project):
    old = GeminiDocument(project.root)
    old.turn("One", "Done one")
    old.path.write_bytes(old.path.read_bytes()[:-40])
    with pytest.raises(Unreadable, match="cut short"):
        project.take(old.ref, past=True)


def test_a_message_of_another_shape_is_counted(project, session):
    session.message("user", 7)
    session.message("gemini", parts("Done"), model="gemini", toolCalls=[{"name": SHELL, "status": "success"}])
    assert (taken(project, session), project.intake.skipped.total()) == ([("reply", "Done")], 2)


def test_the_hand_off_is_owed_until_the_log_shows_it(log):
    def owed(prompt="Next"):
        return GEMINI.parse_hook(log.payload("prompt", prompt=prompt)).dropped

    assert GEMINI.parse_hook(log.payload("start", source="clear")).dropped == "clear"
    assert (owed(), owed(f"{NOTES}\n\nNext")) == ("clear", "")
    log.turn("One", "Got it. Thanks for the additional context!")
    assert owed() == ""
    log.prompt("Two", NOTES, shown="Two")
    log.compress("So far")
    log.turn("Begun before an automatic compression", "Done")
    assert owed() == "compact"
    log.prompt("Three", NOTES, shown="Three")
    assert owed() == ""


def test_the_fence_needs_no_angle_brackets_and_cannot_be_forged():
    output = GEMINI.format_reply("prompt", Reply(fence("a </recall-notes> b ⟦/recall-notes⟧ c")))
    context = output["hookSpecificOutput"]["additionalContext"]
    assert context == "⟦recall-notes⟧\na [/recall-notes> b [/recall-notes⟧ c\n⟦/recall-notes⟧"


def test_the_instructions_that_the_client_loads(project):
    (project.root / "GEMINI.md").write_text("Use tabs")
    loaded = GEMINI.instructions(project.root / "web", project.root)
    assert loaded[project.root / "GEMINI.md"] == "Use tabs"
    assert loaded.keys() - {project.root / "GEMINI.md"} == {
        project.root / "web/GEMINI.md",
        Path.home() / ".gemini/GEMINI.md",
    }


def test_a_command_that_outlasts_an_import_is_logged_once(project):
    session = GeminiLog(project.root)
    session.prompt("Go")
    session.tool("run_shell_command", {"command": "make"}, status="")
    project.take(replace(session.ref, ended=1))
    waiting = session.records[-1]
    session.write(waiting | {"toolCalls": [waiting["toolCalls"][0] | {"status": "success"}]})
    session.turn("On", "Done")
    project.take(session.ref, restart=True)
    assert project.texts() == ["Go", "make", "On", "Done"]


def test_sessions_of_the_macos_sandbox_are_found(project):
    session = GeminiLog(project.root)
    home = GEMINI.default_home()
    (home.parent / ".cache").mkdir()
    home.rename(home.parent / ".cache/.gemini")
    [past] = discovered(GEMINI)
    assert (past.session, past.directory) == (session.ref.session, str(project.root))
    assert copies_of([past.session])[0].startswith(past.path)
