import random
import sqlite3
import sys
from contextlib import closing

import pytest

from recalld.search import Index, Query, index_file
from recalld.search.table import ROW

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
        index.add(name, events)


def answers(index):
    found = [index.search(query) for query in QUERIES]
    assert all(found)
    return found


def test_answers_do_not_depend_on_segments_or_on_how_events_arrive(index, sessions, monkeypatch):
    for number in range(60):
        for name, events in sessions.items():
            index.add(name, events[number : number + 1])
    monkeypatch.setattr(index_file, "SEGMENT", 10**6)
    whole = Index.in_memory()
    fill(whole, sessions)
    assert answers(index) == answers(whole)


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(index_file.SCHEMA)
        yield db


def test_loading_again_keeps_the_answers_and_the_open_turn(db, sessions, session):
    turn = session("e", ("edit", "late.py"), ("reply", "finished"))
    fill(first := Index(db), sessions)
    first.add("e", turn[:1])
    second = Index(db)
    assert answers(second) == answers(first)
    second.add("e", turn[1:])
    assert [hit.text for hit in second.search(Query("", file="late.py"))] == ["finished"]


@pytest.mark.parametrize(
    "damage",
    [
        f"UPDATE blocks SET rows = x'{'7f' * ROW.itemsize}'",
        "UPDATE blocks SET rows = x'0102'",
        f"UPDATE postings SET passages = x'{(10**9).to_bytes(4, sys.byteorder).hex()}'",
    ],
)
def test_damage_is_a_database_error(db, sessions, damage):
    fill(Index(db), sessions)
    db.execute(damage)
    with pytest.raises(sqlite3.DatabaseError):
        Index(db).search(QUERIES[0])
