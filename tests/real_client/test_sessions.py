import re

from tests.support.installations import copy_source, repository, succeeded

GOAL = "Move the overdue invoices to the archive table"
REPLY = "The overdue invoices are archived, in batches of 640 rows."


def search_as_told(conversation):
    """The command that the hand-off gives for searching."""
    return re.search(r"run: (.*recall'? search)", conversation)[1] + " batches --kind reply --json"


def test_the_second_session_starts_with_the_first_ones_goal(sandbox, claude):
    succeeded(sandbox.recall("install", "--no-service"))
    sandbox.stop()
    assert "<recall-notes>" not in claude.session(GOAL, REPLY)

    second = claude.session("hi", search_as_told)
    assert GOAL in second.partition("<recall-notes>")[2].partition("</recall-notes>")[0]
    assert f'"text": "{REPLY}"' in second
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
    second = claude.session("hi", search_as_told, lambda _: "recall doctor")
    assert second.count("</recall-notes>") == 1
    assert all(text in second for text in (GOAL, "Don't deploy", f'"text": "{REPLY}"', "Recall is working."))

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
    assert claude.session("hi").count("</recall-notes>") == 1
    assert "Saved" in claude.command("/recall:save")
    assert claude.project.history.count(GOAL) == 1
    assert "Paused" in claude.command("/recall:pause")
    assert claude.project.client.check()["paused"]
