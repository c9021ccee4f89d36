"""The hand-off, the calendar, the filters and the timeline."""

import random
from collections import defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from markdown_it import MarkdownIt

from recalld.events import NOTES
from recalld.handoff.layout import GOAL, LEFT_OFF, LEFT_OPEN, NEXT_STEPS, SUMMARY, Item
from tests.support.report_page import DAY, DESKTOP, HOUR, MINUTE, NOON, PHONE, ZONE, handoff_of, session

pytestmark = pytest.mark.process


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
def test_where_work_stopped_is_on_the_first_screen_with_a_link(page, size):
    texts = {
        GOAL: "«Audit the repository for secrets» " * 12,
        SUMMARY: "User: «go on»\nClaude: All done:\n  | Task | State |\n  | Scan | Done |\n  Anything else?",
        LEFT_OFF: "Claude: Looking.\n" * 20 + "Claude: No secrets were found.\n" + "  More about it.\n" * 40,
    }
    audit = session("audit", NOON, *[("prompt", f"step {n}") for n in range(50)], ("reply", "No secrets were found."))
    page.open([audit], handoff_of(texts, session="audit", at=audit[-1].at), size=size)
    assert page.texts("#handoff h2") == [GOAL.heading, LEFT_OFF.heading, NEXT_STEPS.heading]
    assert page.texts("#handoff .open p") == ["Nothing is open."]
    assert all(page.sees(f"#handoff {part}") for part in (".goal p", ".latest p:last-child", ".latest a", ".open p"))
    page.click("#handoff summary")
    page.until("document.querySelector('#handoff .fold p')")
    assert page.texts("#handoff .fold :is(strong, th, td)") == ["User:", "Claude:", "Task", "State", "Scan", "Done"]
    page.click(".latest a")
    assert page.texts(".target .prose") == ["No secrets were found."] and page.sees(".target")


def test_every_open_item_is_shown_with_its_id(page):
    sections = [NEXT_STEPS, NEXT_STEPS, LEFT_OPEN]
    items = [Item(section, "step", "", f"Do [{n}]", NOON, id=f"t{n}") for n, section in enumerate(sections)]
    page.open([], handoff_of({}, items))
    assert page.texts("#handoff :is(h2, li)") == [
        *(NEXT_STEPS.heading, "Do [0] t0", "Do [1] t1"),
        *(LEFT_OPEN.heading, "Do [2] t2"),
    ]
    assert page.texts("#handoff small") == ["Each item ends with its id: recall dismiss t2 removes that one."]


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
    assert page.attributes(".day", "data-value") == [f"{day}..{day}" for day in sorted(expected)]
    for day, names in expected.items():
        assert f": {len(names)} session" in page.attributes(f"[data-value='{day}..{day}']", "aria-label")[0]
        page.click(f".day[data-value='{day}..{day}']")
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
    for value, names in {"2026-01-01..2026-01-31": ["old"], "fix": ["new"], "Codex": ["other"]}.items():
        page.click(f".bar[data-value='{value}']")
        assert page.attributes(".row", "data-session") == names
        page.click(".chip")
    page.click(".row")
    assert page.texts(".speaker") == ["You12:00Copy", "Codex12:01Copy"]


def test_a_month_is_summed_up_and_parallel_work_counts_once(page):
    def work(n):
        steps = [("edit", f"{n % 2}.py")] * n
        return session(f"s{n}", NOON, ("prompt", f"Send invoices for shop region{n}"), *steps, ("commit", f"Do {n}"))

    page.open([*map(work, range(6)), session(NOTES, NOON + DAY, ("note", "Use tabs"))])
    assert page.texts(".period > .quiet") == ["6 sessions on 1 day · 7 min · 6 prompts · 2 files · 6 commits"]
    assert page.attributes(".period .bar", "data-session") == ["s5", "s4", "s3", "s2", "s1"]
    assert "invoices" in page.texts(".word") and "shop" not in page.texts(".word")
    page.click(".word")
    assert len(page.texts(".hit")) == 6


