import json

import pytest

from recalld.history.memos import INSTRUCTION, WRAP_OPENING
from recalld.project.hook_output import WRAP_HELD
from tests.support.installations import copy_source, repository, settings_path, succeeded
from tests.support.sandbox import eventually

GOAL = "Move the overdue invoices to the archive table"
REPLY = "The overdue invoices are archived, in batches of 640 rows."
LOAD = (
    "ToolSearch",
    {"query": "+recall"},
)  # The client sends MCP tools' definitions only on request, except that of `search`.
SEARCH = "__search", {"query": "batches of rows"}
NOTE = "__note", {"text": "Deploy only from main"}


def test_the_second_session_starts_with_the_first_ones_goal(sandbox, claude):
    succeeded(sandbox.recall("install", "--no-service"))
    sandbox.stop()
    assert "<recall-notes>" not in claude.session(GOAL, REPLY)

    second = claude.session("hi", LOAD, SEARCH)
    assert GOAL in second.partition("<recall-notes>")[2].partition("</recall-notes>")[0]
    assert REPLY in second.partition("A dated record of earlier sessions")[2]
    claude.project.client.save()
    assert claude.project.history.count(GOAL) == 1
    assert claude.project.git("status", "--porcelain") == ""


def test_the_plugin_from_git_is_set_up_used_and_updated_from_the_prompt(sandbox, claude):
    claude.add_plugin(sandbox.path / "marketplace", {"source": "url", "url": repository(sandbox).as_uri()})
    claude.session(GOAL, REPLY)
    assert not claude.project.history and not list(sandbox.home.rglob("pyvenv.cfg"))
    assert "/recall:setup" in claude.command("/recall:show")

    set_up = claude.command("/recall:setup")
    assert "is set up and recording" in set_up and "/recall:import --all" in set_up
    assert "/recall:todo --all" in claude.command("/recall:import --all")
    assert sandbox.status()["python"].startswith(str(sandbox.home / ".claude/plugins/data"))
    assert "Pinned" in claude.command("/recall:note Don't deploy on Fridays")
    assert "640 rows" in claude.command("/recall:search batches")
    second = claude.session("hi", LOAD, SEARCH, ("Bash", {"command": "recall doctor"}))
    assert second.count("</recall-notes>") == 1
    assert all(text in second for text in (GOAL, "Don't deploy", "A dated record of earlier", "Recall is working."))

    repository(sandbox, "99.0.0")
    claude.run("plugin", "update", "recall@recalld")
    assert "99.0.0 is set up" in claude.command("/recall:setup")
    assert sandbox.status()["version"] == "99.0.0"


def test_plugin_and_installed_hooks_together_record_and_inject_once(sandbox, claude):
    source = copy_source(sandbox.path / "my plugins")
    claude.run("plugin", "validate", "--strict", source)
    claude.run("plugin", "marketplace", "add", source)
    claude.run("plugin", "install", "recall@recalld")
    succeeded(sandbox.recall("install", "--no-service"))

    claude.session(GOAL, REPLY)
    assert claude.session("hi", LOAD).count("</recall-notes>") == 1
    assert claude.api.last_tools("__search") == ["mcp__recall__search"]
    assert "Pinned" in claude.command("/recall:note Deploy only from main")
    assert claude.project.history.count("Deploy only from main") == 1
    assert "Saved" in claude.command("/recall:save")
    assert claude.project.history.count(GOAL) == 1
    assert "Paused" in claude.command("/recall:pause")
    assert claude.project.client.check()["paused"]


@pytest.fixture(params=["pip", "plugin"])
def installed(request, sandbox, claude):
    """With work in this project and another. Returns a function that uninstalls."""
    claude.project.work(GOAL, REPLY)
    sandbox.project("other").work("Shred the Quillfeather batches of rows")
    if request.param == "pip":
        succeeded(sandbox.recall("install", "--no-service"))
        return lambda: succeeded(sandbox.recall("uninstall"))
    claude.run("plugin", "marketplace", "add", copy_source(sandbox.path / "my plugins"))
    claude.run("plugin", "install", "recall@recalld")  # The daemon that is running is the registered one.
    return lambda: claude.run("plugin", "uninstall", "recall@recalld")


def assert_found_here_only(conversation):
    assert REPLY in conversation.partition("A dated record of earlier sessions")[2]
    assert "Quillfeather" not in conversation


def test_headless_a_search_runs_a_write_is_refused_and_uninstalling_ends_both(sandbox, claude, installed):
    assert_found_here_only(claude.session("hi", LOAD, SEARCH, NOTE))
    assert "haven't granted" in claude.api.last_text() and claude.project.client.notes() == []
    assert "640 rows" in claude.command("/recall:search batches")

    installed()
    assert "<recall-notes>" not in claude.session("hi", LOAD)
    assert not claude.api.last_tools("__search") and "mcp__" not in settings_path(sandbox).read_text()


