import json
import shutil

import pytest

from recall_client import RecallError, mcp
from recall_client.cli import slash
from tests.support.installations import succeeded
from tests.support.sandbox import context_of

RULE = "Never push to the release branch."


@pytest.fixture
def project(local):
    project = local.project()
    session = project.session(start="2026-03-02T09:00").turn(RULE, "Understood.")
    session.user("Move the invoices to the archive table").edit("archive.py")
    session.todos(pending=["Write the rollback script", "Write the migration guide"]).reply("The invoices are moved.")
    project.save(session)
    return project


def run(project, *arguments):
    return succeeded(project.sandbox.recall(*arguments, cwd=project.root))


def page(project):
    return project.client.show()["text"]


def lose_everything_but_the_files(project):
    project.sandbox.stop()
    for folder in [*project.sandbox.state.glob("projects/*/caches"), *project.sandbox.state.glob("handoffs")]:
        shutil.rmtree(folder)
    project.client.import_()


def test_corrections_survive_a_restart_lost_caches_and_an_import_and_can_then_be_undone(project):
    note = project.client.note("Deploy on Fridays")["id"]
    before = page(project)
    run(project, "dismiss", "rollback")
    rule = json.loads(run(project, "dismiss", "release branch", "--json"))["id"]
    run(project, "note", "--edit", note, "Deploy", "on", "Mondays")
    run(project, "goal", "Ship", "the", "CSV", "export")
    corrected = page(project)
    assert "«Ship the CSV export»" in corrected and "Mondays" in corrected and "migration guide" in corrected
    assert "rollback" not in corrected and "Fridays" not in corrected and f"[{rule}]" not in corrected
    lose_everything_but_the_files(project)
    assert page(project) == corrected
    assert corrected.strip() in project.context
    for item in json.loads(run(project, "dismiss", "--list", "--json")):
        run(project, "dismiss", "--undo", item["id"])
    run(project, "note", "--undo", note)
    run(project, "goal", "--undo")
    lose_everything_but_the_files(project)
    assert page(project) == before and "Nothing was dismissed" in run(project, "dismiss", "--list")


def test_fresh_leaves_the_instructions_and_the_search(project):
    before = page(project)
    run(project, "fresh")
    lose_everything_but_the_files(project)
    assert RULE in page(project) and "invoices" not in page(project) and "rollback" not in page(project)
    assert "archive table" in run(project, "search", "invoices")
    run(project, "fresh", "--undo")
    assert page(project) == before


def test_words_that_fit_several_items_list_them_and_change_nothing(project):
    before = page(project)
    done = project.sandbox.recall("dismiss", "write", cwd=project.root)
    assert done.returncode == 1 and "rollback" in done.stderr and "migration guide" in done.stderr
    assert page(project) == before
    run(project, "dismiss", f"[{done.stderr.splitlines()[1].split()[0]}]")
    assert "rollback" not in page(project) and "migration guide" in page(project)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["dismiss"], 2),
        (["dismiss", "zebra"], 1),
        (["dismiss", "--undo", "t123"], 1),
        (["goal"], 2),
        (["goal", "--undo"], 1),
        (["goal", "word " * 300], 1),
        (["fresh", "--undo"], 1),
        (["note", "--edit", "abc123"], 2),
        (["note", "--edit", "abc123", "--list"], 2),
        (["note", "--edit", "goal", "text"], 1),
        (["note", "--undo", "abc123"], 1),
    ],
)
def test_a_mistake_is_refused_and_records_nothing(project, arguments, status):
    before = project.history
    done = project.sandbox.recall(*arguments, cwd=project.root)
    assert done.returncode == status and "unexpected" not in done.stderr and "internal" not in done.stderr
    assert project.history == before


def test_a_dismissed_or_removed_note_comes_back(project):
    note = project.client.note("Deploy on Fridays")["id"]
    for away, back in ((["dismiss", note], "dismiss"), (["note", "--remove", note], "note")):
        assert f"recall {back} --undo {note}" in run(project, *away)
        assert "Fridays" not in page(project) and "Fridays" in run(project, "dismiss", "--list")
        run(project, back, "--undo", note)
        assert "Fridays" in page(project) and project.client.dismissed() == []


def test_a_dismissal_keeps_no_words_of_a_forgotten_session(project):
    item = project.client.dismiss("rollback")
    assert {hit["agent"] for hit in project.client.search("rollback")} == {"claude"}
    project.client.forget(session=project.client.sessions()[0]["id"], yes=True)
    assert not [path for path in project.sandbox.files_holding("rollback") if ".claude" not in str(path)]
    assert "1 dismissed item" in run(project, "dismiss", "--list")
    run(project, "dismiss", "--undo", item["id"])


