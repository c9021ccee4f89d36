"""The derived file of a real project: kept while the history only grows, and otherwise deleted and built again."""

import shutil
import sqlite3

import pytest

from recalld.project import caches
from recalld.project.handle import ProjectHandle
from recalld.search import Query
from recalld.storage import cache, derived_file
from recalld.storage.handoff_cache import MemoryCache
from recalld.storage.index_cache import IndexCache, search_closed
from recalld.storage.overview_cache import OverviewCache
from recalld.storage.state_dir import known
from tests.support.sandbox import eventually


@pytest.fixture
def project(local):
    project = local.project()
    for word in ("walrus", "heron", "quagga"):
        project.work(f"Move the {word} cache to another host")
    return project


@pytest.fixture
def taken(monkeypatch):
    """The part and the session of each step in which a cache takes in some history."""
    steps = []
    for part in (MemoryCache, IndexCache, OverviewCache):

        def take_in(self, session, revision, original=part._take_in):
            steps.append((self.name, session))
            original(self, session, revision)

        monkeypatch.setattr(part, "_take_in", take_in)
    return steps


def answers(project):
    return project.client.search("cache host"), project.client.sessions(), project.client.show()["text"]


def path_of(local):
    [path] = local.state.glob("projects/*/caches/*")
    return path


def closed_search(local, text):
    [record] = known(local.state)
    return search_closed(local.state, record, Query(text))


def test_it_is_one_private_file_that_outlasts_a_restart_and_grows_with_the_history(local, project, taken):
    before = answers(project)
    local.stop()
    assert (path_of(local).name, path_of(local).stat().st_mode & 0o777) == ("derived.db", 0o600)
    taken.clear()
    assert answers(project) == before
    assert taken == []
    project.work("Move the pelican cache too")
    assert len(answers(project)[1]) == 4
    assert before[1][0]["id"] not in {session for _, session in taken}


@pytest.mark.parametrize("running", [False, True])
def test_after_an_edit_of_the_history_it_is_built_again_newest_first(local, project, taken, running):
    newest_first = [session["id"] for session in reversed(answers(project)[1])]
    if not running:
        local.stop()
    taken.clear()
    (project.directory / "history.md").write_text(project.history.replace("walrus", "badger"))
    assert "badger" in str(answers(project))
    assert [session for part, session in taken if part == "index"] == newest_first
    local.stop()
    assert b"walrus" not in path_of(local).read_bytes()


def test_an_edit_during_a_job_leaves_nothing_of_the_old_text(local, project, monkeypatch):
    take_in = OverviewCache._take_in

    def take_in_and_edit(self, session, revision):
        take_in(self, session, revision)
        if "quagga" in project.history:
            (project.directory / "history.md").write_text(project.history.replace("quagga", "badger"))

    def job(project):
        project.run(lambda project: project.caches.overview.step())
        project.close()

    monkeypatch.setattr(OverviewCache, "_take_in", take_in_and_edit)
    handle = local.daemon.projects.handles[project.root]
    local.portal.call(handle.worker.submit_unopened, job)
    assert not [path for path in local.files_holding("quagga") if "caches" in path.parts]
    assert "quagga" not in str(project.client.sessions(all=True))


def test_a_long_rebuild_tells_its_progress(local, project, monkeypatch):
    take_in, told = IndexCache._take_in, []

    def once_the_last_step_was_told(self, session, revision):
        if self.bytes_taken:
            eventually(lambda: any(done == self.bytes_taken for done, _ in told))
        take_in(self, session, revision)

    local.stop()
    path_of(local).unlink()
    monkeypatch.setattr(caches, "_LARGE_HISTORY", 0)
    monkeypatch.setattr(cache, "_STEP_SECONDS", 0)
    monkeypatch.setattr(ProjectHandle, "wake", lambda *_, **__: None)  # No background job.
    monkeypatch.setattr(IndexCache, "_take_in", once_the_last_step_was_told)
    client = project.client
    client.on_progress = lambda done, total: told.append((done, total))
    assert client.search("heron")
    shares = sorted({done / total for done, total in told})
    assert len(shares) == 3 and 0 < shares[0] < 0.5 < shares[1] < shares[2] == 1


def test_a_file_that_was_not_closed_is_not_trusted(local, project, taken, tmp_path):
    answers(project)
    local.stop()
    project.client.search("cache")
    local.portal.call(local.daemon.projects.handles[project.root].submit, write_something)
    shutil.copy(path_of(local), tmp_path / "as at a crash")
    local.stop()
    shutil.copy(tmp_path / "as at a crash", path_of(local))
    assert closed_search(local, "heron") is None
    taken.clear()
    assert project.client.search("heron")
    assert len([part for part, _ in taken if part == "index"]) == 3


def write_something(project):
    project.caches._file.save("other", 1, "")


def test_a_file_of_another_version_is_built_again(local, project, taken, monkeypatch):
    before = answers(project)
    local.stop()
    taken.clear()
    monkeypatch.setattr(derived_file, "_FORMAT", 0)
    assert closed_search(local, "heron") is None
    assert answers(project) == before
    assert len(taken) == 9


def test_the_caches_of_earlier_releases_are_deleted_without_opening_the_project(local, project):
    answers(project)
    local.stop()
    folder = path_of(local).parent
    (folder / "search").mkdir()
    for name in ("catalog", "digests", "overview", "search/index.db", "search/index.db-wal"):
        (folder / name).write_text("words of the history")
    project.client.sessions(all=True)
    local.portal.call(local.daemon.projects.expire)
    assert [path.name for path in folder.iterdir()] == ["derived.db"]


def test_search_and_sessions_work_while_the_disk_is_full(local, project, monkeypatch):
    before = answers(project)
    local.stop()
    path_of(local).unlink()
    connect = sqlite3.connect

    def with_no_room(address, **options):
        db = connect(address, **options)
        if address != ":memory:":
            db.execute("PRAGMA max_page_count = 2")
        return db

    monkeypatch.setattr(sqlite3, "connect", with_no_room)
    assert answers(project) == before
    assert not list(local.state.glob("projects/*/caches/*"))


def test_a_closed_file_is_searched_without_a_write_until_its_history_changes(local, project):
    expected = [hit["text"] for hit in project.client.search("heron cache")]
    assert closed_search(local, "heron") is None
    local.stop()
    before = path_of(local).stat().st_mtime_ns
    assert [hit.text for hit in closed_search(local, "heron cache")] == expected
    assert closed_search(local, "absent") == []
    assert path_of(local).stat().st_mtime_ns == before
    (project.directory / "history.md").write_text(project.history.replace("heron", "stork"))
    assert closed_search(local, "heron") is None


def test_a_damaged_closed_file_is_left_to_its_project(local, project):
    project.client.search("heron")
    local.stop()
    path_of(local).write_bytes(b"not a database" * 500)
    assert closed_search(local, "heron") is None
    assert project.client.search("heron", all=True)


@pytest.mark.parametrize("text", ["pelican feeder", "feeder", "the pelican bird", ""])
def test_searching_all_projects_gives_the_best_of_their_own_hits(local, text):
    projects = [local.project(f"p{number}", git=False) for number in range(4)]
    for number, project in enumerate(projects):
        project.work("Fix the pelican feeder" if number == 2 else f"The feeder of bird {number} is for a pelican")
    each = [hit for project in projects for hit in project.client.search(text, limit=2)]
    best = sorted(each, key=lambda hit: (hit["score"], hit["date"]), reverse=True)[:2]
    assert projects[0].client.search(text, limit=2, all=True) == best
    local.stop()
    assert projects[0].client.search(text, limit=2, all=True) == best
