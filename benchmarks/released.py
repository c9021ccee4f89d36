"""Recall beside an earlier release, in CPU time of the daemon and its children, which other work disturbs least."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.intake import join_corpus, sessions_in, take_and_index, unpacked
from benchmarks.invented import Inventor
from benchmarks.peer import QUERY
from benchmarks.rig import MB, Action, Rig, installed, row, seconds, shown, table
from recalld import clock


def run(options: Namespace, inventor: Inventor) -> None:
    if not options.released:
        return
    with installed() as ours, installed(options.released) as theirs:
        rigs = ours, theirs

        def compare(name: str, measure: Callable[[Rig], float], runs: int) -> None:
            rounds = [[measure(rig) for rig in rigs] for _ in range(runs)]
            now, before = (median(times) for times in zip(*rounds, strict=True))
            row(name, shown(now), shown(before), f"{now / before:.2f}×")

        table("CPU time", "Recall", "The release", "Ratio (target 1)")
        compare("The daemon's start", _start, runs=11)

        # Both releases get the same invented sessions, from inventors with the same seed.
        inventors = {rig: Inventor(options.seed) for rig in rigs}
        yesterday = clock.now() - clock.DAY
        for rig in rigs:
            rig.invented("invented", inventors[rig], int(150 * options.scale), int(15 * MB * options.scale))
            if options.corpus:
                _import_largest_project(rig, options.corpus)
            inventors[rig].at = yesterday  # The turns that follow are the latest in either history.
        for name in ("invented", "real") if options.corpus else ("invented",):
            history = f"{name} history of {(ours.path / name / '.recall/history.md').stat().st_size / MB:.1f} MB"
            compare(f"A turn, from Stop to `context.md`: {history}", partial(_turn, inventors, name), runs=41)
            compare(f"A session's start after a commit: {history}", partial(_start_after_commit, name), runs=21)
            compare(f"A first prompt's hook, by the clock: {history}", partial(_first_prompt, inventor, name), runs=41)

        size = int(100 * MB * options.scale)
        transcripts = [ours.path / "invented.jsonl"]
        inventor.transcript(transcripts[0], ours.path, size)
        if options.corpus:
            transcripts.append(join_corpus(options.corpus, ours.path / "real.jsonl", size))
        for transcript in transcripts:
            name = f"A transcript through to its index: {transcript.stem}, {size // MB} MB"
            compare(name, partial(_take, transcript), runs=3)
            row("Its peak memory (target 100 MB)", *(f"{rig.megabytes('VmHWM'):.0f} MB" for rig in rigs), "")
        row("Version", *(rig.raw(op="status")["version"] for rig in rigs), "")


def _cpu_for(rig: Rig, action: Action) -> float:
    before = rig.cpu_seconds()
    action()
    return rig.cpu_seconds() - before


def _start(rig: Rig) -> float:
    rig.restart()
    return rig.cpu_seconds()


def _import_largest_project(rig: Rig, corpus: Path) -> None:
    folders = {path.parent for path in sessions_in(corpus)}
    largest = max(folders, key=lambda folder: sum(path.stat().st_size for path in sessions_in(folder)))
    copies = {path: rig.path / path.name.removesuffix(".xz") for path in sessions_in(largest)}
    for path, copy in copies.items():
        copy.write_bytes(unpacked(path))
    rig.recall("import", *map(str, copies.values()), cwd=rig.project("real"))
    rig.rest()


def _turn(inventors: dict[Rig, Inventor], name: str, rig: Rig) -> float:
    return _cpu_for(rig, partial(rig.turn, inventors[rig], rig.path / name, rig.path / f"{name}-session.jsonl"))


def _start_after_commit(name: str, rig: Rig) -> float:
    rig.commit(root := rig.path / name)
    return _cpu_for(rig, partial(rig.hook, "SessionStart", root, rig.path / f"{name}-new.jsonl"))


def _first_prompt(inventor: Inventor, name: str, rig: Rig) -> float:
    transcript = rig.path / f"{inventor.name()}.jsonl"
    return seconds(partial(rig.hook, "UserPromptSubmit", rig.path / name, transcript, prompt=QUERY))


def _take(transcript: Path, rig: Rig) -> float:
    rig.restart()
    before = rig.cpu_seconds()
    take_and_index(rig, transcript)
    rig.rest()
    return rig.cpu_seconds() - before
