"""Hooks and the command line's start, beside a bare Python start."""

import sys
from argparse import Namespace
from functools import partial
from statistics import median

from benchmarks.invented import Inventor
from benchmarks.original import Original
from benchmarks.rig import MB, installed, medians, row, seconds, table


def run(options: Namespace, inventor: Inventor) -> None:
    with installed() as rig:
        root, transcript, unborn = rig.project("shop"), rig.path / "session.jsonl", rig.path / "new.jsonl"
        inventor.transcript(transcript, root, 2 * MB)
        rig.hook("Stop", root, transcript)
        rig.client(root).save()
        peer = options.original and Original(options.original, rig, "peer")
        if peer:
            peer.hook("Stop", transcript)
            peer.save(transcript)
        table(
            f"Time ÷ `python -IS -c pass` ({medians(rig.bare, runs=50)[0] * 1000:.1f} ms)",
            "Target",
            "Recall",
            "Original",
        )

        for event, path, target in (("Stop", transcript, "≤ 1.25"), ("SessionStart", unborn, "≤ 1.5")):
            rig.rest()
            bare, ours = medians(rig.bare, partial(rig.hook, event, root, path), runs=200)
            theirs = f"{medians(partial(peer.hook, event, path), runs=30)[0] / bare:.1f}" if peer else ""
            row(f"{event} hook", target, f"{ours / bare:.2f}", theirs)

        times = []
        for _ in range(7):
            rig.recall("stop")
            times.append(seconds(lambda: rig.hook("SessionStart", root, unborn).index("recall-notes")))
            rig.recall("start")
            rig.rest()
        row("SessionStart with no daemon, hand-off given", "≤ 10", f"{median(times) / bare:.1f}", "")

        rig.rest()
        plain, status = medians(
            partial(rig.run, [sys.executable, "-c", "pass"]), partial(rig.recall, "status"), runs=60
        )
        row("`recall status`, against `python -c pass`", "≤ 3", f"{status / plain:.1f}", "")
