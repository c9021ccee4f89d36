"""Saving context.md from an editor that stays open."""

import re

import pytest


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
