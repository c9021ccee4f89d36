"""The index of a real project: built in a child, purged by `forget`, and searched while closed."""

import sqlite3
from contextlib import closing

import pytest

from recalld.search import Index, Query, across
from recalld.storage import index_cache
from recalld.storage.folder import Folder
from recalld.storage.history_file import HistoryFile
from recalld.storage.index_cache import IndexCache, RebuildPlan, build_index, search_unchanged
from recalld.storage.state_dir import known


@pytest.fixture
def project(local):
    project = local.project()
    for word in ("walrus", "heron", "quagga"):
        project.work(f"Move the {word} cache to another host")
    return project


@pytest.fixture
def added(monkeypatch):
    """The sessions that the daemon's own process indexes."""
    sessions, add = [], IndexCache._add
    monkeypatch.setattr(IndexCache, "_add", lambda self, name, *rest: (sessions.append(name), add(self, name, *rest)))
    return sessions


def index_files(local):
    return sorted(local.state.glob("projects/*/caches/search/*"))


def without_index(local):
    local.stop()
    for path in index_files(local):
        path.unlink()
    local.start()


def closed_search(local, text, **options):
    return search_unchanged(local.state, known(local.state), lambda _: Query(text, **options))


@pytest.mark.process
def test_an_index_built_in_a_child_gives_the_same_answers(local, project, added, monkeypatch):
    before = project.client.search("cache host", kind="prompt")
    without_index(local)
    added.clear()
    monkeypatch.setattr(index_cache, "_LEAST_FOR_CHILD", 0)
    assert project.client.search("cache host", kind="prompt") == before
    assert len(before) == 3
    assert added == []


@pytest.mark.process
def test_an_index_built_with_reading_processes_is_the_same_file(local, project, monkeypatch, tmp_path):
    def built(readers_pay):
        monkeypatch.setattr(index_cache, "_LEAST_FOR_READERS", readers_pay)
        (target := tmp_path / f"{readers_pay}.db").touch()
        history = HistoryFile(Folder(project.root, ".recall"))
        assert list(build_index(RebuildPlan(history, str(project.root), target))) == [None]
        return target.read_bytes()

    project.client.save()
    alone = built(1 << 30)
    assert b"quagga" in alone
    assert built(0) == alone


def test_forget_indexes_only_the_changed_session_again(local, project, added):
    project.client.search("cache")
    added.clear()
    project.client.forget("walrus", yes=True)
    assert len(project.client.search("cache host", kind="prompt")) == 3
    assert len(added) == 1
    assert local.files_holding("walrus") == []


def test_a_build_that_forget_overtakes_is_not_installed(local, project, monkeypatch):
    without_index(local)
    plan_for, built = IndexCache.rebuild_plan, []

    def build_here(self):
        if plan := plan_for(self):
            built.extend((self, *build_index(plan)))

    monkeypatch.setattr(index_cache, "_LEAST_FOR_CHILD", 0)
    monkeypatch.setattr(IndexCache, "rebuild_plan", build_here)
    project.client.search("cache")
    assert "built.db" in [path.name for path in local.files_holding("walrus")]
    project.client.forget("walrus", yes=True)
    built[0].install()
    assert local.files_holding("walrus") == []
    assert len(project.client.search("cache host", kind="prompt")) == 3


def test_a_closed_index_is_searched_without_a_write_until_its_history_changes(local, project):
    expected = [hit["text"] for hit in project.client.search("heron cache")]
    assert closed_search(local, "heron") == {}
    local.stop()
    before = [(path, path.stat().st_mtime_ns) for path in index_files(local)]
    assert [hit.text for hit in closed_search(local, "heron cache")[str(project.root)]] == expected
    assert closed_search(local, "absent") == {str(project.root): []}
    assert [(path, path.stat().st_mtime_ns) for path in index_files(local)] == before
    history = project.root / ".recall" / "history.md"
    history.write_text(history.read_text().replace("heron", "stork"))
    assert closed_search(local, "heron") == {}


def test_a_damaged_or_outdated_closed_index_is_left_to_its_project(local, project):
    project.client.search("heron")
    local.stop()
    [path] = index_files(local)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 1")
    assert closed_search(local, "heron") == {}
    path.write_bytes(b"not a database" * 500)
    assert closed_search(local, "heron") == {}


@pytest.mark.parametrize(("text", "winner"), [("pelican feeder", "3"), ("", "9")])
def test_of_many_closed_indexes_the_best_are_read(tmp_path, session, text, winner):
    for number in range(10):
        said = "Fix the pelican feeder" if number == 3 else "The pelican is a bird"
        with closing(Index(tmp_path / str(number))) as index:
            index.add("s", session("s", ("prompt", said), day=number), "")
    found = across.search_closed(
        across.ClosedIndex(path.name, path, "", Query(text, limit=1)) for path in tmp_path.iterdir()
    )
    assert len(found) == 10
    assert found[winner]
    assert [] in found.values()
