import pytest

FAILURE = "FAILED tests/test_tax.py::test_rounding - assert 10.01 == 10.0\n1 failed, 14 passed"


def failing_session(project, command="pytest -q", code=1):
    session = project.session().user("Add tax rounding to the invoice total").edit("tax.py")
    return session.bash(command, FAILURE, code).reply("Rounding is in, but one test fails.")


def test_a_failing_command_stays_with_its_error_and_date(project):
    failing_session(project)
    project.busywork(12)
    assert "Failing (2026-03-01): `pytest -q`: FAILED tests/test_tax.py::test_rounding" in project.text()["Next steps"]


@pytest.mark.parametrize(
    "rerun", ["pytest -q", "cd /project && python -m pytest 2>&1 | tail", "pytest tests/test_tax.py"]
)
@pytest.mark.parametrize("same_session", [True, False])
def test_a_later_pass_settles_it(project, rerun, same_session):
    first = failing_session(project)
    later = first if same_session else project.session()
    later.user("Fix the rounding test").edit("tax.py").bash(rerun, "15 passed").reply("It used floats.")
    assert "pytest" not in project.text()["Next steps"]


@pytest.mark.parametrize("other", ["pytest tests/test_cart.py", "ruff check ."])
def test_another_check_passing_does_not(project, other):
    failing_session(project).user("Check the cart too").bash(other, "3 passed").reply("The cart is fine.")
    assert "test_rounding" in project.text()["Next steps"]


def test_a_failure_behind_a_pipe_counts_and_an_empty_search_does_not(project):
    failing_session(project, "pytest 2>&1 | tail -3", code=0).user("Any floats left?").bash(
        "grep -rn float src", code=1
    )
    steps = project.text()["Next steps"]
    assert "test_rounding" in steps
    assert "grep" not in steps


def test_a_failed_script_stays_unless_the_model_found_another_way(project):
    session = project.session().user("Deploy the shop to staging")
    session.bash("./deploy.sh staging", "error: token expired", 1).reply("The deploy failed.")
    assert "`./deploy.sh staging`: error: token expired" in project.text()["Next steps"]
    session.user("Seed the demo data").bash("python seed.py", "No such file", 2).bash("python tools/seed.py").reply(
        "Ok."
    )
    assert "seed" not in project.text()["Next steps"]
    assert "deploy.sh" in project.text()["Next steps"]


def test_tasks_stay_until_closed(project):
    session = project.session().user("Build the coupon feature for checkout").edit("coupons.py")
    session.todos(pending=["Validate coupon expiry", "Document coupon stacking", "Translate the receipt"])
    session.todos(completed=["Validate coupon expiry"], pending=["Document coupon stacking", "Translate the receipt"])
    session.reply("Stopping here.")
    project.session().user("Write the docs").edit("docs/coupons.md").reply("Done: coupon stacking is documented.")
    project.busywork(12)
    assert project.text()["Next steps"].strip() == "- Task (2026-03-01): Translate the receipt"


def test_a_task_closed_in_a_later_session_goes(project):
    project.session().user("Build the coupon feature").todos(pending=["Translate the receipt"]).reply("Stopping here.")
    project.session().user("continue").edit("fr.po").todos(completed=["Translate the receipt"]).reply("Finished.")
    assert not project.text()["Next steps"]


def test_a_question_stays_with_its_options_until_answered(project):
    session = project.session().user("Speed up the product search").read("search.py")
    session.reply("The query scans every row.\n\nOptions:\n1. Add a trigram index\n2. Cache hot queries\n\nWhich one?")
    steps = project.text()["Next steps"]
    assert steps.strip() == "- Unanswered: Which one?\n  - (1) Add a trigram index\n  - (2) Cache hot queries"
    session.user("let's do 2").edit("search.py").reply("Hot queries now come from memory.")
    assert not project.text()["Next steps"]
    assert "«let's do 2» — Cache hot queries" in project.text()["Rules"]


def test_a_question_outlasts_other_work_until_a_session_takes_it_up(project):
    session = project.session().user("Add retry logic to the uploader").edit("upload.py")
    session.reply("Uploads are retried. Should the attempt limit be configurable?")
    project.busywork(2)
    assert (
        project.text()["Next steps"].strip() == "- Unanswered (2026-03-01): Should the attempt limit be configurable?"
    )
    project.session().user("Make the attempt limit configurable").edit("settings.py").reply("Done.")
    assert not project.text()["Next steps"]


def test_a_question_from_the_tool_waits_too(project):
    question = {"question": "Which currency is the default?", "options": [{"label": "Euro"}, {"label": "Yen"}]}
    session = (
        project.session().user("Add currencies to the price list").call("AskUserQuestion", {"questions": [question]})
    )
    assert "Unanswered: Which currency is the default? (Euro / Yen)" in project.text()["Next steps"]
    session.result(details={"answers": {question["question"]: "Yen"}}).edit("prices.py").reply("Prices are in yen.")
    assert not project.text()["Next steps"]


def test_an_announced_step_survives_a_commit_but_not_its_completion(project):
    session = project.session().user("Add the refund endpoint").edit("refunds.py")
    session.reply("The endpoint is in.\n\nNext steps:\n- Notify the warehouse about returned parcels")
    session.user("commit").bash("git commit -m x", "[main 1a2b3c4] Add refunds").reply("Committed.")
    assert "Notify the warehouse" in project.text()["Next steps"]
    project.session().user("go on").edit("warehouse.py").reply("The warehouse hears of every returned parcel.")
    assert not project.text()["Next steps"]


def test_a_plan_is_open_until_carried_out(project):
    plan = "# Plan: Split the cart module\n\n### 1. Move the totals\n\n### 2. Move the discounts"
    project.session().user("The cart module is too large").call("ExitPlanMode", {"plan": plan}).interrupt()
    assert "not carried out: Split the cart module: 1. Move the totals" in project.text()["Next steps"]
    project.session().user(f"Implement the following plan:\n{plan}").edit("totals.py").reply("The cart is split.")
    assert not project.text()["Next steps"]


def test_a_plan_carried_out_through_the_shell_is_not_open(project):
    session = project.session().user("Implement the following plan:\n# Rename the tabs")
    for number in range(4):
        session.bash(f"sed -i s/old/new/ tab{number}.html")
    session.reply("The tabs have their new names.")
    assert not project.text()["Next steps"]


def test_an_interrupted_turn_says_so(project):
    session = project.session().user("Rename the order states").edit("orders.py")
    session.reply("Let me update the fixtures.").interrupt()
    text = project.text()
    assert "Last request (interrupted): «Rename the order states»" in text["Where we left off"]
    assert "Was about to: Let me update the fixtures." in text["Next steps"]
    session.user("carry on").edit("fixtures.py").reply("The states are renamed everywhere.")
    assert "Last request (finished)" in project.text()
    assert not project.text()["Next steps"]


def test_resolved_conflicts_are_no_failure(project):
    session = project.session().user("Bring in the changes from the release branch")
    session.bash("git merge release", "CONFLICT (content): Merge conflict in cart.py", 1)
    assert "git merge" in project.text()["Next steps"]
    session.edit("cart.py").reply("Both sides are kept.")
    assert not project.text()["Next steps"]


def test_a_question_is_still_one_when_a_remark_follows_it(project):
    project.session().user("Speed up the search").read("a.py").reply("Want me to add a trigram index? It is quick.")
    assert "Unanswered: Want me to add a trigram index?" in project.text()["Next steps"]
