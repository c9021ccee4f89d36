import json
import shlex
import shutil
import sys
from datetime import date
from unittest.mock import patch

import pytest
from rich.cells import cell_len

from recall_client import RecallError, dates, views
from recall_client.cli import slash
from recalld.project.project import Project
from tests.support.installations import succeeded


def run(project, *arguments, cwd=None):
    return succeeded(project.sandbox.recall(*arguments, cwd=cwd or project.root, env={"COLUMNS": "80"}))


def change(project, start, request, path="archive.py", outcome="It is changed.", **options):
    session = project.session(start=start, **options).user(request).edit(path).reply(outcome)
    project.save(session)
    return session


def commit(project, day, files, subject):
    for name, text in files.items():
        (project.root / name).write_text(text)
    project.git("add", "--", *files)
    project.git("commit", "-qm", subject, f"--date={day}T12:00:00Z")


def test_sessions_are_a_line_each_with_the_first_real_request(local):
    project = local.project()
    first = project.session(start="2026-03-02T09:00", branch="feature/archive").turn("hi", "Hello.")
    project.save(first.user("Move the invoices to the archive table").edit("a.py").edit("b.py").reply("Moved."))
    change(project, "2026-03-04T09:00", "請求書をアーカイブのテーブルへ移動して、古い行を削除してください。" * 4)
    project.client.note("Deploy on Fridays")
    text = run(project, "sessions")
    [line] = [line for line in text.splitlines() if first.session[:8] in line]
    assert line.split()[2:5] == ["claude", "archive", "Move"] and line.endswith("→ 2 files")
    assert max(map(cell_len, text.splitlines())) <= 80
    old, new = json.loads(run(project, "sessions", "--json"))
    assert (old["id"], old["agent_session"], old["outcome"]) == (first.session, first.session, "Moved.")
    assert json.loads(run(project, "sessions", "--json", "--since", "2026-03-03")) == [new]
    assert project.client.sessions(limit=1) == [new]


def test_standup_has_each_projects_requests_commits_and_open_steps_of_the_period(local):
    shop, blog, idle = (local.project(name) for name in ("shop", "blog", "idle"))
    change(idle, "2026-02-02T09:00", "Paint the idle shop green")
    change(blog, "2026-03-05T09:00", "Add an Atom feed to the blog")
    session = change(shop, "2026-03-02T09:00", "Move the invoices to the archive table")
    session.clock = session.clock.replace(day=6)
    session.user("Index the archive by customer number").edit("index.py")
    session.bash('git commit -m "Index the archive"', "[main 1a2b3c4] Index the archive")
    shop.save(session.todos(pending=["Write the rollback script"]).reply("It is indexed."))
    text = run(shop, "standup", "--since", "2026-03-04", cwd=local.home)
    assert text.index("shop: 1 session, 1 commit, 1 open step") < text.index("blog: 1 session")
    assert "Commit  Index the archive" in text and "rollback" in text and "Atom feed" in text
    assert "idle" not in text and "invoices" not in text
    shop.client.dismiss(shop.client.standup(0)[0]["open"][0]["id"])
    assert "rollback" not in slash.answer("standup", "--since 2026-03-04", str(shop.root))


def test_standup_credits_each_change_to_its_own_request_and_crowds_out_no_session(local):
    shop = local.project()
    change(shop, "2026-03-02T09:00", "Add an Atom feed to the blog")
    session = shop.session(start="2026-03-03T09:00").turn("Explain how the archive table works", "By year.")
    shop.save(session.user("Index the archive by customer number").edit("index.py").reply("It is indexed."))
    asked = [line for line in run(shop, "standup", "--since", "2026-03-03").splitlines() if "Asked" in line]
    assert asked == [
        "  Asked   Explain how the archive table works → By year.",
        "  Asked   Index the archive by customer number → 1 file",
    ]
    for table in ("orders", "refunds", "parcels", "coupons", "reviews", "vendors", "baskets"):
        session.user(f"Partition the {table} table by year").edit(f"{table}.py").reply("Partitioned.")
    shop.save(session)
    text = run(shop, "standup", "--since", "2026-03-01")
    assert "Atom feed" in text and "baskets table by year → 1 file" in text and "Explain" not in text


