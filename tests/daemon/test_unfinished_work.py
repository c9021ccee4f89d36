"""What real git says of other branches and worktrees."""

import pytest


@pytest.fixture
def project(local):
    """A project whose branch `tax` has one commit and one open step, with `main` checked out again."""
    project = local.project()
    project.commit({"readme": "shop"})
    project.git("checkout", "-b", "tax")
    project.commit({"tax.py": "round"})
    session = project.session(branch="tax").user("Round the tax totals").edit("tax.py")
    project.save(session.reply("They are rounded.\n\nRemaining:\n- Announce it to accounting"))
    project.git("checkout", "main")
    project.commit({"footer.html": "2027"})
    project.save(project.session().user("Change the footer's year").edit("footer.html").reply("It says 2027."))
    return project


def head(project):
    return project.client.show()["text"].partition("## Summary")[0].partition("## Where we")[0]


def test_an_unmerged_branch_is_named_with_its_open_step(project):
    assert "## Other unfinished work\n- `tax`, not merged" in head(project)
    assert "Announce it" in head(project)


@pytest.mark.parametrize(
    "commands",
    [
        ["merge --no-edit tax"],
        ["merge --squash tax", "commit -m Squashed"],
        ["cherry-pick tax"],
        ["branch -D tax"],
    ],
)
def test_a_merged_or_deleted_branch_leaves_nothing_open(project, commands):
    assert "`tax`" in head(project)
    for command in commands:
        project.git(*command.split())
    project.commit({"later.py": "more"})
    assert "`tax`" not in head(project)
    assert "Announce it" not in head(project)


def test_a_renamed_branch_keeps_its_open_work(project):
    project.git("branch", "-m", "tax", "rounding")
    assert "Announce it" in str(project.client.todos())


def test_a_branch_whose_files_main_has_changed_in_another_way_is_left_out(project):
    project.commit({"tax.py": "round, with a reviewer's change"})
    assert "Other unfinished work" not in head(project)


def test_a_worktree_is_named_while_it_has_uncommitted_files(project):
    tree = project.root.parent / "shop-ideas"
    project.git("worktree", "add", "-b", "ideas", str(tree))
    assert "ideas" not in head(project)
    (tree / "idea.txt").write_text("half")
    assert "- `ideas`, in ../shop-ideas, 1 uncommitted file [b" in head(project)
    (tree / "idea.txt").unlink()
    assert "ideas" not in head(project)
