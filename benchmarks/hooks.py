"""Hooks and the command line's start, beside a bare Python start."""

import sys
import threading
from argparse import Namespace
from functools import partial
from statistics import median, quantiles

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

        for event, path, target in (("Stop", transcript, "≤ 1.2"), ("SessionStart", unborn, "≤ 1.5")):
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

        other, huge = rig.project("importing"), rig.path / "huge.jsonl"
        inventor.transcript(huge, other, int(500 * MB * options.scale), longest_line=int(50 * MB * options.scale))
        importing = threading.Thread(target=rig.client(other).import_, args=([huge],))
        importing.start()
        busy: dict[str, list[float]] = {"another project": [], "that project": []}
        while importing.is_alive():
            for project, name in zip((root, other), busy, strict=True):
                for event in ("Stop", "SessionStart", "UserPromptSubmit"):
                    path = transcript if project == root and event == "Stop" else rig.path / f"{project.name}.jsonl"
                    busy[name].append(seconds(partial(rig.hook, event, project, path)))
        for name, times in busy.items():
            worst = quantiles(times, n=100, method="inclusive")[-1] / bare
            row(f"p99 of hooks in {name} during a {500 * options.scale:.0f} MB import", "≤ 3", f"{worst:.1f}", "")
        peak = rig.megabytes("VmHWM")

        rig.rest()
        plain, status = medians(
            partial(rig.run, [sys.executable, "-c", "pass"]), partial(rig.recall, "status"), runs=60
        )
        row("`recall status`, against `python -c pass`", "≤ 3", f"{status / plain:.1f}", "")
        print(f"\nPeak memory in that import, whose longest line has {50 * options.scale:.0f} MB: {peak:.0f} MB.")
