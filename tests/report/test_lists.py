"""The hand-off, the calendar, the filters and the timeline."""

import random
from collections import defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from recalld.events import NOTES
from tests.support.report_page import DAY, DESKTOP, HOUR, MINUTE, NOON, PHONE, ZONE, session

pytestmark = pytest.mark.process

HANDOFF = """# shop

## Goal
«Keep people signed in»

## Next steps / open threads
- Run the migration on staging [t91]

## Summary
User: «go on»
Claude: Done.
"""


def invented():
    """Sessions around local midnights. Some have no prompt, and all mention a file that few change."""
    chance = random.Random(1)
    for number in range(14):
        at = NOON + chance.randrange(5) * DAY + chance.choice([0, 11 * HOUR + 50 * MINUTE, 12 * HOUR])
        events = [("reply", "I looked at src/a.py"), ("read", "src/a.py")]
        events += [("prompt", f"task {number}")] * (number % 3) + [("edit", f"src/{chance.choice('abc')}.py")] * 2
        times = [at := at + chance.choice([MINUTE, 4 * MINUTE, 4 * MINUTE, 20 * HOUR]) for _ in events]
        yield session(f"s{number}", 0, *[(*event, {"at": at}) for event, at in zip(events, times, strict=True)])


def local_day(event):
    return datetime.fromtimestamp(event.at / 1000, ZoneInfo(ZONE)).date()


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_goal_and_what_is_open_come_first(page, size):
    page.open(invented(), HANDOFF, size=size)
    assert page.texts("#handoff :is(h2, p)") == [
        *("Goal", "«Keep people signed in»"),
        *("Next steps / open threads", "Run the migration on staging t91"),
    ]
    assert page.sees("#handoff .goal p") and page.sees("#handoff li")
    page.click("#handoff summary")
    page.until("document.querySelector('.fold p')")
    assert page.texts(".fold :is(p, strong)") == ["User: «go on»", "User:", "Claude: Done.", "Claude:"]


def test_the_calendar_the_filter_and_the_headings_agree_with_the_data(page):
    expected = defaultdict(set)
    for event in (event for events in invented() for event in events):
        expected[local_day(event)].add(event.session)
    page.open(invented())
    headings = {f"{day:%A, %B} {day.day}, {day.year}": names for day, names in sorted(expected.items(), reverse=True)}
    listed = defaultdict(set)
    script = "[...document.querySelectorAll('#list > :is(.date, .row)')].map((n) => n.dataset.session ?? n.textContent)"
    for item in page.run(script):
        if "," in item:
            heading = item
        else:
            listed[heading].add(item)
    assert list(listed.items()) == list(headings.items())
    assert page.attributes(".day", "data-value") == sorted(map(str, expected))
    for day, names in expected.items():
        assert f": {len(names)} session" in page.attributes(f"[data-value='{day}']", "aria-label")[0]
        page.click(f".day[data-value='{day}']")
        assert sorted(page.attributes(".row", "data-session")) == sorted(names)
        assert [headings[heading] for heading in page.texts("#list .date")] == [names]


def test_a_file_lists_the_sessions_that_changed_it(page):
    expected = defaultdict(set)
    for event in (event for events in invented() for event in events if event.kind == "edit"):
        expected[event.text].add(event.session)
    page.open(invented())
    assert sorted(page.texts("[data-filter=file]")) == sorted(f"{path}{len(of)}" for path, of in expected.items())
    for path, names in expected.items():
        page.click(f".bar[data-value='{path}']")
        assert set(page.attributes(".row", "data-session")) == names
        assert page.texts("#status, .chip") == [f"{len(names)} of 14 sessions", f"Changed {path}"]
    page.click(".row")
    assert page.texts(".target code") == [path] and page.sees(".target code")


def test_a_second_click_clears_a_filter_and_the_query_stays(page):
    page.open(session(f"s{day}", NOON + day * DAY, ("prompt", f"redis {day}")) for day in range(3))
    page.search("redis")
    for undo in (".day[aria-pressed=true]", ".chip"):
        page.click(".day", 1)
        assert page.texts(".chip, .snippet") == ["Jan 2, 2026", "You: redis 1"]
        page.click(undo)
        assert (page.texts(".chip"), len(page.texts(".hit"))) == ([], 3)
    assert page.find("#search").get_attribute("value") == "redis"


