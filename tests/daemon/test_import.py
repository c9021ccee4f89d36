import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from recalld.clients import jsonl
from recalld.history.parse import parse
from tests.support.opencode_sessions import Database
from tests.support.sandbox import eventually

HEADING = "\n\n## Session {} — 2026-01-02 10:00\n"


def prompts(project):
    return [event.text for event in parse(project.history) if event.kind == "prompt"]


def test_past_sessions_come_oldest_first_and_once(local):
    project, sibling = local.project("shop"), local.project("shop-admin")
    (project.root / "admin").mkdir()
    project.session(start="2026-03-01").turn("Third")
    parent = project.session(start="2026-01-01").turn("First")
    parent.fork(project.transcript_path()).turn("Forked")
    project.session(project.root / "admin", start="2026-02-01").turn("Second")
    sibling.session(start="2026-01-01").turn("Another project's")
    seen = []
    result = project.client.import_(list(project.transcript_path().parent.glob("*")), lambda *done: seen.append(done))
    assert (result["sessions"], result["errors"]) == (3, [])
    assert all(0 <= done <= total for done, total in seen)
    assert local.recall("import", cwd=project.root).returncode == 0
    assert prompts(project) == ["First", "Forked", "Third", "Second"]
    assert parse(project.history)[0].session == parent.session
    files = {path: path.read_bytes() for path in project.directory.iterdir()}
    local.stop()
    assert local.recall("import", cwd=project.root).returncode == 0
    assert {path: path.read_bytes() for path in project.directory.iterdir()} == files


def test_the_order_of_importing_does_not_change_the_handoff(local):
    one, two = local.project("a/shop"), local.project("b/shop")
    paths = [one.session(start=f"2026-01-0{day}").turn(f"Build part {day} of the shop").path for day in (1, 2, 3)]
    for project, order in ((one, paths), (two, paths[::-1])):
        for path in order:
            project.client.import_([path])
    assert one.context == two.context != ""


def test_each_unreadable_file_is_named_and_the_rest_is_taken(local):
    project = local.project()
    (local.path / "photo.png").write_bytes(b"\x89PNG\n\0")
    bad = [local.path / "missing.jsonl", local.home, local.path / "photo.png"]
    windows = project.session().turn("Good")
    windows.path.write_bytes(b"\xef\xbb\xbf" + windows.path.read_bytes().replace(b"\n", b"\r\n"))
    result = project.client.import_([*bad, windows.path])
    assert [error.split()[0] for error in result["errors"]] == list(map(str, bad))
    assert prompts(project) == ["Good"]


def test_a_line_past_the_limit_is_counted_and_the_rest_is_taken(local, monkeypatch):
    project = local.project()
    monkeypatch.setattr(jsonl, "MAX_LINE", 1 << 20)
    session = project.session().user("Before").bash("cat big", "x" * (3 << 20)).turn("After")
    assert project.client.import_([session.path])["skipped"] == {"oversized": 1}
    assert prompts(project) == ["Before", "After"]


def as_the_original_left_it(project, *, offsets=True):
    session = project.session(start="2026-01-02").turn("Fix the cart totals. Always use Decimal for money.", "Fixed.")
    text = "# Recall History — shop\n" + HEADING.format(session.session[:8])
    text += "\n**You:** Fix the cart totals. Always use Decimal for money.\n"
    text += "  - `Edit: /old/shop/cart.py`\n\n**Claude:** Fixed.\n"
    project.directory.mkdir()
    (project.directory / "history.md").write_text(text)
    (project.directory / "context.md").write_text("# Project Context — shop\n\n- An old generated line\n")
    (project.directory / ".capture.json").write_text(
        json.dumps({session.session: session.path.stat().st_size} if offsets else {})
    )
    return session, text


def test_the_original_plugins_history_opens_and_is_continued(local):
    project = local.project()
    session, text = as_the_original_left_it(project)
    assert re.search(r"(?s)Fix the cart totals.*Changed: cart\.py", project.handoff())
    project.work("Forked", session=session.fork(project.transcript_path()))
    project.work("Resumed", session=session)
    assert project.client.import_()["events"] == 0
    assert project.history.startswith(text)
    assert prompts(project)[1:] == ["Forked", "Resumed"]
    assert project.client.notes() == []
    assert project.git("status", "--porcelain") == ""
    assert "An old generated line" in next(project.directory.glob("context.edited-*")).read_text()
    project.client.forget(session=session.session, yes=True)
    assert prompts(project) == ["Forked"]


def test_private_spans_and_forgotten_words_in_the_originals_files_reach_no_other_file(local):
    project = local.project()
    project.work("Write to Quillfeather")
    project.client.forget("Quillfeather", yes=True)
    original = HEADING.format("00000000") + "\n**You:** Bill Quillfeather and <private>Marchbanks</private> monthly\n"
    original += "  - `Edit: /old/shop/marchbanks.py`\n\n**Claude:** Marchbanks is billed.\n"
    original += "\n**You:** Then <private>Tolliver, never closed\n\n**Claude:** The invoices are done.\n"
    local.stop()
    title, _, own = project.history.partition("\n\n")
    (project.directory / "history.md").write_text(f"{title}{original}\n{own}")
    (project.directory / "context.md").write_text("Quillfeather owes <private>Marchbanks</private> money\n")
    project.client.save()
    project.client.export(local.path / "memory.recall")
    assert "Bill [forgotten] and [private] monthly" in prompts(project)
    assert project.client.search("invoices")
    assert "owes [private] money" in next(project.directory.glob("context.edited-*")).read_text()
    assert local.files_holding("Quillfeather") == []
    for name in ("Marchbanks", "marchbanks", "Tolliver"):
        assert [Path(path).resolve() for path in local.files_holding(name)] == [project.directory / "history.md"]


