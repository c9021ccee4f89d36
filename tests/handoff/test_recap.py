import pytest

STATE, STEP = "Gift wrapping is offered at checkout, and its tests pass.", "Next: photograph the paper."


@pytest.fixture
def session(project):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py")
    return session.reply("Wrapping is offered.")


def recap(session):
    session.record("system", subtype="away_summary", content=f"{STATE} {STEP}")


def test_a_closing_recap_is_quoted_and_gives_the_next_step(project, session):
    recap(session)
    text = project.text()
    assert f"Claude: Wrapping is offered.\nClaude's recap: {STATE} {STEP}" in text["Where we left off"]
    assert text["Next steps"].startswith(f"- Claude's recap: {STEP} [n")


def test_after_another_turn_a_recap_gives_no_next_step(project, session):
    recap(session)
    session.user("I have put the photos in place").edit("paper.html").reply("The photos are shown.")
    text = project.text()
    assert not text["Next steps"]
    assert STATE in text["Summary"]


def test_a_waiting_question_goes_before_the_recap(project, session):
    session.reply("Should wrapping cost two euros or be free for members?")
    recap(session)
    (step,) = project.handoff().items
    assert "two euros" in step.text


def test_an_earlier_session_is_told_by_its_recap_without_the_step(project, session):
    recap(session)
    project.busywork(1)
    summary = project.text(max_input_chars=10)["Summary"]
    assert f'Sun 1 Mar: Claude\'s recap: "{STATE}"' in summary
    assert STEP not in summary


def test_a_recap_that_later_turns_have_overtaken_is_left_out(project, session):
    recap(session)
    session.turn("Make the wrapping free for members").turn("Show the price of wrapping in the cart")
    assert STATE not in project.text()


def test_a_recap_that_names_no_step_gives_none(project, session):
    session.record("system", subtype="away_summary", content=f"{STATE} The branch is merged.")
    assert not project.text()["Next steps"]
