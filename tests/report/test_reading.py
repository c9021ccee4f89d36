"""An open session: how it is shown, and how its place is kept."""

import shlex

import pytest

from recalld.events import NOTES, Event
from recalld.handoff.layout import GOAL, LEFT_OFF
from tests.support.report_page import DAY, DESKTOP, HOUR, MINUTE, NOON, PHONE, handoff_of, session

pytestmark = pytest.mark.process

MARKUP = '</script><!--<script><img src=x onerror="window.ran=1"> &amp; $style </title></style>'
LONG = session("long", NOON, *[("prompt", f"step {n} of many") for n in range(500)])
REPLY = """## Cause
Expiry used **local *wall* time** in `auth.py`, _not_ snake_case_name, 2 * 3 * 4 or src/*.py and lib/*.py.
See [the docs](https://example.com/a_(b)), https://example.com/x. and [notes](docs/a.md).

99. ninety-nine
    - inner

100. hundred
```
# code
```
| a | b |
|--|--|
| 1 | x \\| y |
> quoted
"""


def test_a_session_opens(page):
    failure = {"status": "failed", "detail": "AssertionError: expired"}
    steps = [("edit", "auth.py"), ("edit", "auth.py"), ("run", "pytest", failure)]
    others = [("paste", "a log"), ("message", "tick", {"status": "scheduled"})]
    page.open([session("s", NOON, ("prompt", "why?"), *others, *steps, ("commit", "Use UTC", {"ref": "a1b2c3d"}))])
    page.click(".row")
    assert page.texts(".typed .verbatim") == ["why?"]
    assert page.texts(".relayed .speaker") == ["Pasted12:01Copy", "A schedule12:02Copy"]
    assert page.texts(".steps > summary") == ["2 edits · 1 command · 1 failed"]
    assert page.texts(".milestone") == ["Committed a1b2c3d Use UTC"]
    page.click(".steps > summary")
    page.until("document.querySelector('.step')")
    assert page.texts(".step:last-child :is(code, .failed, samp)") == ["pytest", " failed", "AssertionError: expired"]


@pytest.mark.parametrize(("origin", "speaker"), [("headless", "A script"), ("foreign", "Someone")])
def test_prompts_that_the_user_did_not_type_are_not_theirs(page, origin, speaker):
    page.open([session("s", NOON, ("prompt", "deploy"), **{origin: True})])
    page.search("deploy")
    assert page.texts(".snippet") == [f"{speaker}: deploy"]


def test_a_correction_says_what_it_is(page):
    notes = [("note", "Use tabs", {"status": status}) for status in ("", "model", "goal")]
    page.open([session("s", NOON, ("prompt", "Hello")), session(NOTES, NOON, *notes)])
    page.search("tabs")
    page.click(".hit")
    assert page.texts("#conversation .speaker") == [
        "Note12:00Copy",
        "Note pinned by the model12:01Copy",
        "Goal12:02Copy",
    ]


def test_a_reply_is_rendered(page):
    page.open([session("s", NOON, ("reply", REPLY))])
    page.click(".row")
    shown = {
        ".heading": ["Cause"],
        "strong": ["local wall time"],
        "em": ["wall", "not"],
        "code, pre": ["auth.py", "# code"],
        "ol ul li": ["inner"],
        "th, td": ["a", "b", "1", "x | y"],
        "blockquote": ["quoted"],
    }
    assert {selector: page.texts(f".told .prose :is({selector})") for selector in shown} == shown
    assert page.attributes(".prose ol > li", "value") == ["99", "100"]
    assert page.attributes(".prose a", "href") == ["https://example.com/a_(b)", "https://example.com/x"]
    assert "notes (docs/a.md)" in page.texts(".told .prose")[0]


def test_times_are_local_and_a_new_day_is_marked(page):
    late = NOON + 11 * HOUR + 59 * MINUTE
    page.open([session("s", late, ("prompt", "a"), ("reply", "b"), ("prompt", "c", {"at": late + DAY}))])
    page.click(".row", 1)
    shown = ["Thursday, January 1, 2026", "23:59", "Friday, January 2, 2026", "00:00", "23:59"]
    assert page.texts("#conversation :is(.date, time)") == shown
    assert "3 min · 2 prompts" in page.texts("#conversation > .facts")[0]


def test_text_stays_text(page):
    kinds = ("prompt", "reply", "edit", "run", "commit", "pr", "question", "message")
    events = [Event(kind, NOON, MARKUP, session=MARKUP, branch=MARKUP, client=MARKUP) for kind in kinds]
    page.open([events], handoff=handoff_of({GOAL: MARKUP, LEFT_OFF: MARKUP}, session=MARKUP), project=MARKUP)
    page.search("<img")
    page.click(".hit")
    for selector in (
        "h1",
        "#handoff .scrolling p",
        ".title",
        ".branch",
        "#file .name",
        ".told .prose",
        ".milestone span",
    ):
        assert set(page.texts(selector)) == {MARKUP}
    assert page.run("[window.ran ?? null, document.querySelector('img, a:not([href^=\"#\"])')]") == [None, None]


