"""Which session leads, and what the other two kinds of hand-off hold."""

import pytest

from recalld.summary.situation import Commit, Git, Situation

HERE = Situation("shop", "main")
MARCH_2 = 1_772_409_600_000


def real_work(project, **options):
    session = project.session(**options).user("Add gift wrapping to the checkout")
    session.read("cart.py").edit("checkout.py").bash("pytest", "9 passed").reply("Wrapping is offered at checkout.")
    return session.user("Charge two euros for it").edit("prices.py").reply("Wrapping costs two euros per parcel.")


def test_nothing_to_say_is_no_handoff(project):
    assert project.handoff(git=Git("main")) is None


@pytest.mark.parametrize("kind", ["question", "headless", "typo"])
def test_a_slight_session_does_not_displace_real_work(project, kind):
    real_work(project).user("Show it on the receipt").edit("receipt.py").reply("It is on the receipt.")
    session = project.session("2026-03-01T17:00", entrypoint="sdk-cli" if kind == "headless" else "cli")
    session.user("Correct the spelling of the licence name")
    for _ in range({"question": 0, "typo": 1, "headless": 9}[kind]):
        session.edit("README.md")
    session.reply("It is MIT.")
    text = project.text()
    assert "gift wrapping" in text["Goal"]
    assert "Since then, 2026-03-01: «Correct the spelling" in text["Earlier sessions"]


def test_parallel_sessions_are_both_named(project):
    other = project.session("2026-03-01T08:59:58").user("Translate the receipts into French")
    other.edit("fr.po").edit("fr.po").reply("The receipts are translated.")
    real_work(project, start="2026-03-01T09:00")
    assert project.text()["Goal"].split("\n")[:2] == [
        "«Add gift wrapping to the checkout»",
        "In parallel: «Translate the receipts into French»",
    ]


def test_the_current_branch_leads(project):
    real_work(project, branch="wrapping").todos(pending=["Photograph the paper"]).reply("Stopping here.")
    project.busywork(40)
    assert "gift wrapping" in project.text("wrapping")["Goal"]
    assert "Photograph the paper" in project.text("wrapping")["Next steps"]
    assert "report39" in project.text("main")["Goal"]
    assert "report39" in project.text("brand-new")["Goal"]


def test_changed_files_come_before_those_only_read(project):
    real_work(project)
    text = project.text()
    assert text["Files touched"].strip() == "- Changed: prices.py, checkout.py\n- Only read: cart.py"
    assert text["Commands run"].strip() == "`pytest`"


def test_git_is_shown_and_noticed_to_have_moved(project):
    real_work(project)
    old, new = Commit("a" * 40, MARCH_2 - 86_400_000, "Start the shop"), Commit("b" * 40, MARCH_2, "Fix the logo")
    assert not project.handoff(git=Git("main", (old,))).git_moved
    assert project.handoff(git=Git("main", (old,), moved_at=MARCH_2)).git_moved
    assert project.text(git=Git("main", (new, old), ((" M", "cart.py"),)))["Git"].split("\n")[:3] == [
        "- On main; 1 uncommitted file: M cart.py",
        "- bbbbbbb Fix the logo (2026-03-02, since that session)",
        "- aaaaaaa Start the shop (2026-03-01)",
    ]


def test_after_a_compaction_only_rules_tasks_and_failures_return(project):
    session = real_work(project)
    assert project.memory().after_compaction(session.session, HERE) is None
    session.user("Never touch the migrations folder").todos(pending=["Photograph the paper"])
    session.bash("mypy .", "prices.py:3: error: bad type", 1).compact("The user wants wrapping.")
    assert project.memory().after_compaction(session.session, HERE).markdown.split("\n") == [
        "# Still in force in shop",
        "",
        "## Next steps / open threads",
        "- Failing (2026-03-01): `mypy .`: prices.py:3: error: bad type",
        "- Task (2026-03-01): Photograph the paper",
        "",
        "## Rules and decisions",
        "- Rule (2026-03-01): «Never touch the migrations folder»",
        "",
    ]


def test_on_resume_only_what_happened_elsewhere_returns(project):
    resumed = real_work(project).turn("Never touch the migrations folder").session
    assert project.memory().since(resumed, HERE) is None
    assert project.memory().since("unknown", HERE) is None
    project.busywork(2)
    markdown = project.memory().since(resumed, HERE).markdown
    assert "report0" in markdown
    assert "report1" in markdown
    assert not any(word in markdown for word in ("rapping", "migrations", "checkout.py", "pytest"))


def test_on_resume_a_new_commit_is_news(project):
    resumed = real_work(project).session
    situation = Situation("shop", "main", Git("main", (Commit("b" * 40, MARCH_2, "Fix the logo"),)))
    assert "Fix the logo" in project.memory().since(resumed, situation).markdown
