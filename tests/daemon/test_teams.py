import re

from tests.support.sandbox import Sandbox


def clone(local, origin, name):
    project = local.project(name, git=False)
    project.git("clone", "-q", origin.root, ".")
    project.git("config", "user.name", name.title())
    return project


def test_two_clones_share_merge_and_see_each_other(sandbox):
    origin = sandbox.project("origin")
    origin.commit({"README": ""})
    with Sandbox() as elsewhere:
        goals = {"author one": "Add CSV export to the orders page", "author two": "Speed up the invoice query"}
        one, two = clone(sandbox, origin, "author one"), clone(elsewhere, origin, "author two")
        for project, (name, goal) in zip((one, two), goals.items(), strict=True):
            project.work(goal)
            assert not project.client.share()["ignored"]
            assert project.git("status", "--porcelain", "-uall") == f"?? .recall/team/{name.replace(' ', '-')}.md\n"
            project.git("add", "-A")
            project.git("commit", "-qm", "Share")
        one.git("pull", "-q", "--no-rebase", "--no-edit", two.root, "main")
        two.git("pull", "-q", "--no-rebase", one.root, "main")
        assert re.search(r"(?s)<recall-notes>.*CSV.*author-two.*invoice query.*</recall-notes>", one.handoff())
        assert re.search(r"(?s)<recall-notes>.*invoice.*author-one.*CSV export.*</recall-notes>", two.handoff())
        assert "author-one" not in one.handoff()
        one.client.share()
        assert "invoice" not in (one.directory / "team/author-one.md").read_text()


def test_share_says_when_the_repository_ignores_it(local):
    project = local.project()
    project.commit({".gitignore": ".recall/\n"})
    project.work("Add CSV export to the orders page")
    assert "git add -f" in local.recall("share", "--author", "../A", cwd=project.root).stdout
    assert (project.directory / "team/a.md").exists()


def own_history(project):
    return (project.directory / "local/history.md").read_text()


def test_a_checkout_that_brings_a_tracked_history_loses_no_turn(local):
    project = local.project()
    project.commit({"README": ""})
    project.git("switch", "-qc", "theirs")
    project.commit({".recall/history.md": "# Recall History\n\n**You:** A teammate's words\n"})
    project.git("switch", "-q", "main")
    session = project.work("Turn one")
    project.git("switch", "-q", "theirs")  # Git overwrites an ignored file without asking.
    project.work("Turn two", session=session)
    assert project.git("status", "--porcelain") == ""
    project.git("switch", "-q", "main")
    project.work("Turn three", session=session)
    assert re.findall("Turn (.*)", own_history(project)) == ["one", "two", "three"]
    assert "teammate" not in own_history(project)


def test_committing_all_of_recall_then_stashing_loses_no_turn(local):
    project = local.project()
    project.commit({"README": ""})
    session = project.work("Turn one")
    project.git("add", "-f", ".recall")
    project.git("commit", "-qm", "Share everything")
    project.work("Turn two", session=session)
    assert project.git("status", "--porcelain") == ""
    (project.root / "README").write_text("changed")
    project.git("stash", "-uq")
    project.work("Turn three", session=session)
    project.git("stash", "pop", "-q")
    project.git("checkout", "-qf", "HEAD~1")
    project.work("Turn four", session=session)
    assert re.findall("Turn (.*)", own_history(project)) == ["one", "two", "three", "four"]


def test_a_stash_of_ignored_files_that_is_popped(local):
    project = local.project()
    project.commit({"README": ""})
    session = project.work("Turn one")
    project.git("stash", "-aq")
    assert project.client.check()["restorable"]
    project.git("stash", "pop", "-q")
    project.work("Turn two", session=session)
    assert not project.client.check()["restorable"]
    assert re.findall("Turn (.*)", project.history) == ["one", "two"]
