"""The commands that people run every day: views of 200 projects, and look-ups beside `recall search`."""

import json
import subprocess
import sys
from argparse import Namespace
from collections import Counter
from functools import partial

from benchmarks.invented import Inventor
from benchmarks.rig import MB, Rig, installed, medians, row, seconds, shown, table
from recalld.history.render import iso

_SESSIONS = 25
_ACTIVE = 10  # Projects with work in the stand-up's period.


def run(options: Namespace, inventor: Inventor) -> None:
    with installed() as rig:
        _look_ups(rig, inventor, options.scale)
    with installed() as rig:
        _views(rig, inventor, max(int(200 * options.scale), _ACTIVE))


def _views(rig: Rig, inventor: Inventor, count: int) -> None:
    """A heavy user's year. Every history was written just now, so none can be passed over for its age."""
    for number in range(count):
        if number == count - _ACTIVE:
            since = iso(inventor.at)
        rig.invented(f"project-{number}", inventor, _SESSIONS, MB // 4)
    rig.rest()
    rig.restart()
    title = f"{count} projects, each of {_SESSIONS} sessions and 0.25 MB"
    table(title, "First run", "In a new daemon", "Warm", "Bare starts (target 30)")
    for label, *command in (
        ("`sessions --all`", "sessions", "--all"),
        (f"`standup`, with work in {_ACTIVE}", "standup", "--since", since),
        ("`standup`, over all of every history", "standup", "--since", "2000-01-01"),
    ):
        action = partial(rig.recall, *command, cwd=rig.path)
        first = seconds(action)
        rig.restart()
        restarted = seconds(action)
        warm, bare = medians(action, rig.bare, runs=11)
        row(label, shown(first), shown(restarted), shown(warm), f"{warm / bare:.0f}")


def _look_ups(rig: Rig, inventor: Inventor, scale: float) -> None:
    sessions = max(int(250 * scale), 1)
    root, query = rig.invented("large", inventor, sessions, sessions * MB // 10), inventor.phrase(3)
    edits = Counter(path for work in rig.client(root).standup(0)[0]["work"] for path in work["files"])
    [(path, _)] = edits.most_common(1)
    rig.recall("search", query, cwd=root)
    rig.rest()
    command = [sys.executable, "-m", "recall_client", "mcp"]
    call = {"id": 1, "method": "tools/call", "params": {"name": "search", "arguments": {"query": query}}}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=root, env=rig.env, stdin=pipe, stdout=pipe, text=True) as server:

        def over_mcp() -> None:
            assert server.stdin and server.stdout
            print(json.dumps(call), file=server.stdin, flush=True)
            assert not json.loads(server.stdout.readline())["result"]["isError"]

        search, why = partial(rig.recall, "search", query, cwd=root), partial(rig.recall, "why", path, cwd=root)
        times = medians(search, why, over_mcp, runs=31)
    table(f"{sessions} sessions and {sessions / 10:.0f} MB", "Warm", "Beside `search` (target 1)")
    for label, time in zip(("`search`", "`why`, of the most edited file", "Search over MCP"), times, strict=True):
        row(label, shown(time), f"{time / times[0]:.2f}")
