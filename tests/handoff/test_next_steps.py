import re

import pytest

FAILURE = "FAILED tests/test_tax.py::test_rounding - assert 10.01 == 10.0\n1 failed, 14 passed"


def open_work(project):
    text = project.text()
    return text["Next steps"] + text["Left open earlier"]


def failing_session(project, command="pytest -q", code=1):
    session = project.session().user("Add tax rounding to the invoice total").edit("tax.py")
    return session.bash(command, FAILURE, code).reply("Rounding is in, but one test fails.")


def test_a_failing_check_stays_with_its_error_its_date_and_its_id(project):
    failing_session(project)
    (first,) = project.handoff().items
    project.busywork(12)
    assert not project.text()["Next steps"]
    steps = project.text()["Left open earlier"]
    assert "Sun 1 Mar: `pytest -q` last failed: FAILED tests/test_tax.py::test_rounding" in steps
    assert steps.strip().endswith(f"[{first.id}]")


@pytest.mark.parametrize(
    ("failed", "rerun"),
    [
        ("pytest -q", "pytest -q"),
        ("pytest -q", "cd /project && python -m pytest 2>&1 | tail"),
        ("pytest tests/test_tax.py::test_rounding", "uv run pytest tests/"),
        ("go test -run TestTax ./tax -timeout 60s", "go test ./..."),
        ("npx vitest run tax", "npm test"),
        ("pytest", "make test"),
        ("cd backend && npm test", "cd /project/backend && npm test"),
    ],
)
@pytest.mark.parametrize("same_session", [True, False])
def test_the_same_or_a_wider_check_settles_it(project, failed, rerun, same_session):
    first = failing_session(project, failed)
    assert "failed, and nothing has changed since" in project.text()["Next steps"]
    later = first if same_session else project.session()
    later.user("Fix the rounding test").edit("tax.py").bash(rerun, "15 passed").reply("It used floats.")
    assert not open_work(project)


@pytest.mark.parametrize(
    ("failed", "other"),
    [
        ("pytest", "pytest tests/test_cart.py"),
        ("pytest", "pytest -k login"),
        ("pytest", "pytest --lf"),
        ("pytest", "pytest --collect-only"),
        ("pytest", "ruff check ."),
        ("pytest", "npm test"),
        ("cargo test", "cargo check"),
        ("cargo test", "cargo test login"),
        ("cargo test", "cargo test --no-run"),
        ("npm test", "npm run check"),
        ("npm test", "npm test --workspace=web"),
        ("cd backend && npm test", "cd frontend && npm test"),
        ("go test ./...", "go test -run=TestLogin ./..."),
        ("go test ./...", "go test ."),
        ("mvn test", "mvn test -Dtest=LoginTest"),
        ("pytest", "pytest --ignore=tests/test_tax.py"),
        ("pytest", "pytest --deselect=tests/test_tax.py::test_rounding"),
        ("npm test", "npm run test:unit"),
    ],
)
def test_another_or_a_narrower_check_does_not(project, failed, other):
    failing_session(project, failed).user("Check the cart too").bash(other, "3 passed").reply("The cart is fine.")
    assert re.search(f"`{re.escape(failed)}` (last )?failed", open_work(project))


def test_after_a_commit_a_failing_test_stays_and_a_linters_complaint_goes(project):
    session = failing_session(project).user("Ship it").bash("ruff check", "tax.py:3:1: F401 unused import", 1)
    session.edit("tax.py").bash("git commit -am x", "[main 1a2b3c4] Round tax").reply("Committed.")
    (step,) = project.handoff().items
    assert step.text.startswith("Sun 1 Mar: `pytest -q` last failed")
    assert step.text.endswith("(a commit was made since)")


def test_nor_does_a_timeout(project):
    session = failing_session(project).user("Try once more")
    session.bash("pytest -q", "Command timed out after 2m 0s", 143).reply("It hung.")
    assert "test_rounding" in project.text()["Next steps"]


def test_a_failure_behind_a_pipe_counts_and_an_empty_search_does_not(project):
    session = failing_session(project, "pytest 2>&1 | tail -3", code=0)
    session.user("Any floats left?").bash("grep -rn float src", code=1).reply("None.")
    steps = project.text()["Next steps"]
    assert "test_rounding" in steps
    assert "grep" not in steps


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pnpm test", "ERROR This project is configured to use bun"),
        ("pytst", "bash: pytst: command not found"),
        ("python seed.py", "No such file"),
    ],
)
def test_a_mistyped_or_exploratory_command_is_no_step(project, command, output):
    session = project.session().user("Seed the demo data").edit("seed.py")
    session.bash(command, output, 1).bash("python tools/seed.py").reply("The data is in.")
    assert not open_work(project)