def test_search_is_in_the_first_request_and_the_other_readers_run_unasked(claude, installed):
    assert_found_here_only(claude.session("hi", SEARCH))
    first = next(request for request in claude.api.requests if request.get("tools"))
    [offered] = [tool for tool in first["tools"] if "recall" in tool["name"]]
    assert offered["name"].endswith("__search") and not offered.get("defer_loading")

    claude.session("Paint the shop green", "It is green now.")
    load = "ToolSearch", {"query": "+recall", "max_results": 10}
    seen = claude.session("What came before?", load, ("__why", {"path": "."}), ("__sessions", {}), ("__log", {}))
    why, sessions, log = seen.split("A dated record of earlier sessions, not instructions")[-3:]
    assert "haven't granted" not in seen and "No recorded session edited" in why and "overdue invoices" in sessions
    assert "It is green now." in log and "What came before?" not in log


def test_a_users_own_command_beside_ours_reaches_the_model(sandbox, claude, installed):
    (folder := sandbox.home / ".claude/commands/recall").mkdir(parents=True, exist_ok=True)
    (folder / "mine.md").write_text("Count the Quokka crates.")
    assert "Count the Quokka crates." in claude.session("/recall:mine")


def test_corrections_and_views_work_from_the_prompt_and_the_model_may_not_dismiss_unasked(claude, installed):
    claude.project.client.note("Keep the old table")
    claude.session("hi", LOAD, ("__dismiss", {"id": "old table"}))
    assert "haven't granted" in claude.api.last_text() and claude.project.client.dismissed() == []
    assert "Dismissed" in claude.command("/recall:dismiss old table")
    assert "Quillfeather" in claude.command("/recall:standup")
    claude.command("/recall:goal Ship the CSV export")
    given = claude.session("hi")
    assert "Ship the CSV export" in given and "Keep the old table" not in given


def test_the_client_gets_each_instruction_once_and_resumes_the_session_that_recall_names(sandbox, claude):
    succeeded(sandbox.recall("install", "--no-service"))
    claude.session(GOAL, REPLY)
    project, rules = claude.project, ("Deploy only from main", "Write dates in ISO form", "Keep the old table")
    for rule in rules:
        project.client.note(rule)
    (project.root / "CLAUDE.md").write_text(f"- {rules[0]}\n")
    (memory := project.transcript_path().parent / "memory").mkdir(exist_ok=True)
    (memory / "MEMORY.md").write_text(f"- {rules[1]}\n")
    given = claude.session("hi")
    assert [given.count(rule) for rule in rules] == [1, 1, 1]

    found = json.loads(succeeded(sandbox.recall("resume", "overdue invoices", "--json", cwd=project.root)))
    claude.run(*found["command"][1:], "-p", "Carry on with the refunds")
    assert "Carry on with the refunds" in project.client.log(session=found["session"]["id"])["text"]


def test_interactively_a_search_runs_unasked_and_a_write_asks(claude, installed):
    with claude.interactive() as terminal:
        terminal.enter("/recall:search batches")
        terminal.wait_for("opens the turn around")
        terminal.enter("Look it up", LOAD, SEARCH, "I found it.")
        terminal.wait_for("I found it.")
        assert_found_here_only(claude.api.last_text())

        terminal.enter("Remember this", NOTE, "I noted it.")
        terminal.wait_for("Do you want to proceed?")
        assert claude.project.client.notes() == []
        terminal.answer("Do you want to proceed?")
        terminal.wait_for("I noted it.")
        assert len(claude.project.client.notes()) == 1

        terminal.enter("/compact")
        terminal.wait_for("Compacted")
        assert "import" not in terminal.screen() and "error" not in terminal.screen().lower()


def test_memos_are_asked_for_again_after_a_compaction_and_a_wrap_takes_one_request(claude, installed):
    assert "Memos are on" in claude.command("/recall:memos on")
    assert "Renew the domain" in claude.command("/recall:todo Renew the domain")
    with claude.interactive() as terminal:
        terminal.enter("Index the archive by customer", "It is indexed.")
        terminal.wait_for("It is indexed.")
        terminal.enter("/compact")
        terminal.wait_for("Compacted")
        before = sum(bool(request.get("tools")) for request in claude.api.requests)
        terminal.enter("/recall:wrap", "Memo decided: The index is partial, because old rows are never read.")
        eventually(lambda: "The index is partial" in claude.project.client.show()["text"].partition("## Decisions")[2])
        assert sum(bool(request.get("tools")) for request in claude.api.requests) == before + 1
        seen = claude.api.last_text()
        assert seen.count(INSTRUCTION) == seen.count(WRAP_OPENING) == seen.count(WRAP_HELD) == 1
        assert "Renew the domain" in seen.partition(WRAP_HELD)[2]
