"""Starts a browser with no window and a scratch home, for the report's benchmark and tests."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver

# For each engine, what must be on PATH. Any one name of a group will do.
_PROGRAMS = {
    "chromium": ["chromedriver", "chromium chromium-browser google-chrome"],
    "firefox": ["geckodriver", "firefox firefox-esr"],
    "webkit": ["WebKitWebDriver", "Xvfb"],
}
ENGINES = list(_PROGRAMS)


def programs(engine: str) -> list[str]:
    """The paths of the engine's programs. Raises LookupError, naming one that is missing."""
    found = [next(filter(None, map(shutil.which, names.split())), "") for names in _PROGRAMS[engine]]
    if "" in found:
        raise LookupError(f"{_PROGRAMS[engine][found.index('')].split()[0]} is not on PATH")
    return found


@contextmanager
def browser(engine: str, home: Path, zone: str = "UTC") -> Iterator[WebDriver]:
    """A browser whose clock is in the time zone `zone`. It and its driver end with the block."""
    driver, program = programs(engine)
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TZ": zone, "LANG": "en_US.UTF-8"}
    with ExitStack() as stack:
        if engine == "chromium":
            yield stack.enter_context(_chromium(driver, program, env))
        elif engine == "firefox":
            yield stack.enter_context(_firefox(driver, program, env))
        else:
            env["DISPLAY"] = stack.enter_context(_display(program))
            yield stack.enter_context(webdriver.WebKitGTK(service=webdriver.WebKitGTKService(driver, env=env)))


def _chromium(driver: str, program: str, env: dict[str, str]) -> WebDriver:
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-quic disable-background-networking disable-component-update lang=en-US"
    for flag in [*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to start as root without it.
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver, env=env))


def _firefox(driver: str, program: str, env: dict[str, str]) -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver, env=env))


@contextmanager
def _display(xvfb: str) -> Iterator[str]:
    """WebKitGTK has no headless mode, so it gets a virtual screen."""
    command = [xvfb, "-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()