def test_a_task_stays_until_later_work_does_it(project):
    session = project.session().user("Build the coupon feature for checkout").edit("coupons.py")
    session.todos(pending=["Validate coupon expiry", "Document coupon stacking", "Translate the receipt"])
    session.todos(completed=["Validate coupon expiry"], pending=["Document coupon stacking", "Translate the receipt"])
    session.reply("Stopping here.")
    project.session().user("Write the docs").edit("docs/coupons.md").reply("Done: coupon stacking is documented.")
    project.busywork(2)
    assert [item.text for item in project.handoff().items] == ["Sun 1 Mar: Open task: Translate the receipt"]


def test_a_task_closed_in_a_later_session_goes(project):
    project.session().user("Build the coupon feature").todos(pending=["Translate the receipt"]).reply("Stopping here.")
    project.session().user("continue").edit("fr.po").todos(completed=["Translate the receipt"]).reply("Finished.")
    assert not open_work(project)


def test_a_question_stays_with_its_options_until_answered(project):
    session = project.session().user("Speed up the product search").read("search.py")
    session.reply("The query scans every row.\n\nOptions:\n1. Add a trigram index\n2. Cache hot queries\n\nWhich one?")
    (step,) = project.handoff().items
    assert step.text.endswith("no answer: Options:\n1. Add a trigram index\n2. Cache hot queries\nWhich one?")
    session.user("let's do 2").edit("search.py").reply("Hot queries now come from memory.")
    text = project.text()
    assert not text["Next steps"]
    assert "2. Cache hot queries\n  Which one?" in text["Summary"]


def test_a_question_is_still_one_when_a_remark_follows_it_and_a_pleasantry_is_none(project):
    session = project.session().user("Speed up the search").read("a.py")
    session.reply("Want me to add a trigram index? It is quick.")
    assert "Want me to add a trigram index?" in project.text()["Next steps"]
    session.user("yes").edit("a.py").reply("The index is in.\n\nIs there anything else you need?")
    assert not open_work(project)


def test_a_question_from_the_tool_waits_too(project):
    question = {"question": "Which currency is the default?", "options": [{"label": "Euro"}, {"label": "Yen"}]}
    session = project.session().user("Add currencies to the price list")
    session.call("AskUserQuestion", {"questions": [question]})
    assert '"Which currency is the default?" (Euro / Yen)' in project.text()["Next steps"]
    session.result(details={"answers": {question["question"]: "Yen"}}).edit("prices.py").reply("Prices are in yen.")
    text = project.text()
    assert not text["Next steps"]
    assert '(asked "Which currency is the default?") «Yen»' in text["Where we left off"]


def test_an_announced_step_survives_a_commit_but_not_its_completion(project):
    session = project.session().user("Add the refund endpoint").edit("refunds.py")
    session.reply("The endpoint is in.\n\nNext steps:\n- Notify the warehouse about returned parcels")
    session.user("commit").bash("git commit -m x", "[main 1a2b3c4] Add refunds").reply("Committed.")
    assert "Notify the warehouse" in project.text()["Next steps"]
    project.session().user("go on").edit("warehouse.py").reply("The warehouse hears of every returned parcel.")
    assert not open_work(project)


def test_what_the_user_put_off_stays_until_it_is_done(project):
    session = project.session().user("Add the refund endpoint").edit("refunds.py").reply("It is in.")
    session.user("We can do the warehouse notification later.").reply("Noted.")
    assert "«We can do the warehouse notification later.»" in project.text()["Next steps"]
    session.user("Now the warehouse notification").edit("warehouse.py").reply("It is sent.")
    assert not open_work(project)


def test_a_plan_is_open_until_carried_out(project):
    plan = "# Plan: Split the cart module\n\n### 1. Move the totals\n\n### 2. Move the discounts"
    project.session().user("The cart module is too large").call("ExitPlanMode", {"plan": plan}).interrupt()
    assert "Split the cart module; 1. Move the totals; 2. Move the discounts" in project.text()["Next steps"]
    project.session().user(f"Implement the following plan:\n{plan}").edit("totals.py").reply("The cart is split.")
    assert not open_work(project)


def test_a_plans_check_by_hand_is_open_until_the_user_says_more(project):
    plan = "# Add badges\n\n## Verification\n1. `npm test`\n2. Manual: open the cart and look at the badge"
    session = project.session().user(f"Implement the following plan:\n{plan}").edit("badge.js").reply("It is in.")
    assert "open the cart and look at the badge" in project.text()["Next steps"]
    session.turn("The badge looks right in the cart")
    assert not open_work(project)


def test_a_plan_carried_out_through_the_shell_is_not_open(project):
    session = project.session().user("Implement the following plan:\n# Rename the tabs")
    for number in range(4):
        session.bash(f"sed -i s/old/new/ tab{number}.html")
    session.reply("The tabs have their new names.")
    assert not open_work(project)