def test_a_limited_standup_lists_the_latest_sessions_that_changed_files_and_counts_all(local):
    shop, blog = local.project("shop"), local.project("blog")
    change(blog, "2026-03-01T09:00", "Add an Atom feed to the blog")
    for day, table in enumerate(("invoices", "orders", "refunds"), 2):
        change(shop, f"2026-03-0{day}T09:00", f"Move the {table} to the archive table")
    shop.save(shop.session(start="2026-03-06T09:00").user("Explain how the archive table works").reply("By year."))
    whole, limited = shop.client.standup(0), shop.client.standup(0, limit=4)
    assert [[work["request"].split()[2] for work in each["work"]] for each in limited] == [
        ["orders", "refunds"],
        ["Atom"],
    ]
    assert [each | {"work": []} for each in limited] == [each | {"work": []} for each in whole]
    assert [len(each["work"]) for each in shop.client.standup(0, limit=1)] == [1, 1]


@pytest.mark.parametrize(("today", "expected"), [(9, 6), (10, 9), (7, 6), (8, 6)])
def test_the_last_working_day_skips_the_weekend(today, expected):
    with patch.object(dates, "date", wraps=date) as clock:
        clock.today.return_value = date(2026, 3, today)
        assert date.fromtimestamp(dates.last_working_day()) == date(2026, 3, expected)


def test_views_of_all_projects_leave_none_open_and_open_none_once_warm(local):
    projects = [local.project(f"shop-{number}") for number in range(3)]
    for number, project in enumerate(projects):
        project.session(start=f"2026-03-0{number + 1}T09:00").turn("Move the invoices to the archive table")
        project.client.import_()
    client = projects[0].client
    local.stop()
    with patch.object(Project, "run", autospec=True, side_effect=Project.run) as jobs:
        cold = client.standup(0), client.sessions(all=True)
        assert len(cold[0]) == len(cold[1]) == 3 and jobs.called
        assert not any(handle.snapshot.is_open for handle in local.daemon.projects.handles.values())
        jobs.reset_mock()
        assert (client.standup(0), client.sessions(all=True)) == cold and not jobs.called
    change(projects[1], "2026-03-09T09:00", "Index the archive by customer number")
    assert "customer" in client.sessions(all=True)[-1]["request"]
    shutil.rmtree(projects[1].root)
    local.configure(exclude=[str(projects[2].root)])
    assert [each["project"] for each in client.standup(0)] == [str(projects[0].root)]


def test_what_is_forgotten_or_edited_out_leaves_the_overview(local):
    project = local.project()
    change(project, "2026-03-02T09:00", "Move the invoices of Zanzibar and Timbuktu to the archive")
    assert "Zanzibar" in run(project, "standup", "--since", "2026-03-01")
    project.client.forget("Zanzibar", yes=True)
    assert not [path for path in local.files_holding("Zanzibar") if ".claude" not in str(path)]
    assert "Timbuktu" in project.client.sessions(all=True)[0]["request"]
    local.stop()
    (project.directory / "history.md").write_text(project.history.replace("Timbuktu", "Ouagadougou"))
    assert "Ouagadougou" in project.client.sessions(all=True)[0]["request"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:20_000], lambda data: b"\xff" * 9 + data[9:]])
def test_a_damaged_overview_is_made_again(local, damage):
    project = local.project()
    change(project, "2026-03-02T09:00", "Move the invoices to the archive table")
    before = project.client.why("archive.py"), project.client.standup(0)
    local.stop()
    [path] = local.state.glob("projects/*/caches/derived.db")
    path.write_bytes(damage(path.read_bytes()))
    assert (project.client.why("archive.py"), project.client.standup(0)) == before


def test_why_gives_real_requests_in_date_order(local):
    project = local.project()
    later = project.session(start="2026-03-05T09:00").turn("How can the archive query be made faster?", "An index.")
    project.save(later.user("OK").edit("src/archive.py").reply("I added an index.").turn("go ahead and commit it"))
    change(project, "2026-03-02T09:00", "Move the invoices to the archive table", "src/archive.py")
    change(project, "2026-03-03T09:00", "Paint the shop front green", "src/archive.pyi")
    (project.root / "src").mkdir()
    work = project.client.why("src/archive.py")["work"]
    assert [each["request"][:8] for each in work] == ["Move the", "How can "]
    assert work[1]["outcome"] == "I added an index." and "made faster" in project.client.log(work[1]["id"])["text"]
    text = run(project, "why", "src/archive.py")
    assert text == run(project, "why", "archive.py") == run(project, "why", "./archive.py", cwd=project.root / "src")
    assert len(project.client.why("src/")["work"]) == 3
    assert project.client.why(project.root / "src/archive.py", limit=1)["omitted"] == 1
    change(project, "2026-03-06T09:00", "Test the archive of the invoices", "tests/archive.py")
    for path, message in (("archive.py", "tests/archive.py"), ("nowhere.py", "does not exist")):
        with pytest.raises(RecallError, match=message):
            project.client.why(path)


