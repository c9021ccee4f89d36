"""Invented sessions, and the report as a user sees and works it."""

from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from recalld.events import Event
from recalld.handoff.layout import Handoff, Part
from recalld.report import cards_of, page

ZONE = "Asia/Kathmandu"  # UTC+5:45, so that a local day starts neither with a UTC day nor with a UTC hour.
NOON = 1_767_248_100_000  # 2026-01-01 12:00 there.
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
DESKTOP, PHONE = (1280, 800), (360, 740)


def session(name, start, *events, **shared):
    """Each event is (kind, text) or (kind, text, fields). They are a minute apart, unless the fields have `at`."""
    shared = {"session": name, "branch": "main"} | shared
    return [
        Event(kind, text=text, **{"at": start + MINUTE * minute} | shared | dict(*fields))
        for minute, (kind, text, *fields) in enumerate(events)
    ]


def handoff_of(texts, items=(), **fields):
    """`texts` has the Markdown of each section. Only the first of the `items` fits on the hand-off itself."""
    parts = [Part(section, text) for section, text in texts.items()]
    parts += [Part(item.section, item.line, (item,)) for item in items[:1]]
    return Handoff("shop", tuple(parts), "", items=tuple(items), **fields)


class Page:
    """The report is in a frame, because not every browser makes a window as narrow as a phone."""

    def __init__(self, driver, path):
        self.driver, self.path = driver, path

    def open(self, sessions, handoff=None, project="shop", size=DESKTOP, resume=None):
        self.path.write_text(
            "".join(page(project, cards_of(handoff, handoff.items if handoff else ()), iter(sessions), resume or {})),
            encoding="utf-8",
        )
        self.visit("", size)

    def visit(self, fragment, size=DESKTOP):
        """Loads the report afresh."""
        host = self.path.with_name("host.html")
        frame = f'<iframe src="{self.path.name}{fragment}" width={size[0]} height={size[1]} frameborder=0></iframe>'
        host.write_text(f'<!doctype html><meta charset="utf-8"><body style="margin:0">{frame}', encoding="utf-8")
        self.driver.get("about:blank")
        self.driver.get(host.as_uri())
        self.driver.switch_to.frame(0)
        self.run("window.errors = [], void (onerror = onunhandledrejection = (e) => errors.push(`${e.reason ?? e}`))")
        self.settle()

    def run(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def until(self, expression, *arguments):
        def holds(_):
            assert self.run("window.errors") == []
            return self.run(expression, *arguments)

        WebDriverWait(self.driver, 30, 0.02).until(holds, expression)

    def settle(self):
        self.until("document.querySelector('#list').getAttribute('aria-busy') === 'false'")

    def find(self, selector, place=0):
        return self.driver.find_elements("css selector", selector)[place]

    def texts(self, selector):
        return self.run("[...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)

    def attributes(self, selector, name):
        script = "[...document.querySelectorAll(arguments[0])].map((node) => node.getAttribute(arguments[1]))"
        return self.run(script, selector, name)

    def click(self, selector, place=0):
        node = self.find(selector, place)
        self.run("arguments[0].scrollIntoView({ block: 'center' })", node)
        node.click()
        self.settle()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def search(self, text):
        self.find("#search").click()
        self.run("document.querySelector('#search').select()")
        self.press(text)
        self.until("new URLSearchParams(location.hash.slice(1)).get('q') === arguments[0]", text)
        self.settle()

    def copied(self, selector, place=0):
        """Clicks a copy button, and gives what it hands to the clipboard, which not every driver lets a test read."""
        self.run("void (navigator.clipboard.writeText = async (text) => (window.clipboard = text))")
        self.click(selector, place)
        self.until("arguments[0].textContent === 'Copied'", self.find(selector, place))
        return self.run("window.clipboard")

    def fill(self, selector, value):
        """Sets a box as its picker would. The keys that type a date differ between browsers."""
        script = (
            "(arguments[0].value = arguments[1], arguments[0].dispatchEvent(new Event('change', { bubbles: true })))"
        )
        self.run("arguments[0].focus()", self.find(selector))
        self.run(script, self.find(selector), value)
        self.settle()

    def back(self):
        before = self.run("location.hash")
        self.run("history.back()")
        self.until("location.hash !== arguments[0]", before)
        self.settle()

    def sees(self, selector, place=0):
        """Whether the node's first line is on the screen, with nothing in front of it."""
        script = """((node, box = node.getClientRects()[0]) => Boolean(box) &&
            node.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 8)))(arguments[0])"""
        return self.run(script, self.find(selector, place))
