"""One turn's refresh beside the original plugin's save, and the slow paths of a 100 MB history beside reading it."""

import re
import time
from argparse import Namespace
from functools import partial
from statistics import median

from benchmarks.invented import Inventor
from benchmarks.original import Original
from benchmarks.rig import MB, installed, medians, row, seconds, shown, table


def turn(options: Namespace, inventor: Inventor) -> None:
    """Time the way from a finished turn to `history.md` and `context.md`, in a session that starts at 2 MB."""
    with installed() as rig:
        root, path = rig.invented("shop", inventor, 10, MB), rig.path / f"{inventor.name()}.jsonl"
        peer = options.original and Original(options.original, rig, "peer")
        inventor.at = int(time.time() * 1000) - 86_400_000
        inventor.transcript(path, root, 2 * MB)
        ours, theirs = [], []
        for number in range(60):
            with path.open("ab") as file:
                file.write(inventor.records(path.stem, root))
            rig.raw(op="hook", payload=rig.payload("Stop", root, path))
            ours.append(seconds(partial(rig.raw, op="save", project=str(root))))
            if peer and number % 10 == 0:
                theirs.append(seconds(partial(peer.save, path)))
        table("One turn into `history.md` and `context.md`", "The original's save", "Speed (target 20×)")
        beside = [shown(median(theirs)), f"{median(theirs) / median(ours):.0f}×"] if peer else ["", ""]
        row(shown(median(ours)), *beside)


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
        answered = []

        def first_prompt() -> None:
            """Return to something that was said in the older half of the history."""
            path, prompt = rig.path / f"{inventor.name()}.jsonl", inventor.chance.choice(prompts)
            answered.append(bool(rig.hook("UserPromptSubmit", root, path, prompt=prompt)))

        rig.rest()
        bare, prompt = medians(rig.bare, first_prompt, runs=60)
        name = f"First-prompt hook, which gave passages {sum(answered)} times in {len(answered)}"
        row(name, shown(prompt), f"a bare start, {shown(bare)}", f"{prompt / bare:.2f}×", "≤ 2×")

        rig.drop_caches()
        began, output = time.perf_counter(), rig.hook("SessionStart", root, rig.path / "new.jsonl")
        outcome = "given" if "recall-notes" in output else "**not given**"
        row("SessionStart with no cache", shown(time.perf_counter() - began), "", outcome, "given")
