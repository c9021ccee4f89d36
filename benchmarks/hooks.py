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


def during_import(options: Namespace, inventor: Inventor) -> None:
    """Time hooks, in turn with bare starts, while a large transcript is imported."""
    with installed() as rig:
        other, transcript = rig.project("other"), rig.path / "session.jsonl"
        inventor.transcript(transcript, other, 2 * MB)
        rig.hook("Stop", other, transcript)
        rig.client(other).save()
        root, huge, size = rig.project("importing"), rig.path / "huge.jsonl", int(500 * MB * options.scale)
        inventor.transcript(huge, root, size, longest_line=size // 10)
        rig.rest()
        [bare] = medians(rig.bare, runs=100)
        importing = threading.Thread(target=rig.client(root).import_, args=([huge],))
        importing.start()
        times: dict[str, list[float]] = {"Another project": [], "That project": [], "A bare start meanwhile": []}
        while importing.is_alive():
            for event in ("Stop", "SessionStart", "UserPromptSubmit"):
                for project, name in zip((other, root), times, strict=False):
                    path = transcript if (project, event) == (other, "Stop") else rig.path / f"{project.name}.jsonl"
                    times[name].append(seconds(partial(rig.hook, event, project, path)))
                times["A bare start meanwhile"].append(seconds(rig.bare))
        table(f"Hooks during a {size // MB} MB import ÷ a bare start at rest", "Count", "Median", "p99 (target 2)")
        for name, each in times.items():
            worst = quantiles(each, n=100, method="inclusive")[-1]
            row(name, len(each), f"{median(each) / bare:.1f}", f"{worst / bare:.1f}")
        print(f"\nThe longest line has {size // 10 // MB} MB. The daemon peaks at {rig.megabytes('VmHWM'):.0f} MB.")
