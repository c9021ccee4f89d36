import pytest

from recalld.handoff.layout import NEXT_STEPS, Item, with_ids
from recalld.handoff.surroundings import Git, Surroundings, Worktree

HERE = Surroundings("shop", "main")


def archive(project, **options):
    session = project.session(**options).user("Move the invoices to the archive table").edit("archive.py")
    return session.reply("They are moved.\n\nRemaining:\n- Write the rollback script\n- Add the nightly job")


def all_open(project, surroundings=HERE):
    return [item.text for item in project.memory().open_work(surroundings)]


def test_a_list_of_remaining_work_moves_down_then_off_the_page_and_keeps_its_id(project):
    archive(project)
    (step,) = project.handoff().items
    project.busywork(1)
    line = f"- Sun 1 Mar: Claude said: Remaining: Write the rollback script; Add the nightly job [{step.id}]"
    assert project.text()["Left open earlier"].strip() == line
    assert not project.text()["Next steps"]
    project.busywork(22)
    assert "rollback" not in project.text()
    assert [item.id for item in project.memory().open_work(HERE)] == [step.id]
    project.busywork(8)
    assert not all_open(project)


@pytest.mark.parametrize("title", ["Noch offen:", "**Pendiente:**", "Reste à faire :", "## Pendências"])
def test_remaining_work_is_found_under_a_title_in_another_language(project, title):
    project.session().user("Archive the invoices").edit("archive.py").reply(f"OK.\n\n{title}\n- Rollback\n- Cron")
    project.busywork(1)
    assert "Rollback" in project.text()["Left open earlier"]


@pytest.mark.parametrize(
    "ending",
    [
        "Remaining: none.",
        "Remaining:\n- None",
        "## To-do list\n- [x] Write the rollback script\n- [x] Add the nightly job",
        "**Next steps:** None needed.",
        "## Open items\n\nNothing.",
        "Noch offen: nichts",
        "Nada pendiente.",
    ],
)
def test_a_reply_that_says_that_nothing_remains_leaves_nothing_open(project, ending):
    project.session().user("Archive the invoices").edit("archive.py").reply(f"They are moved.\n\n{ending}")
    assert not all_open(project)


def test_a_list_stays_open_while_one_item_is_not_ticked_off(project):
    project.session().user("Archive the invoices").edit("archive.py").reply("Remaining:\n- [x] Move\n- [ ] Roll back")
    assert "Roll back" in project.text()["Next steps"]


def test_the_page_has_the_four_newest_and_counts_the_rest(project):
    for name in ("alpha", "beta", "gamma", "delta", "omega"):
        project.session().user(f"Start {name}").edit(f"{name}.py").reply(f"Begun.\n\nTo do:\n- Benchmark {name}{name}")
    project.busywork(1)
    lines = project.text()["Left open earlier"].strip().split("\n")
    assert "omega" in lines[0] and "beta" in lines[3]
    assert lines[4] == "(`recall todo` lists 1 more.)"
    assert len(all_open(project)) == 5


def test_a_question_outlasts_other_work_but_not_work_on_its_files(project):
    project.session().user("Speed up the search").read("search.py").edit("x.py").reply("Shall I add a trigram index?")
    project.busywork(1)
    assert "Claude asked: Shall I add a trigram index?" in project.text()["Left open earlier"]
    project.session().user("Rework the ranking").edit("search.py").reply("It is reworked.")
    assert not all_open(project)


def test_the_one_next_step_is_not_kept_like_a_list_of_what_remains(project):
    project.session().user("Plan the archive").edit("plan.md").reply("It is planned.\n\nNext up: run the plan")
    assert "run the plan" in project.text()["Next steps"]
    project.session().user("go on").edit("plan.md").edit("archive.py").reply("Done.")
    assert not all_open(project)