@pytest.mark.parametrize(("link", "target", "name"), [("CLAUDE.md", "AGENTS.md", ""), ("lib", "src", "/a.py")])
def test_why_knows_the_edits_made_through_a_link(local, link, target, name):
    project = local.project()
    project.commit({target + name: "text\n"})
    (project.root / link).symlink_to(target)
    change(project, "2026-03-02T09:00", "Write down the release steps", link + name)
    change(project, "2026-03-03T09:00", "Reword the deployment notes", target + name)
    assert [each["request"].split()[0] for each in project.client.why(link + name)["work"]] == ["Write", "Reword"]
    assert len(project.client.why(link + name, 1)["work"]) == 2


def test_why_follows_a_line_to_its_commit_and_runs_nothing_that_the_repository_configures(local):
    project, name = local.project(), "-é archive.py"
    change(project, "2026-03-02T09:00", "Move the invoices to the archive table", name)
    commit(project, "2026-03-02", {name: "move\n", ".gitattributes": "* filter=x diff=x\n"}, "Move invoices")
    change(project, "2026-03-04T09:00", "Index the archive by customer number", name)
    commit(project, "2026-03-04", {name: "move\nindex\n"}, "Index the archive")
    commit(project, "2026-03-05", {name: "move\nindex\nby hand\n"}, "Add a line by hand")
    change(project, "2026-03-06T09:00", "Compress the rows of the archive", name)
    (project.root / name).write_text("move\nindex\nby hand\ncompress\n")
    for key in ("filter.x.clean", "diff.x.textconv", "core.fsmonitor"):
        project.git("config", key, f"touch {local.path}/ran; cat")
    found = [project.client.why(name, line) for line in (1, 2, 3, 4)]
    assert [[each["request"].split()[0] for each in one["work"]] for one in found] == [
        ["Move"],
        ["Index"],
        [],
        ["Compress"],
    ]
    assert found[1]["commit"]["subject"] == "Index the archive" and found[3]["commit"] is None
    assert "Index the archive" in run(project, "why", f"./{name}:2")
    with pytest.raises(RecallError, match="line 5"):
        project.client.why(name, 5)
    assert not (local.path / "ran").exists()


@pytest.mark.parametrize("live", [True, False])
def test_why_and_resume_know_the_work_of_a_worktree(local, live):
    project, tree = local.project(), local.path / "refunds"
    project.commit({"checkout.py": "pay\n"})
    project.git("worktree", "add", "-q", tree)
    session = project.session(tree, branch="refunds", start="2026-03-02T09:00")
    session.user("Add partial refunds to the checkout").edit("checkout.py").reply("Refunds work.")
    project.save(session) if live else project.client.import_()
    for folder in (project.root, tree):
        assert "partial refunds" in run(project, "why", "checkout.py", cwd=folder)
    assert project.client.resume()["directory"] == str(tree)


def test_resume_finds_a_session_by_id_search_result_or_words(local):
    project = local.project("my shop")
    (folder := project.root / "src").mkdir()
    old = change(project, "2026-03-02T09:00", "Move the invoices to the archive table", cwd=folder)
    new = change(project, "2026-03-03T09:00", "Paint the shop front green")
    change(project, "2026-03-04T09:00", "Write the nightly report of sales", entrypoint="sdk-cli")
    assert project.client.resume()["command"] == ["claude", "--resume", new.session]
    found = run(project, "search", "invoices")
    assert f"claude session {old.session}" in found
    for query in (old.session, old.session[:5], found.split()[0], "the invoices"):
        printed = run(project, "resume", query, "--print")
        assert shlex.split(printed) == ["cd", str(folder), "&&", "claude", "--resume", old.session]
    folder.rmdir()
    new.path.unlink()
    for query, message in (("invoices", "is gone"), ("", "no longer has"), ("zebra", "no session matches")):
        with pytest.raises(RecallError, match=message):
            project.client.resume(query)


