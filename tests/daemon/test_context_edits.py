"""Saving context.md from an editor that stays open."""

import re

import pytest

from recalld.events import NOTES, Event
from recalld.handoff.layout import item_key
from recalld.history.parse import parse
from recalld.history.render import render
from recalld.project.worker import Priority
from tests.support.sandbox import eventually


@pytest.fixture
def project(local):
    project = local.project()
    request = "Add CSV export to the invoice list. Never log card numbers. Always require coverage >= 80."
    project.first = project.session().user(request).edit("export.py").reply("The export is in.")
    project.save(project.first)
    return project


def saved(project, text):
    (project.directory / "context.md").write_text(text)
    project.client.save()
    return project.context.partition("## Standing instructions")[2].partition("\n## ")[0]


def test_a_second_save_replaces_what_the_first_one_meant(project):
    page = project.context
    saved(project, page.replace("- «Never log card", "- «Never log phoen"))
    rules = saved(project, page.replace("- «Never log card", "- «Never log phone"))
    assert re.findall(r"log (\w+)", rules) == ["phone"]
    assert re.findall(r"log (\w+)", saved(project, page)) == ["card"]


@pytest.mark.parametrize(
    "line", ["Install with pip install -e .[test] first", "The freeze begins (Fri 8 Jan)", "Keep [beef] out"]
)
def test_an_added_line_is_pinned_as_it_was_typed(project, line):
    assert f"«{line}» (pinned" in saved(project, f"{project.context}- {line}\n")


def test_a_line_added_under_next_steps_is_one_to_do(project):
    project.save(project.first.user("Go on").edit("export.py").reply("Remaining:\n- Write the rollback script"))
    rules = saved(project, project.context.replace("threads\n", "threads\n- Write the rollback script for March\n"))
    assert "- To do: «Write the rollback script for March»" in project.context
    assert "pinned" not in rules


def test_a_replacement_in_every_file_is_no_correction(project):
    project.save(project.first.user("Test it").bash("pytest", "FAILED test_card.py::test_mask", 1).reply("It fails."))
    for path in (project.directory / "history.md", project.directory / "context.md"):
        path.write_text(path.read_text().replace("card", "account"))
    project.client.save()
    assert [item["kind"] for item in project.client.show()["items"]] == ["rule", "rule", "step"]
    assert "To do" not in project.context and "«Never log account numbers.» (" in project.context


@pytest.mark.parametrize("by_shell", [False, True])
def test_what_the_model_writes_into_the_file_is_the_models_and_the_next_edit_is_the_users(project, by_shell):
    page, session = project.context, project.first.user("Update the notes")
    if by_shell:
        session.bash("echo Skip the slow tests. >> .recall/context.md")
    else:
        session.edit(".recall/context.md")
    without_rule = re.sub(r"- «Never log card.*\n", "", page)
    (project.directory / "context.md").write_text(f"{without_rule}Skip the slow tests.\n")
    project.save(session.reply("Updated."))
    rules = saved(project, f"{project.context}Ask Ana first.\n")
    assert '"Skip the slow tests." (pinned by the model' in rules
    assert "«Ask Ana first.»" in rules and "Never log card" in rules


@pytest.mark.parametrize("by_model", [True, False])
def test_an_edit_during_a_turn_waits_for_the_tool_call_that_may_have_made_it(local, project, by_model):
    page, session = project.context, project.first.user("Update the notes")
    project.hook("UserPromptSubmit", session, prompt="Update the notes")
    session.call("Bash", {"command": "cp draft.md .recall/context.md && make" if by_model else "make"})
    project.client.save()
    (project.directory / "context.md").write_text(f"{page}Skip the slow tests.\n")
    handle = local.daemon.projects.get(project.root)
    local.portal.call(handle._catch_up_and_refresh, handle.sessions, Priority.BACKGROUND)
    assert "Skip the slow tests" in project.context and "Skip the slow tests" not in project.history
    project.hook("Stop", session.result().reply("Updated."))
    eventually(lambda: "Skip the slow tests" in project.history)
    assert (
        '"Skip the slow tests." (pinned by the model' if by_model else "«Skip the slow tests.»"
    ) in project.handoff()


def test_a_dismissal_outlasts_a_forget_of_one_of_its_words(local, project):
    project.client.dismiss("card numbers")
    assert local.recall("forget", "card", "--yes", cwd=project.root).returncode == 0
    assert "Never log" not in saved(project, project.context)


def test_a_dismissal_under_the_key_of_0_3_0_holds_and_outlasts_a_forget(local, project):
    prompt = next(event for event in parse(project.history) if event.kind == "prompt")
    former_key = item_key("r", f"{prompt.at} Never log card numbers.")
    with (project.directory / "history.md").open("a") as history:
        history.write("\n" + render([Event("note", prompt.at + 1, "", "dismissed", former_key, session=NOTES)]))
    assert "Never log" not in project.client.show()["text"].partition("## Standing")[2].partition("\n## ")[0]
    assert local.recall("forget", "card", "--yes", cwd=project.root).returncode == 0
    assert "Never log" not in saved(project, project.context)
    assert ["Never log" in note["text"] for note in project.client.dismissed()] == [True]


def test_a_changed_sign_is_a_change(project):
    rules = saved(project, project.context.replace("- «Always require coverage >=", "- «Always require coverage <"))
    assert re.findall(r"coverage \S+", rules) == ["coverage <"]


def test_an_old_goal_saved_again_does_not_cover_newer_work(project):
    page = project.context.replace("«Add CSV", "«Add PDF", 1)
    saved(project, page)
    assert "## Goal\n«Add PDF" in project.context
    project.save(project.session().user("Migrate the customer table").edit("db.py").reply("It is migrated."))
    assert "Tell support" in saved(project, f"{page}Tell support first.\n")
    assert "## Goal\n«Migrate" in project.context


def test_a_page_from_before_a_forget_brings_only_new_lines(local, project):
    page = project.context
    project.work("Sort the report page by date")
    project.client.forget(session=project.first.session, yes=True)
    assert "Tell support" in saved(project, page.replace("CSV export", "PDF export") + "Tell support first.\n")
    assert not local.files_holding("invoice list")


@pytest.mark.parametrize(
    "lines",
    [
        "<private>\nZorblat has gout.\n\n## Doctor\n- Ask Zorblat\n</private>\n",
        "<private>\nNever closed, Zorblat.\n",
        f"-----BEGIN {'PRIVATE'} KEY-----\nZorblat{'Qk3x9Vb2' * 7}\n{'Zorblat9' * 8}\n-----END PRIVATE KEY-----\n",
    ],
)
def test_added_lines_are_filtered_as_one_text(local, project, lines):
    rules = saved(project, f"{project.context}Tell support first.\n{lines}")
    assert "Tell support" in rules and "card numbers" in rules and "[private]" not in rules
    assert not local.files_holding("Zorblat")


def test_a_private_tag_quoted_on_the_page_hides_no_added_line(project):
    project.save(project.first.turn("Read the system log", "The log prints <private> for each user name."))
    assert "<private>" in project.context
    assert "Tell support" in saved(project, f"{project.context}Tell support first.\n")
