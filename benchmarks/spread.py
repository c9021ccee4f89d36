"""Memory and idle cost at ten times a heavy user's year: 5,000 sessions and 500 MB of history in 200 projects."""

import time
from argparse import Namespace
from functools import partial

from benchmarks.invented import Inventor
from benchmarks.rig import MB, installed, medians, row, table

_IDLE_SECONDS = 170  # Until the daemon has let its warm state go.


def run(options: Namespace, inventor: Inventor) -> None:
    with installed() as rig:
        fresh = rig.megabytes()
        for number in range(int(200 * options.scale)):
            inventor.history(root := rig.project(f"project-{number}"), 25, int(2.5 * MB))
            rig.client(root).save()
            rig.client(root).search(inventor.phrase(3))
        [everywhere] = medians(partial(rig.client(root).search, inventor.phrase(3), all=True), runs=3)
        rig.rest()
        table(f"{200 * options.scale:.0f} projects, each of 25 sessions and 2.5 MB", "Target", "Recall")
        row("Peak memory, with every cache built and searched", "≤ 150 MB", f"{rig.megabytes('VmHWM'):.0f} MB")
        row("`search --all`", "", f"{everywhere:.1f} s")
        time.sleep(_IDLE_SECONDS)
        row("Memory when idle again", "≤ 60 MB", f"{rig.megabytes():.0f} MB ({fresh:.0f} MB at the start)")
        row("CPU when idle", "≤ 0.1%", f"{rig.cpu_share(60):.3%}")
