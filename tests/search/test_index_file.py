import random
import sqlite3
import stat
import sys
from contextlib import closing

import pytest

from recalld.search import Index, Query, index_file
from recalld.search.additions import additions
from recalld.search.table import ROW
from recalld.text.terms import packed, terms

QUERIES = [Query(f"word{n} word{n + 1}", limit=30) for n in range(0, 40, 5)] + [Query("", file="file1.py")]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(index_file, "SEGMENT", 300)
    monkeypatch.setattr("recalld.search.additions._EVENTS", 7)


@pytest.fixture
def sessions(session):
    rng = random.Random(1)

    def step():
        kind = rng.choice(["prompt", "reply", "reply", "run", "edit"])
        words = " ".join(f"word{rng.randrange(60)}" for _ in range(rng.randrange(20)))
        return kind, f"src/file{rng.randrange(4)}.py" if kind == "edit" else words

    return {name: session(name, *(step() for _ in range(60)), day=day) for day, name in enumerate("abcd")}


def fill(index, sessions):
    for name, events in sessions.items():
        index.add(name, events, f"all of {name}")


def answers(index):
    found = [index.search(query) for query in QUERIES]
    assert all(found)
    return found


def everything(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_answers_do_not_depend_on_segments_or_on_how_events_arrive(index, sessions, tmp_path, monkeypatch):
    for number in range(60):
        for name, events in sessions.items():
            index.add(name, events[number : number + 1], "")
    monkeypatch.setattr(index_file, "SEGMENT", 10**6)
    with closing(Index(tmp_path / "whole")) as whole:
        fill(whole, sessions)
        assert answers(index) == answers(whole)


def test_reopening_keeps_answers_marks_and_the_open_turn(sessions, session, tmp_path):
    turn = session("e", ("edit", "late.py"), ("reply", "finished"))
    with closing(Index(tmp_path / "index")) as index:
        fill(index, sessions)
        index.add("e", turn[:1], "half")
        before = answers(index)
    with closing(Index(tmp_path / "index")) as index:
        assert answers(index) == before
        assert index.revisions() == {name: f"all of {name}" for name in sessions} | {"e": "half"}
        index.add("e", turn[1:], "whole")
        assert [hit.text for hit in index.search(Query("", file="late.py"))] == ["finished"]


@pytest.mark.parametrize("sealed", [False, True])
def test_a_dropped_session_leaves_no_bytes(index, sessions, session, tmp_path, sealed):
    fill(index, {name: sessions[name] for name in "ab"})
    secret = session("hush", ("prompt", "xylophone word1"), ("edit", "zanzibar.py"), branch="quagga")
    index.add("hush", secret, "")
    if sealed:
        fill(index, {name: sessions[name] for name in "cd"})
    assert b"xylophone" in everything(tmp_path)
    index.drop("hush")
    index.purge()
    for trace in (b"xylophone", b"zanzibar", b"quagga", b"hush", packed("xylophone")):
        assert trace not in everything(tmp_path)
    with closing(sqlite3.connect(tmp_path / "index")) as db:
        assert not db.execute("SELECT * FROM postings WHERE key & 0xFFFFFFFF = ?", terms("xylophone")).fetchall()
    assert index.search(Query("xylophone")) == []
    assert "hush" not in index.revisions()
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


def test_a_drop_that_a_crash_cut_short_is_finished_on_opening(sessions, session, tmp_path):
    with closing(Index(tmp_path / "index")) as index:
        index.add("hush", session("hush", ("prompt", "xylophone")), "")
        fill(index, sessions)
        index.drop("hush")
    assert b"xylophone" in everything(tmp_path)
    with closing(Index(tmp_path / "index")) as index:
        assert b"xylophone" not in everything(tmp_path)
        assert answers(index)


def test_dropping_keeps_other_sessions_and_allows_adding_again(index, sessions):
    def holders():
        return {(hit.id, hit.text) for hit in index.search(Query("word7", limit=999))}

    fill(index, sessions)
    before = holders()
    index.drop("b")
    index.drop("never added")
    assert holders() == {(name, text) for name, text in before if not name.startswith("b.")} != before
    index.add("b", sessions["b"], "")
    assert holders() == before
    for name in sessions:
        index.drop(name)
    assert index.search(Query("word7")) == index.search(Query("")) == []
    assert index.recall("word7 word8", "", "x", 2000) == ""


def test_a_failed_add_changes_nothing(index, sessions, monkeypatch):
    def failing(*arguments):
        yield from additions(*arguments)
        raise OSError("disk full")

    fill(index, sessions)
    before = answers(index), index.revisions()
    monkeypatch.setattr("recalld.search.index.additions", failing)
    with pytest.raises(OSError, match="disk full"):
        index.add("e", sessions["a"], "")
    assert (answers(index), index.revisions()) == before


def change(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: change(path, f"UPDATE blocks SET rows = x'{'7f' * ROW.itemsize}'"),
        lambda path: change(path, "PRAGMA user_version = 9999"),
        lambda path: change(path, "UPDATE blocks SET rows = x'0102'"),
    ],
)
def test_a_bad_file_is_started_afresh(sessions, tmp_path, damage):
    with closing(Index(tmp_path / "index")) as index:
        fill(index, sessions)
        before = answers(index)
    damage(tmp_path / "index")
    with closing(Index(tmp_path / "index")) as index:
        assert index.revisions() == {}
        fill(index, sessions)
        assert answers(index) == before


def test_damage_found_later_is_a_database_error(index, sessions, tmp_path):
    fill(index, sessions)
    change(tmp_path / "index", f"UPDATE postings SET passages = x'{(10**9).to_bytes(4, sys.byteorder).hex()}'")
    with pytest.raises(sqlite3.DatabaseError):
        index.search(QUERIES[0])
