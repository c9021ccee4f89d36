"""Measures taking in one large transcript, and many turns in a row."""

import lzma
import os
import time
from argparse import Namespace
from pathlib import Path
from statistics import median

from benchmarks.invented import Inventor
from benchmarks.original import Original
from benchmarks.rig import MB, Rig, installed, row, table


def sessions_in(corpus: Path) -> list[Path]:
    return sorted([*corpus.rglob("*.jsonl"), *corpus.rglob("*.jsonl.xz")])


def unpacked(path: Path) -> bytes:
    return (lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()).rstrip(b"\n") + b"\n"


def join_corpus(corpus: Path, transcript: Path, size: int) -> Path:
    """Write real sessions one after the other, as one transcript of about `size` bytes."""
    with transcript.open("wb") as file:
        for path in sessions_in(corpus):
            if file.tell() < size:
                file.write(unpacked(path))
    return transcript


def run(options: Namespace, inventor: Inventor) -> None:
    size = int(100 * MB * options.scale)
    table(f"A {size // MB} MB transcript, through to its index", "Recall", "Original", "Speed", "Memory")
    with installed() as rig:
        invented = rig.path / "invented.jsonl"
        inventor.transcript(invented, rig.path, size)
        _compare(rig, invented, options.original)
        if options.corpus:
            _compare(rig, join_corpus(options.corpus, rig.path / "real.jsonl", size), options.original)
    _endure(inventor, int(20_000 * options.scale))


def _compare(rig: Rig, transcript: Path, original: Path | None) -> None:
    ours, theirs, peak, their_peak = [], [], 0.0, 0.0
    for attempt in range(5):
        rig.restart()
        ours.append(take_and_index(rig, transcript))
        rig.rest()
        peak = max(peak, rig.megabytes("VmHWM"))
        if original:
            peer, start = Original(original, rig, f"peer-{transcript.stem}-{attempt}"), time.perf_counter()
            their_peak = peer.capture_megabytes(transcript)
            theirs.append(time.perf_counter() - start)
    beside = ["", "", ""]
    if original:
        speed, memory = median(theirs) / median(ours), peak / their_peak
        beside = [f"{median(theirs):.2f} s, {their_peak:.0f} MB", f"{speed:.1f}×", f"{memory:.2f}×"]
    row(transcript.stem, f"{median(ours):.2f} s, {peak:.0f} MB", *beside)


def take_and_index(rig: Rig, transcript: Path) -> float:
    """Give a new project the transcript as a live session, and return the seconds until a search is answered."""
    root = rig.project(os.urandom(4).hex())
    path = root / f"{root.name}.jsonl"  # A new id, since a session stays with the project where it began.
    path.hardlink_to(transcript)
    start = time.perf_counter()
    rig.hook("Stop", root, path)
    status = rig.raw(op="check", project=str(root))
    assert status["sessions"] and not status["pending"]
    rig.raw(op="search", project=str(root), query="tests")
    return time.perf_counter() - start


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
