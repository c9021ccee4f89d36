"""Search and first-prompt recall, as the daemon serves them."""

import pytest

from tests.support.sandbox import context_of

ASK = "Why did the webhook retries overflow the Redis queue?"


@pytest.fixture
def project(local):
    project = local.project()
    project.session(start="2025-01-01").turn(
        "The webhook retries overflow the Redis queue. Find out why.",
        "The webhook retries overflow the Redis queue because the backoff resets on every deploy.",
    )
    for day in range(1, 29):
        project.session(start=f"2026-02-{day:02}").turn(
            f"Restyle page {day} of the catalogue", f"Page {day} has new fonts."
        )
    project.client.import_([*project.transcript_path().parent.iterdir()])
    return project


def prompt(project, session, text):
    return context_of(project.hook("UserPromptSubmit", session, prompt=text))


@pytest.mark.parametrize(("greeting", "cold"), [("hi", False), ("yes, please resume", False), ("hi", True), ("", True)])
def test_only_the_first_real_prompt_brings_passages(local, project, greeting, cold):
    session = project.session()
    project.client.search("indexed")
    if cold:
        local.stop()
    project.hook("SessionStart", session, source="startup")
    if greeting:
        assert prompt(project, session, greeting) == ""
        project.work(greeting, session=session)
    else:
        local.start()
    passages = prompt(project, session, ASK)
    assert "Wed 1 Jan 2025" in passages
    assert "backoff resets" in passages.partition("<recall-notes>")[2]
    assert len(passages.encode()) <= 2000
    assert prompt(project, session, ASK) == ""


def test_the_user_is_told_in_one_line_what_was_brought(project):
    notice = project.hook("UserPromptSubmit", project.session(), prompt=ASK)["systemMessage"]
    assert notice.startswith("Recall: reminded the agent of Wed 1 Jan 2025 (")
    assert "webhook retries" in notice and "\n" not in notice


def test_it_is_silent_on_other_matters_and_when_turned_off(project):
    assert prompt(project, project.session(), "Translate the onboarding emails into Portuguese") == ""
    project.configure(recall_on_prompt=False)
    assert prompt(project, project.session(), ASK) == ""


def test_persian_is_found_without_its_half_space(local):
    project = local.project()
    project.work("فهرست کتاب\u200cها را مرتب کن")
    assert project.client.search("کتابها")


def test_search_all_and_the_latest_turn(local, project):
    other = local.project("other")
    other.hook("Stop", other.session().turn("Move the Redis cache to another host"))
    assert {hit["project"] for hit in other.client.search("redis")} == {str(other.root)}
    assert {hit["project"] for hit in other.client.search("redis", all=True)} == {str(other.root), str(project.root)}
