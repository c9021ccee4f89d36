"""What the page is made from. No browser is needed."""

import numpy as np

from recalld.report import page, search_data
from recalld.report.outline import outline
from recalld.text.terms import terms
from tests.support.report_page import HOUR, MINUTE, NOON, session


def test_sessions_are_read_one_at_a_time():
    sessions, taken = [session(name, NOON, ("prompt", f"about {name}")) for name in ("midnight", "noon")], []
    chunks = page("shop", "", (taken.append(events) or events for events in sessions))
    next(chunk for chunk in chunks if "about midnight" in chunk)
    assert taken == sessions[:1]


def test_an_undecodable_folder_name_can_be_written():
    assert b"<title>caf? " in "".join(page("caf\udce9", "", [])).encode()


def test_a_break_is_not_time_worked():
    times = [NOON + 10 * MINUTE, NOON + 20 * MINUTE, NOON + 28 * HOUR, NOON + 28 * HOUR + MINUTE]
    quarters = outline(session("s", NOON, *[("reply", "x", {"at": at}) for at in times])).quarters
    assert [quarter.minutes.bit_count() for quarter in quarters] == [5, 6, 2]


def test_requests_are_plain_and_say_something():
    asked = ["yes, go on", "# Plan: Move **carts** to `Postgres`, see [the notes](a.md)\n\nContext"]
    (quarter,) = outline(session("s", NOON, *[("prompt", text) for text in asked], ("message", "tick"))).quarters
    assert (quarter.requests, quarter.prompts) == (["Move carts to Postgres, see the notes"], 2)


def test_only_the_projects_own_files_count_as_changed():
    (quarter,) = outline(session("s", NOON, *[("edit", path) for path in ("a.py", "/tmp/b.py", "a.py")])).quarters
    assert quarter.files == {"a.py": 2}


def test_a_segment_ends_before_its_passages_outgrow_two_bytes():
    builder = search_data.SegmentBuilder()
    (full,) = builder.add(session("s", NOON, *[("run", "make")] * 65_535, ("run", "lint"), ("run", "deploy")))
    holders = dict(zip(np.frombuffer(full.terms, "<u4").tolist(), np.frombuffer(full.starts, "<u4"), strict=True))
    assert np.frombuffer(full.holders, "<u2")[holders[terms("lint")[0]]] == 65_535
    assert np.frombuffer(builder.seal().terms, "<u4").tolist() == terms("deploy")
