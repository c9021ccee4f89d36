"""The slow paths of a 100 MB history: building its index, `forget`, and the first hooks of a session."""

import re
import time
from argparse import Namespace
from pathlib import Path

from benchmarks.invented import Inventor
from benchmarks.rig import MB, Rig, installed, medians, row, seconds, shown, table


def run(options: Namespace, inventor: Inventor) -> None:
    size = int(100 * MB * options.scale)
    with installed() as rig:
        root = rig.invented("large", inventor, int(1000 * options.scale), size)
        client, rare = rig.client(root), rig.path / f"{inventor.name()}.jsonl"
        rare.write_bytes(inventor.records(rare.stem, root).replace(b'"content":"', b'"content":"Quillfeather ', 1))
        client.import_([rare])
        text = (root / ".recall/history.md").read_text()
        table(f"{size // MB} MB of history", "Time", "Against", "Ratio", "Target")

        rig.drop_caches()
        rebuild = seconds(lambda: client.search("quillfeather")[0])
        row("Index with no cache", shown(rebuild), "", "", "")
        client.save()
        rig.rest()
        forget = seconds(lambda: (client.forget("Quillfeather", yes=True), client.search(inventor.phrase(3))))
        row("`forget` of a word, then a search", shown(forget), "that index", f"{forget / rebuild:.2f}×", "≤ 2×")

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