def shipped(day):
    return session(
        f"s{day}",
        NOON + day * DAY,
        ("prompt", f"Send invoices to region{day}"),
        ("commit", f"Bill region{day}"),
        ("run", f"gh pr create --title 'Invoices {day}'"),
        ("pr", f"https://example.com/pull/{day}"),
    )


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_any_range_of_days_leads_with_its_results_and_is_copied_as_markdown(page, size):
    page.open(map(shipped, [0, 29, 31, 40]), size=size)
    if size == PHONE:
        page.click("#filters > summary")
    page.fill("#from", "2026-01-30")
    assert page.find("#to").is_displayed()
    page.fill("#to", "2026-02-01")
    assert page.texts(".period li") == ["#29 Invoices 29", "#31 Invoices 31", "Bill region29", "Bill region31"]
    assert page.attributes(".row", "data-session") == ["s31", "s29"]
    assert page.copied(".period .copy").split("\n") == [
        "## shop: Jan 30, 2026 – Feb 1, 2026",
        "2 sessions on 2 days · 8 min · 2 prompts · 2 commits",
        "",
        "### Pull requests",
        "- [\\#29 Invoices 29](https://example.com/pull/29)",
        "- [\\#31 Invoices 31](https://example.com/pull/31)",
        "",
        "### Commits",
        "- Bill region29",
        "- Bill region31",
        "",
        "### Sessions",
        "- Send invoices to region31 (4 min)",
        "- Send invoices to region29 (4 min)",
        "",
    ]


def test_a_week_is_one_click(page):
    page.open(map(shipped, [3, 4, 10, 11]))
    page.click(".week", 1)
    assert page.texts(".chip") == ["Jan 5, 2026 – Jan 11, 2026"]
    assert page.texts(".row .outcome") == ["#10 Invoices 10", "Bill region10", "#4 Invoices 4", "Bill region4"]


def test_copied_markdown_keeps_text_as_text(page):
    subjects = ["Fix <img src=x> & ![a](b) in __init__ *now* `x` \\. &amp;", "# one", "1. two", "- three", "> four"]
    page.open([session("s", NOON, ("prompt", "go"), *[("commit", subject) for subject in subjects])])
    inlines = [token for token in MarkdownIt().parse(page.copied(".period .copy")) if token.type == "inline"]
    assert [[(child.type, child.content) for child in token.children] for token in inlines[3:8]] == [
        [("text", subject)] for subject in subjects
    ]


def test_a_file_is_found_by_typing_parts_of_its_path(page):
    paths = [f"packages/plugin-{n}/src/generated/Index.ts" for n in range(189)]
    page.open([session("s", NOON, *[("edit", path, {"at": NOON}) for path in paths])])
    assert len(page.texts("#file .name")) == 6
    page.click("#path")
    page.press("index 177")
    assert page.texts("#file .name") == [paths[177]]
    page.click("#file .bar")
    assert page.texts(".chip") == [f"Changed {paths[177]}"]


def test_agents_sessions_are_folded_under_their_day(page):
    task = ("message", "Review the cart module for races", {"status": "agent"})
    helpers = [session(f"h{n}", NOON + n * DAY // 2, task, headless=True) for n in (0, 2)]
    page.open([session("mine", NOON, ("prompt", "Split the cart module in two")), *helpers])
    assert page.attributes(".row", "data-session") == ["h2", "mine"]
    page.click("#list > .fold > summary", 1)
    page.until("document.querySelectorAll('.row').length === 3")
    page.click(".row", 2)
    assert (
        page.texts("#session-title")
        == page.texts(".row .title")[2:]
        == ["Another agent: Review the cart module for races"]
    )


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
    assert page.texts("#handoff p, #status") == ["Nothing is open.", "No sessions yet."]
    page.search("anything")
    assert page.texts("#status") == ["Nothing found."]


def test_odd_times_and_names(page):
    odd = session("odd", NOON, ("edit", "__proto__"), ("edit", "constructor"), client="constructor")
    page.open([session("s", 0, *[("prompt", "x", {"at": at}) for at in (0, 1, NOON, 2**62)]), odd])
    assert sorted(page.texts("[data-filter=file] .name")) == ["__proto__", "constructor"]
    page.click(".row")
    assert len(page.texts(".typed")) == 4
    for fragment in ("#days=x", "#days=1-99..", "#session=s&down=x", "#session=s&at=zz", "#q=%"):
        page.visit(fragment)
        assert page.texts("#status") != ["Loading…"]


def test_turns_that_nobody_opened_show_no_empty_message(page):
    hook = ("message", "", {"status": "hook"})
    page.open([session("a", NOON + HOUR, hook), session("b", NOON, ("prompt", ""), ("paste", "a log"), hook)])
    assert page.texts(".title") == ["Session a", "a log"]
    for place, speakers in enumerate([[], ["Pasted12:01Copy"]]):
        page.click(".row", place)
        assert page.texts(".speaker") == speakers


def test_a_thousand_sessions_are_drawn_a_page_at_a_time(page):
    page.open(session(f"s{n}", NOON - n * DAY, ("prompt", f"task {n}."), ("reply", "Done.")) for n in range(1000))
    assert len(page.texts(".row")) == 30
    page.click("#list > .more")
    page.until("document.querySelectorAll('.row').length === 60")
    page.search("987")
    assert page.texts("#status, .title") == ["1 result · best first", "task 987."]
    page.back()
    assert len(page.texts(".row")) == 60 and page.sees(".row", 30)