def test_a_session_whose_offset_the_original_dropped_is_not_doubled(local):
    project = local.project()
    session, _ = as_the_original_left_it(project, offsets=False)
    assert project.client.import_()["events"] == 0
    session.clock = None
    project.work("Resumed", session=session)
    assert prompts(project)[1:] == ["Resumed"]


def test_what_is_forgotten_of_the_originals_history_stays_out_and_its_markup_stays_whole(local):
    project = local.project()
    session, text = as_the_original_left_it(project)
    later = "\n**You:** Translate the session cookie banner\n  - `Edit: /old/shop/banner.py`\n"
    (project.directory / "history.md").write_text(text + HEADING.format("00000000") + later)
    assert (
        "Translate" in project.handoff().partition("## Where we left off")[2]
    )  # In the same minute, the later one leads.
    project.client.forget("session", yes=True)
    assert prompts(project)[1:] == ["Translate the [forgotten] cookie banner"]
    assert project.client.check()["sessions"] == 2
    project.client.forget(session=session.session[:8], yes=True)
    project.save(session.compact("The cart totals were wrong"))
    assert local.files_holding("cart totals") == []
    (project.directory / "context.md").write_text("# Project Context — shop\n\n- The original ran again\n")
    project.client.save()
    assert project.client.notes() == []


@pytest.mark.parametrize("options", [[], ["--all"]], ids=["one", "all"])
def test_a_locked_database_is_reported_and_the_other_agents_are_imported(local, options):
    project = local.project()
    (path := Path.home() / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("CREATE TABLE session (id); BEGIN EXCLUSIVE")
        alone = local.recall("import", *options, cwd=project.root)
        project.session(start="2026-01-01").turn("First")
        beside = local.recall("import", *options, cwd=project.root)
    assert (alone.returncode, beside.returncode, prompts(project)) == (1, 1, ["First"])
    assert "No agent" not in alone.stdout
    assert "database is locked; try again when OpenCode" in " ".join(alone.stderr.split())


@pytest.mark.parametrize("absolute", [False, True])
def test_the_database_that_opencode_db_names_is_imported_beside_the_usual_one(local, monkeypatch, absolute):
    project, data = local.project(), Path.home() / ".local/share/opencode"
    named = Path.home() / "elsewhere/work.db" if absolute else data / "work.db"
    for path in (data / "opencode.db", named):
        with closing(Database(path, 1)) as database:
            database.session(project.root).turn(f"In {path.name}", "Done")
    monkeypatch.setenv("OPENCODE_DB", str(named) if absolute else named.name)
    assert project.client.import_()["errors"] == []
    assert sorted(prompts(project)) == ["In opencode.db", "In work.db"]


@pytest.mark.process
def test_projects_imported_side_by_side_get_the_same_history_as_one_by_one(local, monkeypatch):
    projects = [local.project(name) for name in ("shop", "bank", "blog", "wiki", "farm")]
    for project in projects:
        session = project.session(start="2026-01-01").turn(
            f"Fix the {project.root.name} for <private>Zorblat</private>"
        )
        session.turn("Set DB_PASSWORD=Kestrel881x", "Zorblat has Kestrel881x").turn("Tell Quillfeather")
        project.session(start="2026-02-01").turn("Deploy it").bash("make", "token=ghp_" + "aB3d" * 9, code=2)
    projects[0].client.import_()
    projects[1].work("Begin")
    projects[1].client.forget("Quillfeather", yes=True)
    projects[2].client.pause()
    monkeypatch.setattr("recalld.commands.import_all.WORTH_A_CHILD", 1)
    seen = []
    result = projects[0].client.import_all(lambda *progress: seen.append(progress))
    assert (list(result["refused"]), result["failed"]) == ([str(projects[2].root)], {})
    assert seen == sorted(seen)
    texts = [[event.text.replace(each.root.name, "") for event in parse(each.history)] for each in projects[::3]]
    assert texts[0] == texts[1] and "Deploy it" in texts[1]
    assert "Tell [forgotten]" in projects[1].history
    assert [local.files_holding(word) for word in ("Zorblat", "Kestrel881x", "aB3daB3d")] == [[], [], []]


def projects_of_six_months(local):
    projects = [local.project(f"shop{month}") for month in range(1, 7)]
    for month, project in enumerate(projects, 1):
        project.session(start=f"2026-0{month}-01").turn(f"Archive the invoices of {project.root.name}")
    return projects


def has_its_handoff(project):
    context = project.root / ".recall/context.md"
    return context.exists() and f"invoices of {project.root.name}" in context.read_text()


def test_the_older_projects_get_their_handoffs_after_the_import(local):
    projects = projects_of_six_months(local)
    projects[0].client.import_all()
    assert all(map(has_its_handoff, projects[3:]))
    eventually(lambda: all(map(has_its_handoff, projects)))


def test_a_handoff_that_an_import_still_owes_comes_at_a_start_or_a_stop(local, monkeypatch):
    projects, owed = projects_of_six_months(local), []
    monkeypatch.setattr("recalld.project.registry.ProjectRegistry.finish_imports_later", owed.extend)
    monkeypatch.setattr("recalld.project.registry._OPEN", 2)
    monkeypatch.setattr("recalld.project.handle._LAST_WRITE_SECONDS", 20)
    monkeypatch.setattr("recalld.server.daemon.CLOSING_SECONDS", 20)
    projects[0].client.import_all()
    assert [handle.root for handle in owed] == [project.root for project in projects[2::-1]]
    assert "invoices of shop1" in projects[0].handoff()
    local.stop()
    assert all(map(has_its_handoff, projects))
