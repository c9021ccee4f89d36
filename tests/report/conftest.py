"""Drives Chromium through its DevTools pipe: NUL-ended JSON on descriptors 3 and 4."""

import itertools
import json
import os
import select
import shutil
import subprocess

import pytest

from recalld.report import page

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--remote-debugging-pipe", "--lang=en-US"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--use-mock-keychain"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # Chromium refuses to start as root without it.
]


class Browser:
    def __init__(self, program, folder):
        self.folder, self.events = folder, []
        self._numbers, self._buffer, self._session = itertools.count(1), b"", {}
        self._process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1',
                "sh",
                program,
                *FLAGS,
                f"--user-data-dir={folder / 'profile'}",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "TZ": "UTC", "LANG": "en_US.UTF-8"},
        )
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self._process.terminate()
        self._process.communicate(timeout=30)

    def _receive(self):
        while b"\0" not in self._buffer:
            assert select.select([self._process.stdout], [], [], 60)[0], "the browser does not answer"
            chunk = self._process.stdout.read(1 << 20)
            assert chunk, "the browser ended"
            self._buffer += chunk
        message, _, self._buffer = self._buffer.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": next(self._numbers), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self._receive()).get("id") != request["id"]:
            pass
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, sessions, handoff="", project="shop", width=1280, height=900, scheme="light"):
        path = self.folder / f"{next(self._numbers)}.html"
        path.write_text("".join(page(project, handoff, iter(sessions))), encoding="utf-8")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()
        self.until("document.querySelector('#count').textContent")

    def run(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def until(self, condition):
        self.run(f"new Promise(function poll(done) {{ ({condition}) ? done() : setTimeout(poll, 5, done) }})")

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({selector!r})].map((node) => node.textContent)")

    def click(self, selector):
        self.run(f"document.querySelector({selector!r}).click()")

    def refilter(self, action):
        """Does something that changes the filter, and waits for the timeline."""
        self.run("document.querySelector('#count').textContent = ''")
        action()
        self.until("document.querySelector('#count').textContent")

    def type(self, text):
        self.run("document.querySelector('#filter').select()")
        self.refilter(lambda: self.call("Input.insertText", text=text))

    def expand(self):
        self.click(".session > summary")
        self.until("document.querySelector('.conversation')")


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program:
        pytest.skip(f"none of {', '.join(NAMES)} is on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("browser"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """Fails the test if its page asked for anything but itself, threw, or broke its security policy."""
    yield chromium
    assert len(chromium.seen("Network.requestWillBeSent")) == 1
    assert chromium.seen("Runtime.exceptionThrown") == chromium.seen("Log.entryAdded") == []
