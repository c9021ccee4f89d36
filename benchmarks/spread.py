"""Search, memory and idle cost at ten times a heavy user's year: 5,000 sessions and 500 MB in 200 projects."""

import time
from argparse import Namespace
from functools import partial

from benchmarks.invented import Inventor
from benchmarks.rig import MB, installed, medians, row, shown, table

_IDLE_SECONDS = 200  # Until the daemon has closed its projects.


def run(options: Namespace, inventor: Inventor) -> None:
    count = int(200 * options.scale)
    with installed() as rig:
        for number in range(count):
            root = rig.invented(f"project-{number}", inventor, 25, int(2.5 * MB))
            rig.client(root).search(inventor.phrase(3))
        rig.rest()
        peak = rig.megabytes("VmHWM")
        [search] = medians(partial(rig.raw, op="search", project=str(root), query=inventor.phrase(3), all=True), runs=5)
        table(f"{count} projects, each of 25 sessions and 2.5 MB", "Target", "Recall")
        row("Peak memory, with every cache built and searched", "≤ 150 MB", f"{peak:.0f} MB")
        row("`search --all`", "", shown(search))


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