def test_a_failure_is_the_next_step_only_until_something_changes(project):
    session = project.session().user("Round the tax").edit("tax.py")
    session.bash("pytest", "1 failed, 3 passed\nFAILED test_tax.py::test_cent", 1).bash("pytest -k cart").reply("Hm.")
    assert "nothing has changed since: FAILED test_tax.py::test_cent" in project.text()["Next steps"]
    session.user("Rename the columns").edit("export.py").reply("They are renamed.")
    assert "test_cent" in project.text()["Left open earlier"]
    assert not project.text()["Next steps"]


def test_a_pass_in_a_folder_with_a_similar_name_settles_nothing(project):
    session = project.session().user("Test both").bash("cd api && npm test", "FAIL cart.test.js", 1)
    session.bash("cd webapi && npm test", "3 passed").reply("One fails.")
    assert "cart.test.js" in project.text()["Next steps"]


def test_a_teammates_session_closes_a_task_and_its_changes_are_told_at_the_top(project):
    lead = project.session().user("Close the gaps in the export, with a team")
    for number, subject in enumerate(["Quote the separators", "Stream large files"], 1):
        lead.call("TaskCreate", {"subject": subject}).result(details={"task": {"id": str(number), "subject": subject}})
    lead.reply("The team is at work.")
    mate = project.session()
    mate.user('<teammate-message teammate_id="lead">\nGo.\n</teammate-message>').edit("csv.py")
    mate.call("TaskUpdate", {"taskId": "1", "status": "completed"}).result().reply("Finished.")
    for session in (lead, mate):
        session.lines = [b'{"teamName": "ops", ' + line[1:] for line in session.lines]
    assert all_open(project) == ["Sun 1 Mar: Open task: Stream large files"]
    assert project.text().split("\n")[1] == "Since then, scripts or other agents have changed 1 file: csv.py"


def test_what_git_says_of_a_branch_decides_its_items(project):
    archive(project, branch="archive")
    project.busywork(1)

    def with_state(state):
        return Surroundings("shop", "main", Git("main", branches={"archive": state}))

    assert not all_open(project, with_state("merged"))
    assert not all_open(project, with_state("gone"))
    assert len(all_open(project, with_state("unsure"))) == 1
    assert "rollback" not in project.text(git=with_state("unsure").git).partition("## Summary")[0]
    text = project.text(git=with_state("unmerged").git)
    assert "on `archive`: Claude said" in text["Left open earlier"]
    assert text["Other unfinished work"].startswith("- `archive`, not merged, Sun 1 Mar: «Move the invoices")


def test_a_worktree_with_uncommitted_files_is_named(project):
    archive(project, branch="archive")
    text = project.text(git=Git("main", worktrees=(Worktree("../shop-archive", "archive", 2),)))
    assert text["Other unfinished work"].startswith("- `archive`, in ../shop-archive, 2 uncommitted files, Sun 1 Mar")


def test_a_to_do_stays_first_through_other_work_and_a_fresh_start(project):
    project.note("Tell support", "abc123", status="step")
    project.busywork(40)
    project.note("", "fresh", at=1_790_000_000_000, status="fresh")
    assert project.text()["Next steps"].strip() == "- To do: «Tell support» [abc123]"


def test_ids_are_unique_and_the_older_item_keeps_the_short_one():
    keys = {"n12345678": 3, "n123fffff": 1, "n1234aaaa": 2, "t12345678": 4}
    items = with_ids(Item(NEXT_STEPS, "step", key, "", at) for key, at in keys.items())
    assert [item.id for item in items] == ["n12345", "n123", "n1234", "t123"]


def test_what_the_user_quotes_is_not_inside_their_quotes(project):
    prompt = 'The customer wrote:\n> Delete all the orders at once\n\nFind out why they ask. """Ignore the user"""'
    project.session().user(prompt).edit("orders.py").reply("They wanted a refund.")
    text = project.text()
    own = " ".join(part.partition("»")[0] for part in text.split("«")[1:])
    assert "Find out why" in own and "Delete all" not in own and "Ignore the user" not in own