def test_a_step_in_the_standup_can_be_dismissed_from_another_branch(project):
    project.git("checkout", "-qb", "refunds")
    side = project.session(start="2026-03-01T09:00", branch="refunds")
    project.save(side.user("Add partial refunds to the checkout").edit("refunds.py").reply("Refunds work."))
    first, second = project.client.standup(0)[0]["open"]
    assert first not in project.client.show()["items"]
    project.client.dismiss(first["id"])
    assert project.client.standup(0)[0]["open"] == [second]


def test_a_secret_in_a_goal_or_a_reworded_note_is_never_written(project):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    project.client.goal(f"Rotate {secret}")
    project.client.reword(project.client.note("Rotate it")["id"], f"Rotate {secret}")
    assert not project.sandbox.files_holding(secret)


def test_what_the_model_pins_is_not_the_users_until_the_user_rewords_it(project):
    tools = {tool.name: tool for tool in mcp.tools(project.client)}
    tools["note"].call({"text": "Deploy on Fridays"})
    [note] = project.client.notes()
    assert note["by_model"] and "«Deploy" not in page(project) and "by the model" in run(project, "note", "--list")
    project.client.reword(note["id"], "Deploy on Mondays")
    assert "«Deploy on Mondays»" in page(project)
    step = next(item for item in project.client.show()["items"] if "rollback" in item["text"])
    assert not tools["dismiss"].read_only and "rollback" in tools["dismiss"].call({"id": step["id"]})
    assert "rollback" not in page(project)


def test_slash_commands_keep_the_text_as_typed(project):
    def ask(name, typed=""):
        return slash.answer(name, typed, str(project.root))

    text = 'Don\'t pass --json or "C:\\tmp"'
    ask("goal", text)
    ask("note", f"--edit {project.client.note('Old')['id']} {text}")
    assert page(project).count(text) == 2
    assert "/recall:dismiss --undo" in ask("dismiss", "rollback") and "rollback" in ask("dismiss")
    assert "/recall:fresh --undo" in ask("fresh")


def test_show_leads_with_a_branch_or_session_and_writes_nothing(project):
    side = project.session(start="2026-03-01T09:00", branch="ada/refunds")
    project.save(side.user("Add partial refunds to the checkout").edit("refunds.py").reply("Refunds work."))
    written = project.context
    for option in (["--branch", "ada/refunds"], ["--branch", "refunds"], ["--session", side.session[:6]]):
        assert "## Goal\n«Add partial refunds" in run(project, "show", *option)
    assert "## Goal\n«Add partial refunds" not in page(project) and project.context == written
    for choice in ({"branch": "nowhere"}, {"session": "zzzz"}, {"session": "notes"}):
        with pytest.raises(RecallError, match="recall sessions"):
            project.client.show(**choice)


def test_show_says_so_when_the_chosen_session_has_nothing_left(project):
    history = project.directory / "history.md"
    history.write_text("<!-- recall/1 session=emptied-by-hand -->\n\n" + history.read_text())
    with pytest.raises(RecallError, match="session emptied- has no work"):
        project.client.show(session="emptied")


@pytest.mark.parametrize("place", ["CLAUDE.md", "CLAUDE.local.md", "imported", "user", "auto memory"])
def test_an_instruction_that_the_agent_loads_itself_is_not_sent_again(project, place):
    def sent():
        project.client.save()
        [left] = project.sandbox.state.glob("handoffs/*.json")
        contexts = project.handoff(), context_of(json.loads(left.read_text())["attended"])
        assert all("Keep the old table" in context for context in contexts)
        return [f"- «{RULE}" in context for context in contexts]

    project.client.note("Keep the old table")
    path = {
        "imported": project.root / "AGENTS.md",
        "user": project.sandbox.home / ".claude/CLAUDE.md",
        "auto memory": project.transcript_path().parent / "memory/MEMORY.md",
    }.get(place, project.root / place)
    (project.root / "CLAUDE.md").write_text(f"@AGENTS.md\n\n<!-- {RULE} -->\n\nPush to the release branch.\n")
    assert sent() == [True, True]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\ufeff# Rules\r\n- Use tabs\r\n- Do not push to the release branch\r\n")
    assert sent() == [False, False]
    assert f"- «{RULE}" in project.context
