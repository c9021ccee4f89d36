"""The report of a year's history: how long it takes to write, and to open and search in Chromium."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median

from selenium.webdriver.remote.webdriver import WebDriver

from benchmarks import browsers
from benchmarks.invented import Inventor
from benchmarks.rig import MB, installed, row, seconds, table

# Shows the view that the address is set to, if one is given. Gives the milliseconds until its list is drawn, counted
# from the start of loading if none is, and the longest time meanwhile for which the page could take no input.
_TIMED = """
const [view, done] = arguments;
const start = view ? performance.now() : 0;
const tasks = [];
const observer = new PerformanceObserver((found) => tasks.push(...found.getEntries()));
observer.observe({ type: "longtask", buffered: !view });
if (view) location.hash = new URLSearchParams(view);
const finish = () => {
  const pauses = [...tasks, ...observer.takeRecords()].map((task) => task.duration);
  done([performance.now() - start, Math.max(0, ...pauses)]);
};
const poll = () => {
  const ready = !view || document.querySelector("#search").value === view.q;
  const busy = document.querySelector("script:not([type])") && document.querySelector("#list").ariaBusy === "true";
  if (ready && !busy) requestAnimationFrame(() => setTimeout(finish));
  else setTimeout(poll, 5);
};
poll();
"""


def run(options: Namespace, inventor: Inventor) -> None:
    try:
        browsers.programs("chromium")
    except LookupError as missing:
        print(f"\nThe report is not measured: {missing}.")
        return
    size = int(100 * MB * options.scale)
    with installed() as rig:
        root = rig.project("year")
        inventor.history(root, int(1000 * options.scale), size)
        client, path = rig.client(root), rig.path / "report.html"
        client.save()
        client.search("x")
        rig.rest()
        writing = seconds(partial(client.report, path))
        written = path.stat().st_size / MB
        print(f"\n`recall report` of {size / MB:.0f} MB takes {writing:.1f} s and writes {written:.0f} MB.")

        table("", "Time", "Longest pause", "Beside")
        with browsers.browser("chromium", rig.path / "home") as driver:
            bare = _opened(driver, _without_script(path))
            _row("Opening", [_opened(driver, path)], bare[0], "the same file with no script")
            kinds = {
                "The first search, which reads the index": [inventor.phrase(3)],
                "Three words": [inventor.phrase(3) for _ in range(9)],
                "A sentence": [inventor.phrase(12) for _ in range(9)],
                "A quoted phrase": [f'"{" ".join(inventor.prose(1).split()[:4])}"' for _ in range(9)],
            }
            for name, queries in kinds.items():
                timings = [driver.execute_async_script(_TIMED, {"q": query}) for query in queries]
                command = median(seconds(partial(rig.recall, "search", query, cwd=root)) for query in queries)
                _row(name, timings, 1000 * command, "`recall search`")


def _without_script(path: Path) -> Path:
    bare = path.with_name("bare.html")
    bare.write_bytes(path.read_bytes().rpartition(b"<script>")[0])
    return bare


def _opened(driver: WebDriver, path: Path) -> list[float]:
    driver.get("about:blank")
    driver.get(path.as_uri())
    return list(driver.execute_async_script(_TIMED, None))


def _row(name: str, timings: list[list[float]], baseline: float, of: str) -> None:
    """The median time and the longest pause, both given in milliseconds. Chromium reports no pause under 50."""
    time, pause = median(time for time, _ in timings), max(pause for _, pause in timings)
    row(name, f"{time / 1000:.2f} s", f"{pause:.0f} ms" if pause else "under 50 ms", f"{time / baseline:.1f}× {of}")