def test_months_branches_and_agents_filter(page):
    page.open(
        [
            session("old", NOON, ("prompt", "a")),
            session("new", NOON + 40 * DAY, ("prompt", "b"), branch="fix"),
            session("other", NOON + 41 * DAY, ("prompt", "c"), ("reply", "d"), client="codex"),
        ]
    )
    assert page.texts(".row .agent") == ["Codex", "Claude", "Claude"]
    for value, names in {"2026-01": ["old"], "fix": ["new"], "Codex": ["other"]}.items():
        page.click(f".bar[data-value='{value}']")
        assert page.attributes(".row", "data-session") == names
        page.click(".chip")
    page.click(".row")
    assert page.texts(".speaker") == ["You12:00", "Codex12:01"]


def test_a_month_is_summed_up_and_parallel_work_counts_once(page):
    def work(n):
        steps = [("edit", f"{n % 2}.py")] * n
        return session(f"s{n}", NOON, ("prompt", f"Send invoices for shop region{n}"), *steps, ("commit", f"Do {n}"))

    page.open([*map(work, range(6)), session(NOTES, NOON + DAY, ("note", "Use tabs"))])
    assert page.texts(".month > .quiet") == ["6 sessions on 1 day · 7 min · 6 prompts · 2 files · 6 commits"]
    assert page.attributes(".month .bar", "data-session") == ["s5", "s4", "s3", "s2", "s1"]
    assert "invoices" in page.texts(".subject") and "shop" not in page.texts(".subject")
    page.click(".subject")
    assert len(page.texts(".hit")) == 6


def test_titles_tell_sessions_apart(page):
    preamble = ("prompt", "You are a careful senior engineer")
    page.open(
        [
            session(
                "a", NOON + 3 * HOUR, ("slash", "/model"), preamble, ("prompt", "Drop **Redis** from the cart page")
            ),
            session("b", NOON + 2 * HOUR, preamble, ("commit", "Compare in UTC")),
            session("c", NOON + HOUR, ("prompt", "fix ci")),
            session("d", NOON, ("reply", "## Resumed")),
        ]
    )
    assert page.texts(".title") == ["Drop Redis from the cart page", "Compare in UTC", "fix ci", "Resumed"]


def test_an_empty_project(page):
    page.open([])
    assert page.texts("#handoff, #status") == ["No hand-off yet.", "No sessions yet."]
    page.search("anything")
    assert page.texts("#status") == ["Nothing found."]


def test_odd_times_and_names(page):
    odd = session("odd", NOON, ("edit", "__proto__"), ("edit", "constructor"), client="constructor")
    page.open([session("s", 0, *[("prompt", "x", {"at": at}) for at in (0, 1, NOON, 2**62)]), odd])
    assert sorted(page.texts("[data-filter=file] .name")) == ["__proto__", "constructor"]
    page.click(".row")
    assert len(page.texts(".typed")) == 4
    for fragment in ("#day=x", "#month=1-99", "#session=s&at=zz", "#q=%"):
        page.visit(fragment)
        assert page.texts("#status") != ["Loading…"]


def test_turns_that_nobody_opened_show_no_empty_message(page):
    hook = ("message", "", {"status": "hook"})
    page.open([session("a", NOON + HOUR, hook), session("b", NOON, ("prompt", ""), ("paste", "a log"), hook)])
    assert page.texts(".title") == ["Session a", "a log"]
    for place, speakers in enumerate([[], ["Pasted12:01"]]):
        page.click(".row", place)
        assert page.texts(".speaker") == speakers


def test_a_thousand_sessions_are_drawn_a_page_at_a_time(page):
    page.open(session(f"s{n}", NOON - n * DAY, ("prompt", f"task {n}."), ("reply", "Done.")) for n in range(1000))
    assert len(page.texts(".row")) == 50
    page.click("#list > .more")
    page.until("document.querySelectorAll('.row').length === 100")
    page.search("987")
    assert page.texts("#status, .title") == ["1 result · best first", "task 987."]
    page.back()
    assert len(page.texts(".row")) == 100 and page.sees(".row", 50)
