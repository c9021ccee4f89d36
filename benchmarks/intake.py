"""Measures taking in one large transcript, and many turns in a row."""

import lzma
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.invented import Inventor
from benchmarks.original import Original
from benchmarks.rig import MB, Rig, installed, row, seconds, table


def sessions_in(corpus: Path) -> list[Path]:
    return sorted([*corpus.rglob("*.jsonl"), *corpus.rglob("*.jsonl.xz")])


def unpacked(path: Path) -> bytes:
    return (lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()).rstrip(b"\n") + b"\n"


def run(options: Namespace, inventor: Inventor) -> None:
    size = int(100 * MB * options.scale)
    table(f"A {size // MB} MB transcript, through to its index", "Recall", "Original", "Speed", "Memory")
    with installed() as rig:
        invented, real = rig.path / "invented.jsonl", rig.path / "real.jsonl"
        inventor.transcript(invented, rig.path, size)
        _compare(rig, invented, options.original)
        if options.corpus:
            with real.open("wb") as file:
                for path in sessions_in(options.corpus):
                    file.write(unpacked(path) if file.tell() < size else b"")
            _compare(rig, real, options.original)
    _endure(inventor, int(20_000 * options.scale))


def _compare(rig: Rig, transcript: Path, original: Path | None) -> None:
    ours, theirs, peak, their_peak = [], [], 0.0, 0.0
    for attempt in range(5):
        rig.restart()
        root = rig.project(f"{transcript.stem}-{attempt}")
        path = root / f"{root.name}.jsonl"  # A new id, since a session stays with the project where it began.
        path.hardlink_to(transcript)
        ours.append(seconds(partial(_take, rig, root, path)))
        rig.rest()
        peak = max(peak, rig.megabytes("VmHWM"))
        if original:
            peer, start = Original(original, rig, f"peer-{root.name}"), time.perf_counter()
            their_peak = peer.capture_megabytes(transcript)
            theirs.append(time.perf_counter() - start)
    beside = ["", "", ""]
    if original:
        speed, memory = median(theirs) / median(ours), peak / their_peak
        beside = [f"{median(theirs):.2f} s, {their_peak:.0f} MB", f"{speed:.1f}×", f"{memory:.2f}×"]
    row(transcript.stem, f"{median(ours):.2f} s, {peak:.0f} MB", *beside)


def _take(rig: Rig, root: Path, transcript: Path) -> None:
    rig.hook("Stop", root, transcript)
    status = rig.client(root).check()
    assert status["sessions"] and not status["pending"]
    rig.client(root).search("tests")


def _endure(inventor: Inventor, turns: int) -> None:
    table("Turns in a row, 50 a session", "Memory", "Descriptors", "Median from Stop to `history.md`")
    with installed() as rig:
        root, times = rig.project("shop"), []
        for turn in range(1, turns + 1):
            path = rig.path / f"{turn // 50:08}.jsonl"
            with path.open("ab") as file:
                file.write(inventor.records(path.stem, root, output=2))
            start = time.perf_counter()
            rig.raw(op="hook", payload=rig.payload("SessionEnd" if turn % 50 == 49 else "Stop", root, path))
            rig.raw(op="check", project=str(root))
            times.append(time.perf_counter() - start)
            if turn in (turns // 10, turns // 2, turns):
                rig.rest()
                descriptors = len(list(rig.process("fd").iterdir()))
                row(f"{turn:,}", f"{rig.megabytes():.0f} MB", descriptors, f"{median(times[-500:]) * 1000:.1f} ms")
