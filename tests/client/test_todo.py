"""`recall todo`, and the same items in `recall standup`."""

import json
from datetime import UTC, datetime, timedelta

from recall_client.cli import slash
from recalld.project.project import Project
from tests.support.installations import succeeded


def run(project, *arguments, cwd=None):
    return succeeded(project.sandbox.recall(*arguments, cwd=cwd or project.root))


def leave_open(project, request, tasks, branch="main", hours_ago=1):
    start = (datetime.now(UTC) - timedelta(hours=hours_ago)).replace(tzinfo=None).isoformat()
    session = project.session(branch=branch, start=start).user(request).edit(f"{branch}.py")
    session.todos(pending=tasks).reply("That is all for now.")
    project.client.import_()  # No session is followed, so a new daemon leaves the project closed.


def with_a_side_branch(local):
    project = local.project()
    project.commit({"main.py": ""})
    project.git("switch", "-c", "tax")
    project.commit({"tax.py": "RATE = 19"})
    leave_open(project, "Fix the rounding of the tax totals", ["Round per line"], "tax", hours_ago=3)
    project.git("switch", "main")
    leave_open(project, "Move the invoices to the archive table", ["Write the rollback script"])
    return project


def test_open_work_is_listed_by_branch_with_the_ids_of_the_page(local):
    project = with_a_side_branch(local)
    added = json.loads(run(project, "todo", "Tell support about the new error", "--json"))
    items = json.loads(run(project, "todo", "--json"))
    assert [(item["status"], item["branch"]) for item in items] == [
        ("todo", ""),
        ("next", "main"),
        ("earlier", "tax"),
        ("unfinished", "tax"),
    ]
    to_dos, main, tax = run(project, "todo").split("\n\n")
    assert to_dos == f"To-dos\n  - «Tell support about the new error» [{added['id']}]"
    assert main == f"On main\n  - Next: Open task: Write the rollback script [{items[1]['id']}]"
    assert tax.startswith("On tax\n") and "Round per line" in tax and "not merged" in tax
    assert all(f"{item['text']} [{item['id']}]" in project.handoff() for item in items)
    for item in items:
        project.client.dismiss(item["id"])
    assert run(project, "todo") == "Nothing is open.\n"


def test_a_to_do_is_filtered_and_kept_as_typed(local):
    project = local.project()
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    project.client.check()
    slash.answer("todo", f'Revoke {token} for "the bot" of <private>Quillfeather</private>', str(project.root))
    assert 'for "the bot" of' in slash.answer("todo", "", str(project.root))
    assert not local.files_holding(token) and not local.files_holding("Quillfeather")
    assert local.recall("todo", "--all", "Something", cwd=project.root).returncode == 2
    assert "1 to 1000 characters" in local.recall("todo", "word " * 500, cwd=project.root).stderr


def test_all_projects_are_listed_from_any_folder(local):
    shop, blog, secret = (local.project(name) for name in ("shop", "blog", "secret"))
    leave_open(shop, "Move the invoices to the archive table", ["Write the rollback script"], hours_ago=2000)
    blog.client.todo("Renew the domain")
    secret.client.todo("Buy the present")
    local.configure(exclude=[str(secret.root)])
    local.stop()
    text = run(shop, "todo", "--all", cwd=local.home)
    assert "blog: To-dos\n  - «Renew the domain»" in text and "shop: On main" in text and "present" not in text
    assert shop.client.todos(all=True) == blog.client.todos() + shop.client.todos()


def test_the_standup_has_the_same_items_and_follows_git_while_the_project_is_closed(local):
    project = with_a_side_branch(local)
    items = project.client.todos()
    local.stop()
    assert project.client.standup(0)[0]["open"] == items and len(items) == 3
    project.git("merge", "--squash", "tax")
    project.git("commit", "-m", "Round the tax")
    assert project.client.standup(0)[0]["open"] == items[:1]
    project.git("worktree", "add", "-b", "menu", local.path / "shop-menu")
    (local.path / "shop-menu/menu.py").write_text("")
    assert "1 uncommitted file" in project.client.standup(0)[0]["open"][-1]["text"]
    assert not local.daemon.projects.handles[project.root].snapshot.is_open


def test_a_new_daemon_opens_a_project_for_its_items_only_if_something_has_changed(local, monkeypatch):
    project = with_a_side_branch(local)
    local.stop()
    items = project.client.standup(0)[0]["open"]
    local.stop()
    with monkeypatch.context() as patch:
        patch.delattr(Project, "open_work")
        assert project.client.standup(0)[0]["open"] == items and len(items) == 3
    local.stop()
    project.git("branch", "-D", "tax")
    assert project.client.standup(0)[0]["open"] == items[:1]


def test_the_standup_counts_the_items_that_do_not_fit(local):
    project = local.project()
    leave_open(project, "Move the invoices to the archive table", [f"Move table {n}" for n in range(15)])
    text = run(project, "standup", "--since", "1d")
    assert "15 open steps" in text and "and 9 more" in text


def test_after_a_break_the_standup_shows_the_latest_day_with_work(local):
    project = local.project()
    assert "No session" in run(project, "standup")
    for day, table in ((2, "invoices"), (4, "orders")):
        project.work(f"Move the {table} to the archive table", session=project.session(start=f"2020-03-0{day}T09:00"))
    text = run(project, "standup")
    assert "The latest day with work is Wed 4 Mar 2020" in text and "orders" in text and "invoices" not in text
    assert "No session" in run(project, "standup", "--since", "1w")
