"""What the user took back: rewound turns, removed notes, and replies that the next prompt overruled."""

import sqlite3
from contextlib import closing

import pytest

from recalld.events import Event
from recalld.history.objections import may_object
from recalld.search import Index, Query
from recalld.search.index_file import SCHEMA

ASKED = "Where should the wombat journal live, given the slow network disk?"
MOVED = "I moved the wombat journal to the network disk, because that is where the backups are made."
OBJECTION = "No, keep the wombat journal on the local disk; the network one loses writes."


@pytest.fixture(params=["at once", "event by event", "loaded again"])
def indexed(request, session):
    """Makes an index of one session, whichever way its events arrive."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SCHEMA)

        def make(*steps):
            index, events = Index(db), session("s", *steps)
            for part in [events] if request.param == "at once" else [[event] for event in events]:
                index.add("s", part)
            return Index(db) if request.param == "loaded again" else index

        yield make


def texts(index, query=""):
    return [hit.text for hit in index.search(Query(query, limit=50))]


def test_a_rewind_takes_its_turn_and_the_later_ones_out_of_search_and_recall(indexed):
    index = indexed(
        ("prompt", "Set up the service", {"ref": "a"}),
        ("prompt", ASKED, {"ref": "b"}),
        ("reply", MOVED),
        ("prompt", "Compress the wombat journal", {"ref": "c"}),
        ("prompt", "Write the manual", {"ref": "b"}),
    )
    assert texts(index) == ["Write the manual", "Set up the service"]
    assert texts(index, "wombat journal") == []
    assert index.recall(ASKED, "", "new", 2000) == ""


def test_an_overruled_reply_says_so_ranks_lower_and_is_recalled_with_the_objection(indexed):
    kept = "The wombat journal stays local."
    index = indexed(("prompt", ASKED), ("reply", MOVED), ("prompt", OBJECTION), ("reply", kept))
    hits = index.search(Query("why did the wombat journal move"))
    assert {hit.text: hit.overruled_by for hit in hits if hit.overruled_by} == {MOVED: OBJECTION}
    assert hits[0].text != MOVED
    recalled = index.recall(ASKED, "", "new", 2000)
    assert recalled.index(MOVED) < recalled.index(f"User: «{OBJECTION}»")
    for budget in range(100, 500, 40):
        short = index.recall(ASKED, "", "new", budget)
        assert "I moved" not in short or OBJECTION in short


def test_a_no_that_answers_a_question_overrules_nothing(indexed):
    index = indexed(("prompt", ASKED), ("reply", f"{MOVED} Shall I compress it too?"), ("prompt", "No, commit it now"))
    assert not any(hit.overruled_by for hit in index.search(Query("wombat journal")))


def test_an_objection_that_was_rewound_overrules_nothing(indexed):
    index = indexed(
        ("prompt", ASKED), ("reply", MOVED), ("prompt", OBJECTION, {"ref": "a"}), ("prompt", "Thanks", {"ref": "a"})
    )
    assert [hit.overruled_by for hit in index.search(Query("backups"))] == [""]


def test_a_hooks_feedback_does_not_start_a_turn(indexed):
    index = indexed(
        ("prompt", ASKED),
        ("edit", "journal.py"),
        ("reply", MOVED),
        ("message", "", {"status": "hook"}),
        ("reply", "The linter passes now."),
    )
    assert len(index.search(Query("", file="journal.py"))) == 3
    assert MOVED in index.recall(ASKED, "", "new", 2000)


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("No, use the other table", True),
        ("hmm, that's not what I meant", True),
        ("Please revert that", True),
        ("Нет, оставь журнал на месте", True),
        ("No errors now, go on", False),
        ("no, that's fine as it is", False),
        ("Now add an undo button", False),
        ("Undo support is missing in the editor", False),
        ("no", False),
    ],
)
def test_what_counts_as_an_objection(text, objects):
    assert may_object(Event("prompt", 1, text)) == objects
    assert not may_object(Event("message", 1, text))


def test_the_command_shows_the_objection(local):
    project = local.project()
    project.save(project.session().turn(ASKED, MOVED).turn(OBJECTION, "It stays."))
    shown = local.recall("search", "backups", cwd=project.root).stdout
    assert f"Overruled by the user in the next turn: «{OBJECTION}»" in shown


def test_a_removed_note_is_not_found_until_it_is_pinned_again(local):
    project = local.project()
    for text in ("The wombat API is frozen", "The wombat feed is hourly"):
        local.recall("note", text, cwd=project.root)
    assert len(project.client.search("wombat")) == 2
    frozen = next(note for note in project.client.notes() if "frozen" in note["text"])
    assert local.recall("dismiss", frozen["id"], cwd=project.root).returncode == 0
    assert [hit["text"] for hit in project.client.search("wombat")] == ["The wombat feed is hourly"]
    local.recall("note", "The wombat API is frozen", cwd=project.root)
    assert len(project.client.search("wombat")) == 2


def test_the_log_of_a_turn_has_the_reply_after_a_hooks_feedback(local):
    project = local.project()
    session = (
        project.session(start="2026-03-02").turn(ASKED, MOVED).user("Stop hook feedback:\nlint fails", isMeta=True)
    )
    project.save(session.reply("The linter passes now.").turn("Write the manual"))
    [hit] = project.client.search("backups")
    text = project.client.log(hit["id"])["text"]
    assert "The linter passes now." in text and "manual" not in text