def test_only_web_and_mail_addresses_become_links(page):
    unsafe = ["javascript:void(0)", "JavaScript:void(0)", "data:text/html,x", "file:///tmp", "//example.com", "#q=x"]
    text = " ".join(f"[a]({address})" for address in [*unsafe, "mailto:a@example.com"])
    page.open([session("s", NOON, ("reply", f"{text} ![b](https://example.com/b.png)"), ("pr", unsafe[0]))])
    page.click(".row")
    links = page.attributes(":is(.prose, .milestone) :is(a, img)", "href")
    assert links == ["mailto:a@example.com", "https://example.com/b.png"]


def test_the_policy_forbids_loading(page):
    page.open([])
    assert page.run("fetch('data:,x').then(() => 'loaded', () => 'refused')") == "refused"
    if page.driver.name == "chrome":
        assert "Content Security Policy" in page.driver.get_log("browser")[0]["message"]


def test_marks_that_never_close_stay_text(page):
    texts = [mark * 2000 for mark in ("[a](", "**a ", "> ", "- ", "_a ", "[")]
    page.open([session("s", NOON, *[("reply", text) for text in texts])])
    page.click(".row")
    assert all(len(text) > 1900 for text in page.texts(".told .prose")) and len(page.texts(".told")) == 6


def test_the_address_keeps_the_place(page):
    page.open([LONG])
    page.search("300")
    page.click(".hit")
    assert page.texts(".target .verbatim") == ["step 300 of many"]
    found = page.run("location.hash")
    page.run("document.querySelector(arguments[0]).scrollIntoView()", f".typed[data-at='{LONG[400].at:x}']")
    page.until("location.hash !== arguments[0]", found)
    scrolled = page.run("location.hash")
    page.back()
    assert not page.find("#reader").is_displayed() and page.texts(".snippet") == ["You: step 300 of many"]
    page.back()
    assert page.find("#search").get_attribute("value") == "" and page.texts(".snippet") == []
    for address, step in ((found, 300), (scrolled, 400)):
        page.visit(address)
        assert page.texts(".target .verbatim") == [f"step {step} of many"] and page.sees(".target")
        assert page.find("#search").get_attribute("value") == "300"


@pytest.mark.parametrize("kind", ["reply", "paste"])
def test_a_reload_keeps_the_place_within_a_long_text(page, kind):
    text = "\n\n".join(f"Paragraph {n}." for n in range(400))
    page.open([session("s", NOON, ("prompt", "audit"), (kind, text), ("prompt", "thanks"))])
    page.click(".row")
    if kind == "paste":
        page.click(".long > summary")
        page.until("document.querySelector('.long > div')")
    page.run("document.querySelector('#conversation').scrollTop = 5000")
    page.until("location.hash.includes('down')")
    page.visit(page.run("location.hash"))
    assert page.run("document.querySelector('#conversation').scrollTop") == pytest.approx(5000, abs=3)


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_resume_command_is_at_hand_anywhere_in_a_session(page, size):
    command = "cd /shop && claude --resume long"
    page.open([LONG, session("it's gone", NOON, ("prompt", "hello"))], resume={"long": command})
    page.visit(f"#session=long&at={LONG[400].at:x}", size)
    assert page.sees("#command code") and page.copied("#command .copy") == command
    page.visit("#session=it's gone", size)
    assert shlex.split(page.copied("#command .copy")) == ["recall", "show", "--session", "it's gone"]


def test_a_reply_and_a_command_are_copied_as_they_were_written(page):
    runs = ["pytest -k 'a and  b'", "cat > notes.md <<EOF\nThe start…"]
    page.open([session("s", NOON, ("reply", REPLY), *[("run", text, {"status": "ok"}) for text in runs])])
    page.visit(f"#session=s&at={NOON + MINUTE:x}")
    assert page.texts(".step .label:not(:first-child)") == ["Copy", " only its start was stored", "Copy start"]
    assert page.copied(".told .copy") == REPLY
    assert [page.copied(".step .copy", place) for place in (0, 1)] == runs


def test_a_link_to_a_session_that_is_gone_says_so(page):
    page.open([LONG])
    page.visit("#session=forgotten&at=1")
    assert page.sees("#missing") and page.sees(".row")


def test_a_long_session_is_drawn_in_parts(page):
    page.open([LONG])
    page.visit(f"#session=long&at={LONG[250].at:x}")
    assert len(page.texts(".typed")) == 300
    page.click("#conversation > .more")
    page.click("#conversation > .more")
    assert page.texts(".typed .verbatim") == [event.text for event in LONG]


def test_searching_and_filtering_leave_the_session_where_it_is(page):
    page.open([LONG, session("other", NOON + DAY, ("prompt", "many things"))])
    page.search("300")
    page.click(".hit")
    page.search("many")
    page.click("#filters > summary")
    page.click(".day", 1)
    assert page.attributes(".hit", "data-session") == ["other"]
    assert page.texts(".target :is(.verbatim, mark)") == ["step 300 of many", "many"] and page.sees(".target")


def test_on_a_phone_a_search_covers_the_session_and_gives_it_back(page):
    page.open([LONG], size=PHONE)
    page.search("300")
    page.click(".hit")
    page.search("12")
    assert page.sees(".hit") and not page.sees(".target")
    page.click("#back")
    assert page.texts(".target .verbatim") == ["step 300 of many"] and page.sees(".target")
