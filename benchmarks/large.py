"""One turn's refresh beside the original plugin's save, and the slow paths of a 100 MB history beside reading it."""

import re
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.invented import Inventor
from benchmarks.original import Original
from benchmarks.rig import MB, Rig, installed, medians, row, seconds, shown, table


def turn(options: Namespace, inventor: Inventor) -> None:
    """Time the way from a Stop event to `history.md` and `context.md`, in a session that starts at 2 MB.

    Turns come four in a row. The first follows a pause, as real ones do, and finds the processor's caches cold.
    """
    table("From Stop to `history.md` and `context.md`", "The original's save", "After a pause", "In a row (target 20×)")
    start = inventor.at
    for sessions, size in ((10, MB), (int(5000 * options.scale), int(50 * MB * options.scale))):
        with installed() as rig:
            inventor.at = start
            root, path = rig.invented("shop", inventor, sessions, size), rig.path / f"{inventor.name()}.jsonl"
            peer = options.original and Original(options.original, rig, "peer")
            inventor.at = int(time.time() * 1000) - 86_400_000
            inventor.transcript(path, root, 2 * MB)
            rig.turn(inventor, root, path)
            rig.rest()
            theirs, first, later = [], [], []
            for _ in range(25):
                theirs.append(seconds(partial(peer.save, path) if peer else partial(time.sleep, 0.1)))
                first.append(rig.turn(inventor, root, path))
                later += [rig.turn(inventor, root, path) for _ in range(3)]
        save, ours = median(theirs), [median(first), median(later)]
        cells = [shown(took) + (f", {save / took:.0f}×" if peer else "") for took in ours]
        row(f"{sessions:,} sessions", shown(save) if peer else "", *cells)


def run(options: Namespace, inventor: Inventor) -> None:
    size = int(100 * MB * options.scale)
    with installed() as rig:
        root = rig.invented("large", inventor, int(1000 * options.scale), size)
        client, rare = rig.client(root), rig.path / f"{inventor.name()}.jsonl"
        rare.write_bytes(inventor.records(rare.stem, root).replace(b'"content":"', b'"content":"Quillfeather ', 1))
        client.import_([rare])
        text = (root / ".recall/history.md").read_text()
        [scan] = medians(lambda: len(re.findall(r"\w+", text)), runs=3)
        table(f"{size // MB} MB of history", "Time", "Against", "Ratio", "Target")

        def against_scan(name: str, took: float, target: str) -> None:
            row(name, shown(took), f'`re.findall(r"\\w+")`, {shown(scan)}', f"{took / scan:.2f}×", target)

        rig.drop_caches()
        against_scan("Index with no cache", seconds(lambda: client.search("quillfeather")[0]), "≤ 1.4×")
        client.save()
        rig.rest()
        forget = seconds(lambda: (client.forget("Quillfeather", yes=True), client.search(inventor.phrase(3))))
        against_scan("`forget` of a word in one session, then a search", forget, "≤ 1×")

        prompts = re.findall(r"(?m)^> (.{80,200})$", text[: size // 2])
        for started in (True, False):
            _first_prompts(rig, root, inventor, prompts, started=started)

        rig.drop_caches()
        began, output = time.perf_counter(), rig.hook("SessionStart", root, rig.path / "new.jsonl")
        outcome = "given" if "recall-notes" in output else "**not given**"
        row("SessionStart with no cache", shown(time.perf_counter() - began), "", outcome, "given")


def _first_prompts(rig: Rig, root: Path, inventor: Inventor, prompts: list[str], *, started: bool) -> None:
    """Time prompts that return to something said in the older half of the history, each in a new session."""
    paths, answered = [rig.path / f"{inventor.name()}.jsonl" for _ in range(60)], []
    for path in paths if started else ():
        rig.hook("SessionStart", root, path)
    rig.rest()

    def first_prompt() -> None:
        answered.append(bool(rig.hook("UserPromptSubmit", root, paths.pop(), prompt=inventor.chance.choice(prompts))))

    bare, prompt = medians(rig.bare, first_prompt, runs=len(paths))
    when = "after its SessionStart" if started else "of a session whose start was missed"
    name = f"First-prompt hook {when}; passages {sum(answered)} times in {len(answered)}"
    row(name, shown(prompt), f"a bare start, {shown(bare)}", f"{prompt / bare:.2f}×", "≤ 2×")
