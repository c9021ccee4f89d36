"""The page on a phone, by keyboard, and to axe-core's accessibility rules."""

import sys
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from recalld.handoff.layout import GIT, GOAL, LEFT_OFF, NEXT_STEPS, Item
from tests.support.report_page import DAY, DESKTOP, NOON, PHONE, handoff_of, session

pytestmark = pytest.mark.process

AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
STEP = Item(NEXT_STEPS, "step", "t91", "See https://example.com", NOON, id="t91")
HANDOFF = handoff_of({GOAL: "Sell books", LEFT_OFF: "Claude: Sent.", GIT: "`main`"}, [STEP], session="s7", at=NOON)
WIDE = "w" * 300
REPLY = f"# Done\n1. *One* [link](https://example.com)\n```\n{WIDE}\n```\n| a | {WIDE} |\n|-|-|\n| 1 | 2 |"
SESSIONS = [
    session(
        f"s{n}",
        NOON + (n + 40 * (n > 0)) * DAY,
        ("prompt", f"Send invoices to region{n} {WIDE}"),
        ("paste", "a log"),
        *[("edit", f"{WIDE}/{n}{WIDE}")] * (n + 1),
        ("run", f"make invoices {WIDE}", {"status": "failed", "detail": "No rule"}),
        ("reply", REPLY),
        ("commit", "Send invoices", {"ref": "a1b2c3d"}),
        branch=WIDE[n:],
        client=["claude", "codex"][n % 2],
    )
    for n in range(8)
]


def views(page):
    """Leads the page through each of its views."""
    yield "start"
    if not page.find("#choices").is_displayed():
        page.click("#filters > summary")
        yield "filters"
    page.click("[data-filter=file]")
    yield "a file"
    page.search("make invoices")
    yield "results"
    page.click(".hit")
    yield "session"


@pytest.fixture(params=["light", "dark"])
def scheme(request, driver):
    if driver.name == "chrome":
        features = [{"name": "prefers-color-scheme", "value": request.param}]
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    elif request.param == "dark":
        pytest.skip("only Chromium's driver can switch the colour scheme")
    return request.param


@pytest.mark.skipif(not AXE.exists(), reason="axe-core is missing: npm install --prefix .venv axe-core")
@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_axe_finds_nothing(page, scheme, size):
    page.open(SESSIONS, HANDOFF, size=size)
    page.driver.execute_script(AXE.read_text())
    faults = "violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)}`))"
    for view in views(page):
        assert page.run(f"window.axe.run(document, {{ preload: false }}).then(({{ violations }}) => {faults})") == [], (
            view
        )


def test_nothing_is_wider_than_a_phone(page, scheme):
    page.open(SESSIONS, handoff_of({GOAL: WIDE}), project=WIDE[:60], size=PHONE)
    red = page.run("getComputedStyle(document.body).backgroundColor.match(/[0-9]+/)[0]")
    assert (int(red) > 128) is (scheme == "light")
    overflows = "[...document.querySelectorAll(arguments[0])].map((node) => node.scrollWidth > node.clientWidth)"
    for view in views(page):
        assert page.run(overflows, "html, #conversation") == [False, False], view
        assert page.find("#search").size["width"] >= 180
    assert page.run(overflows, "#conversation .scrolling") == [True, True]


def test_every_control_is_large_enough_to_touch(page):
    page.open(SESSIONS, HANDOFF, size=PHONE)
    small = """[...document.querySelectorAll('a, button, input, summary')]
        .filter((node) => !node.closest('.prose, .milestone') && node.offsetHeight > 0 && node.offsetHeight < 40)
        .map((node) => node.outerHTML.slice(0, 100))"""
    for view in views(page):
        assert page.run(small) == [], view


def test_the_keyboard_alone_finds_opens_and_closes(page):
    page.open(SESSIONS, HANDOFF)
    page.find("h1").click()
    page.press(Keys.TAB)
    assert page.run("document.activeElement.id") == "search"
    page.press("region3 region4", Keys.ENTER)
    page.until("document.activeElement.matches('.hit')")
    page.press(Keys.ARROW_DOWN, Keys.ENTER)
    page.until("document.activeElement.matches('.target')")
    page.press(Keys.ESCAPE)
    page.until("document.activeElement.matches('.hit:nth-of-type(2)')")
    assert not page.find("#reader").is_displayed()
    page.press("/")
    assert page.run("[document.activeElement.id, document.activeElement.value]") == ["search", "region3 region4"]
