import pytest

from tests.support.installations import copy_source, repository, settings_path, succeeded

GOAL = "Move the overdue invoices to the archive table"
REPLY = "The overdue invoices are archived, in batches of 640 rows."
LOAD = "ToolSearch", {"query": "+recall"}  # The client sends MCP tools' definitions only on request.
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

    assert "is set up and recording" in claude.command("/recall:setup")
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
