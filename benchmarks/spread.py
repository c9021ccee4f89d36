"""Search, memory and idle cost at ten times a heavy user's year: 5,000 sessions and 500 MB in 200 projects."""

import shutil
import time
from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.invented import Inventor
from benchmarks.rig import MB, installed, medians, row, shown, table
from recalld.history.ledger import FORMAT

_IDLE_SECONDS = 200  # Until the daemon has closed its projects.


def run(options: Namespace, inventor: Inventor) -> None:
    count = int(200 * options.scale)
    with ExitStack() as stack:
        rigs = [stack.enter_context(installed())]
        rigs += [stack.enter_context(installed(options.released))] if options.released else []
        for number in range(count):
            root = rigs[0].project(name := f"project-{number}")
            inventor.history(root, 25, int(2.5 * MB))
            for rig in rigs[1:]:
                _copy_as_format_1(root, rig.project(name))
            for rig in rigs:
                rig.raw(op="save", project=str(rig.path / name))
                rig.raw(op="search", project=str(rig.path / name), query=inventor.phrase(3))
        for rig in rigs:
            rig.rest()
        peaks, query = [f"{rig.megabytes('VmHWM'):.0f} MB" for rig in rigs], inventor.phrase(3)
        searches = [partial(rig.raw, op="search", project=str(rig.path / name), query=query, all=True) for rig in rigs]
        times = medians(*searches, runs=5)
        speed = f" ({times[1] / times[0]:.1f}×)" if options.released else ""
        table(f"{count} projects, each of 25 sessions and 2.5 MB", "Target", "Recall", *["0.1.0"][: len(rigs) - 1])
        row("Peak memory, with every cache built and searched", "≤ 150 MB", *peaks)
        row("`search --all`", "6× as fast", shown(times[0]) + speed, *map(shown, times[1:]))


def idle(options: Namespace, inventor: Inventor) -> None:
    """Measure a daemon that has rested after a day's work: 20 projects searched, and 200 turns in the last."""
    with installed() as rig:
        fresh = rig.megabytes()
        for number in range(max(int(20 * options.scale), 1)):
            root = rig.invented(f"project-{number}", inventor, 25, int(2.5 * MB))
            rig.client(root).search(inventor.phrase(3))
        path = rig.path / f"{inventor.name()}.jsonl"
        for _ in range(int(200 * options.scale)):
            rig.turn(inventor, root, path)
        busy = rig.megabytes()
        time.sleep(_IDLE_SECONDS)
        table("Memory at the start", "After work", "Idle again (target 55 MB)", "CPU when idle (target 0.1%)")
        row(f"{fresh:.0f} MB", f"{busy:.0f} MB", f"{rig.megabytes():.0f} MB", f"{rig.cpu_share(30):.3%}")


def _copy_as_format_1(root: Path, copy: Path) -> None:
    """An invented history uses nothing that format 2 added."""
    ledger = shutil.copytree(root / ".recall", copy / ".recall") / "ledger"
    ledger.write_bytes(ledger.read_bytes().replace(b'"format":%d' % FORMAT, b'"format":1', 1))
