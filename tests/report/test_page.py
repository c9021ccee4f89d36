import pytest

from recalld.events import NOTES, Event
from recalld.report import page

NOON, DAY = 1_767_268_800_000, 86_400_000  # 2026-01-01 12:00 UTC
MARKUP = '</script><!--<script><img src=x onerror="window.ran=1"> &amp; $style ![a](x.png) </title></style>'


def session(name, day, *events):
    return [
        Event(kind, NOON + day * DAY + 60_000 * minute, text, session=name, branch=f"on-{name}", **dict(*fields))
        for minute, (kind, text, *fields) in enumerate(events)
    ]


SESSIONS = [
    session(
        "login",
        2,
        ("prompt", "People are signed out at midnight"),
        ("edit", "shop/auth.py"),
        ("edit", "shop/auth.py"),
        ("run", "pytest", {"status": "failed", "detail": "AssertionError: expired"}),
        (
            "reply",
            "## Cause\n- Expiry used **local** time in `auth.py`\n```\n# code\n```\n| a | b |\n|--|--|\n| 1 | 2 |",
        ),
        ("commit", "Compare in UTC", {"ref": "a1b2c3d"}),
        ("prompt", "thanks"),
    ),
    session("cache", 0, ("slash", "/model"), ("prompt", "Drop Redis (finally)"), ("edit", "shop/cache.py")),
    session(NOTES, 0, ("note", "Use tabs")),
]


def test_sessions_are_read_one_at_a_time():
    taken = []
    chunks = page("shop", "", (taken.append(events) or events for events in SESSIONS))
    next(chunk for chunk in chunks if "midnight" in chunk)
    assert taken == SESSIONS[:1]


def test_an_undecodable_folder_name_can_be_written():
    assert b"<title>caf? " in "".join(page("caf\udce9", "", [])).encode()


def test_overview(browser):
    browser.open(SESSIONS, "## Goal\n- Keep people signed in")
    assert browser.texts("#totals div") == ["Sessions2", "Prompts4", "Files2", "Commits1"]
    assert browser.texts("#handoff > *") == ["Goal", "Keep people signed in"]
    assert browser.texts(".title") == ["People are signed out at midnight", "Drop Redis (finally)"]
    assert browser.texts(".file") == ["shop/auth.py2", "shop/cache.py1"]
    days = browser.run("[...document.querySelectorAll('button.day')].map((day) => day.title)")
    assert days == ["Jan 1, 2026: 2 prompts", "Jan 3, 2026: 2 prompts"]


def test_a_session_opens(browser):
    browser.open(SESSIONS)
    browser.expand()
    assert browser.texts(".typed .verbatim") == ["People are signed out at midnight", "thanks"]
    assert browser.texts(".steps > summary") == ["2 edits · 1 command · 1 failed"]
    assert "AssertionError: expired" in browser.texts(".step.failed")[0]
    assert browser.texts(".told :is(h3, strong, code, pre, td)") == ["Cause", "local", "auth.py", "# code\n", *"ab12"]
    assert browser.texts(".milestone") == ["Committed a1b2c3d Compare in UTC"]


def test_filtering_by_words_day_and_file(browser):
    browser.open(SESSIONS)
    browser.type("EXPIRY midnight")
    assert browser.texts("#count, .title, mark") == ["1 of 2 sessions", "People are signed out at midnight", "Expiry"]
    browser.type("(fin")
    assert browser.texts(".title, mark") == ["Drop Redis (finally)", "(fin"]
    browser.type("redis midnight")
    assert browser.texts("#timeline") == ["No session matches."]
    browser.refilter(lambda: browser.click("button.day"))
    assert browser.texts(".title") == ["Drop Redis (finally)"]
    browser.refilter(lambda: browser.click("#day"))
    assert browser.texts("#count") == ["2 sessions"]
    browser.refilter(lambda: browser.click(".file"))
    assert browser.texts(".title") == ["People are signed out at midnight"]


def test_text_stays_text(browser):
    kinds = ("prompt", "reply", "edit", "run", "commit", "pr", "question")
    events = [Event(kind, NOON, MARKUP, detail=MARKUP, session=MARKUP, branch=MARKUP) for kind in kinds]
    browser.open([events], handoff=MARKUP, project=MARKUP)
    browser.type("<img")
    browser.expand()
    for selector in ("h1", "#handoff", ".title", ".facts .chip", ".path", ".told .prose", ".milestone span"):
        assert set(browser.texts(selector)) == {MARKUP}
    assert browser.run("[window.ran, document.querySelector('img, a')]") == [None, None]


def test_the_policy_forbids_loading(chromium):
    chromium.open(SESSIONS)
    assert chromium.run("fetch('data:,x').then(() => 'loaded', () => 'refused')") == "refused"


def test_an_empty_project(browser):
    browser.open([])
    assert browser.texts("#chart, #files, #handoff, #timeline") == [
        f"No {what} yet." for what in ("prompts", "edits", "hand-off", "sessions")
    ]


def test_odd_times_and_names(browser):
    events = [Event("prompt", at, "x", session="s") for at in (0, 1, NOON, 2**62)]
    browser.open([events, session("odd", 0, ("edit", "__proto__"), ("edit", "constructor"))])
    browser.expand()
    assert sorted(browser.texts(".path")) == ["__proto__", "constructor"]


@pytest.mark.parametrize(("scheme", "light"), [("light", True), ("dark", False)])
def test_a_narrow_screen_in_both_schemes(browser, scheme, light):
    wide = "w" * 300
    events = session("wide" * 30, 0, ("prompt", wide), ("edit", f"{wide}/{wide}"), ("reply", f"```\n{wide}\n```"))
    browser.open([events], handoff=wide, project=wide[:60], width=340, scheme=scheme)
    browser.expand()
    assert browser.run("document.documentElement.scrollWidth") <= 340
    red = browser.run("getComputedStyle(document.body).backgroundColor.match(/[0-9]+/)[0]")
    assert (int(red) > 128) is light


def test_a_thousand_sessions_are_drawn_a_page_at_a_time(browser):
    turn = [("prompt", "go on"), ("reply", "Some words about the work. " * 20)]
    browser.open(session(f"s{n}", -n, ("prompt", f"task {n}."), *turn * 5) for n in range(1000))
    assert len(browser.texts(".session")) == 50
    browser.click("#timeline > .more")
    assert len(browser.texts(".session")) == 100
    browser.type("987.")
    assert browser.texts("#count, .title") == ["1 of 1,000 sessions", "task 987."]