def test_an_interrupted_turn_says_so(project):
    session = project.session().user("Rename the order states").edit("orders.py")
    session.reply("Let me update the fixtures.").read("fixtures.py").interrupt()
    text = project.text()
    assert "Let me update the fixtures.\n(interrupted; changed orders.py)" in text["Where we left off"]
    assert "«Rename the order states»" in text["Next steps"]
    session.user("carry on").edit("fixtures.py").reply("The states are renamed everywhere.")
    assert not open_work(project)


def test_a_question_is_not_open_once_the_user_has_typed_after_it(project):
    session = project.session().user("Merge the wrapping branch").edit("a.py").reply("Merge it without a review?")
    assert project.text()["Next steps"]
    session.record("attachment", attachment={"type": "queued_command", "prompt": "yes", "commandMode": "prompt"})
    assert not open_work(project)


def test_a_question_that_ends_a_list_of_offers_comes_with_it(project):
    session = project.session().user("Upgrade the packages").edit("package.json")
    session.reply("They are upgraded.\n\nDo you want me to:\n1. Commit the lockfile\n2. Open a PR\n\nOr leave that?")
    assert "2. Open a PR\n  Or leave that?" in project.text()["Next steps"]


def test_a_plans_outline_has_its_steps_and_not_what_it_quotes(project):
    plan = "# Move the guide\n## 1. Copy it\n### 1.1 Front matter\n```\n# Style guide\n```\n## 2. Link it"
    project.session().user("Move the style guide").call("ExitPlanMode", {"plan": plan}).interrupt()
    assert ": Move the guide; 1. Copy it; 2. Link it [" in project.text()["Next steps"]


@pytest.mark.parametrize(
    "reply",
    [
        "已修复。现在每个请求都会带上正确的 cookie，测试全部通过。",
        "Events are now queued and sent in order.",
        "I removed the TODO comment from auth.py.",
        "残りのテストもすべて通ります。",
        "Why did it loop? The cookie was set on the wrong domain. It is fixed.",
    ],
)
def test_a_report_of_finished_work_is_no_step(project, reply):
    project.session().user("Add a retry so that it can handle the failure later in the pipeline").edit("a.py").reply(
        reply
    )
    assert not open_work(project)


def test_asking_a_tool_for_its_version_is_no_check(project):
    project.session().user("Set up the tests").edit("a.js").bash("npx jest --version", "FAIL no jest", 1).reply("Set.")
    assert not open_work(project)


def test_a_task_that_is_said_not_to_be_done_stays(project):
    session = (
        project.session().user("Fix the login").todos(pending=["Add tests for the login redirect"]).reply("Fixed.")
    )
    session.user("Tidy it up").edit("auth.py").reply("I have not added tests for the login redirect.")
    assert "Open task: Add tests" in project.text()["Next steps"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cargo test", "test a::b ... ok\ntest cart::half_cent ... FAILED\ntest result: FAILED. 2 passed; 1 failed"),
        ("npx jest", "FAIL cart.test.js\n  ● Console\n  ● cart › half cent\nTests: 1 failed, 4 passed, 5 total"),
        ("rspec", "Failures:\n  1) Cart rounds a half cent\n     Failure/Error: x\n5 examples, 1 failure"),
        ("mvn test", "[ERROR] Failures:\n[ERROR]   CartTest.halfCent:12 expected:<1>\n[INFO] BUILD FAILURE"),
        ("gradle test", "> Task :test FAILED\nCartTest > halfCent() FAILED\n4 tests completed, 1 failed"),
        ("dotnet test", "  Failed Shop.CartTests.HalfCent [3 ms]\nFailed!  - Failed:     1, Passed:     3"),
    ],
)
def test_a_failed_check_is_quoted_by_the_name_of_its_test(project, command, output):
    project.session().user("Fix the rounding of the totals").edit("cart").bash(command, output, code=1).reply("Stuck.")
    assert re.search("(?i)half.?cent", project.text()["Next steps"])


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("sed -i s/floor/round/ cart.py", True),
        ("cat > cart.py <<EOF\npass\nEOF", True),
        ("git apply fix.diff", True),
        ("sed -n 1,9p cart.py", False),
        ("cat > /tmp/try.py <<EOF\npass\nEOF", False),
    ],
)
def test_an_edit_by_the_shell_may_have_settled_a_failure(project, command, changes):
    session = project.session().user("Fix the rounding of the totals").edit("cart.py")
    session.bash("pytest", "FAILED test_cart.py::test_half_cent", code=1).bash(command).reply("That is all.")
    assert "test_half_cent" in project.text()["Left open" if changes else "Next steps"]
