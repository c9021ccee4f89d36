"""The user has the last word."""

import itertools

from recalld.events import Event
from recalld.handoff.corrections import DISMISSED, FRESH, GOAL, PINNED, REMOVED, Corrections
from recalld.handoff.injection import without_known

MARCH_1_NOON = 1_772_366_400_000


def work(project, **options):
    session = project.session(**options).user("Add gift wrapping to the checkout. Never log card numbers.")
    return session.edit("checkout.py").todos(pending=["Photograph the paper"]).reply("Wrapping is offered.")


def test_a_dismissed_item_stays_away_until_that_is_undone(project):
    work(project)
    rule, step = project.handoff().items
    for item in (rule, step):
        project.note(item.text, item.key, status=DISMISSED)
    project.busywork(1)
    text = project.text()
    assert not text["Next steps"] + text["Standing"]
    project.note("", step.key, status=REMOVED)
    assert [item.key for item in project.handoff().items] == [step.key]


def test_a_stated_goal_holds_until_new_work_replaces_it(project):
    work(project)
    project.note("Ship the Christmas shop", GOAL, at=MARCH_1_NOON, status=GOAL)
    assert project.text()["Goal"].strip() == "«Ship the Christmas shop» (Sun 1 Mar)"
    project.session().user("continue").edit("checkout.py").reply("The ribbon is in.")
    assert "Christmas" in project.text()["Goal"]
    project.busywork(1)
    assert "report0" in project.text()["Goal"]


def test_after_a_fresh_start_only_the_standing_instructions_are_left(project):
    work(project)
    project.note("Staging is shared", "a")
    project.note("", FRESH, at=MARCH_1_NOON, status=FRESH)
    text = project.text()
    assert [line for line in text.split("\n") if line.startswith("#")] == ["# shop", "## Standing instructions"]
    assert "card numbers" in text
    assert "Staging" in text
    project.busywork(1)
    assert "report0" in project.text()["Goal"]
    assert not any(word in project.text() for word in ("rapping", "Photograph", "checkout.py"))


def test_a_chosen_branch_or_session_leads(project):
    first = work(project)
    project.busywork(2, branch="charts")
    assert "gift wrapping" in project.text("charts", lead_branch="main")["Goal"]
    assert "gift wrapping" in project.text("charts", lead_session=first.session)["Goal"]


def test_the_order_of_writing_does_not_matter():
    steps = [(1, "old", PINNED), (2, "new", PINNED), (2, "other", PINNED)]
    events = [Event("note", at, text, status, "a") for at, text, status in steps]
    assert {Corrections(order).all(PINNED)[0].text for order in itertools.permutations(events)} == {"other"}


def test_an_instruction_that_the_agent_has_already_is_not_sent_twice(project):
    work(project)
    handoff = project.handoff()
    assert "## Standing" not in without_known(handoff, "# Rules\n- Be brief\n- Do not log card numbers").markdown
    assert without_known(handoff, "- Always log card numbers\n- Never log passwords") == handoff