def test_resume_becomes_the_agent_in_the_sessions_folder(sandbox):
    project = sandbox.project()
    sandbox.start()
    session = project.work("Move the invoices to the archive table")
    (programs := sandbox.path / "programs").mkdir()
    arguments = "resume", "--project", project.root
    assert "not on the PATH" in sandbox.recall(*arguments, env={"PATH": str(programs)}).stderr
    (programs / "claude").write_text(f"#!{sys.executable}\nimport os, sys\nprint(os.getcwd(), *sys.argv[1:])\nexit(7)")
    (programs / "claude").chmod(0o700)
    done = sandbox.recall(*arguments, env={"PATH": str(programs)})
    assert done.returncode == 7 and done.stdout.endswith(f"{project.root} --resume {session.session}\n")


def test_import_all_goes_on_past_bad_transcripts_and_projects(local):
    broken, paused, shop = (local.project(name) for name in ("broken", "paused", "shop"))
    plain = local.project("plain", git=False)
    paused.client.pause()
    (broken.root / ".recall").write_text("in the way")
    (shop.root / "src").mkdir()
    for project, folder in ((broken, None), (paused, None), (shop, None), (shop, shop.root / "src"), (plain, None)):
        project.session(folder, start="2026-03-02T09:00").turn("Move the invoices to the archive table")
    for folder in (local.home, local.path / "gone"):
        shop.session(folder).turn("Paint the shop front green")
    shop.transcript_path().write_bytes(b"\xff\0not a transcript\n")
    steps = []
    result = shop.client.import_all(lambda done, total: steps.append((done, total)))
    assert {root: each["sessions"] for root, each in result["projects"].items()} == {
        str(shop.root): 2,
        str(plain.root): 1,
    }
    assert [*result["failed"], *result["refused"], result["unplaced"]] == [str(broken.root), str(paused.root), 2]
    assert result["projects"][str(shop.root)]["skipped"]["malformed"] == 1
    assert steps == sorted(steps) and not (local.home / ".recall").exists()
    again = local.recall("import", "--all", cwd=local.home)
    assert again.returncode == 1 and "Nothing new in 2 projects" in again.stdout and str(broken.root) in again.stderr


def test_import_all_ends_with_the_latest_work_of_the_most_recent_projects(local):
    assert "Try next" not in succeeded(local.recall("import", "--all"))
    for month, name in enumerate(("attic", "blog", "shop", "wiki"), 2):
        project = local.project(name)
        for day, table in ((2, "coupons"), (16, "invoices"), (17, "orders"), (18, "refunds")):
            session = project.session(start=f"2026-0{month}-{day:02}T12:00").user(f"Archive the {table} of the {name}")
            session.edit(f"{table}.py").reply("It is archived.")
        session.user("Plan the rest").todos(pending=[f"Write part {n} of the {name} rollback" for n in "123"])
        session.reply("It is planned.")
    _, total, screen = run(project, "import", "--all").partition("Imported 16 sessions into 4 projects.\n")
    assert total and len(screen.splitlines()) < 24 and max(map(cell_len, screen.splitlines())) <= 80
    assert (
        screen.index("May 2026  wiki: 3 open steps") < screen.index("Apr 2026  shop") < screen.index("Mar 2026  blog")
    )
    assert "Archive the refunds of the blog → 1 file" in screen and "  Open    Write part 1 of the wiki" in screen
    assert "attic" not in screen and "coupons" not in screen
    assert "wiki rollback" in run(project, *screen.split("`")[1].split()[1:])
    assert "refunds of the wiki" in run(project, *screen.split("`")[3].replace("WORDS", "refunds").split()[1:])
    fields = json.loads(run(project, "import", "--all", "--json"))
    assert fields.keys() == {"projects", "refused", "failed", "errors", "unplaced", "recent"}


@pytest.mark.parametrize("text", ["word " * 40, "語" * 90, "e\u0301" * 200, "\x1b[31m" * 40, "a\tb\nc" * 40])
def test_any_text_is_fitted_to_one_line(text):
    line = views.fitted(text, 30)
    assert 28 <= cell_len(line) <= 30 and line.isprintable() and line.endswith("…")
