"""What the page is made from. No browser is needed."""

from recalld.events import NOTES
from recalld.handoff.layout import NEXT_STEPS, Item
from recalld.history.turns import turns_of
from recalld.report import cards_of, page, search_data
from recalld.report.outline import Outliner
from tests.support.report_page import HOUR, MINUTE, NOON, session


def outline(events):
    return Outliner("shop", {}).outline(turns_of(events))


def test_sessions_are_read_one_at_a_time():
    sessions, taken = [session(name, NOON, ("prompt", f"about {name}")) for name in ("midnight", "noon")], []
    chunks = page("shop", [], (taken.append(events) or events for events in sessions), {})
    next(chunk for chunk in chunks if "about midnight" in chunk)
    assert taken == sessions[:1]


def test_an_undecodable_folder_name_can_be_written():
    assert b"<title>caf? " in "".join(page("caf\udce9", [], [], {})).encode()


def test_a_break_is_not_time_worked():
    times = [NOON + 10 * MINUTE, NOON + 20 * MINUTE, NOON + 28 * HOUR, NOON + 28 * HOUR + MINUTE]
    quarters = outline(session("s", NOON, *[("reply", "x", {"at": at}) for at in times])).quarters
    assert [len(quarter.minutes) for quarter in quarters] == [5, 6, 2]


def test_a_pull_request_is_named_by_its_title_or_its_branch_and_listed_once():
    events = session(
        "s",
        NOON,
        ("run", 'git push && gh pr create --base main --title "Round the tax" --body "Why"'),
        ("pr", "https://example.com/shop/pull/7"),
        ("pr", "https://example.com/shop/pull/7"),
        ("pr", "https://example.com/shop/pull/6"),
        ("run", "gh pr create -t 'Show the tax'"),
        ("reply", "Now the last one."),
        ("run", 'gh pr create --title "$(cat title)"'),
        ("pr", "https://example.com/shop/pull/8"),
        ("pr", "https://example.com/a) [b](c/9"),
        branch="tax",
    )
    assert [pull.text for pull in outline(events).quarters[0].pulls] == [
        "#7 Round the tax",
        "#6 Show the tax",
        "#8 tax",
    ]


def test_a_rewound_turn_is_not_on_the_page():
    asked = [("prompt", text, {"ref": "parent"}) for text in ("Use marzipan", "Use nougat")]
    html = "".join(page("shop", [], [session("s", NOON, *asked)], {}))
    assert "nougat" in html and "marzipan" not in html


def test_only_the_projects_own_files_count_as_changed():
    (quarter,) = outline(session("s", NOON, *[("edit", path) for path in ("a.py", "/tmp/b.py", "a.py")])).quarters
    assert quarter.files == ["a.py"]


def test_a_removed_note_is_not_searched():
    notes = [("note", "tabs", {"ref": "n1"}), ("note", "pnpm", {"ref": "n2"})]
    removal = ("note", "tabs", {"ref": "n1", "status": "removed"})
    builder = search_data.SegmentBuilder()
    assert list(builder.add(turns_of(session(NOTES, NOON, *notes, removal)))) == []
    assert list(builder.last.letters) == ["pnpm"]


def test_open_items_of_several_branches_name_them():
    items = [Item(NEXT_STEPS, "step", name, "Ship it", NOON, branch=name, id=name[0]) for name in ("main", "tax")]
    assert cards_of(None, items)[0].text == "- Ship it (on `main`) `m`\n- Ship it (on `tax`) `t`"
    assert cards_of(None, items[:1])[0].text == "- Ship it `m`"


def test_a_segment_ends_before_it_runs_out_of_letters():
    builder = search_data.SegmentBuilder()
    numbers = " ".join(map(str, range(60_000)))
    (full,) = builder.add(turns_of(session("s", NOON, ("reply", numbers))))
    assert max(full.letters.values()) < "\ud800"
    assert [*full.letters, *builder.last.letters] == numbers.split()
