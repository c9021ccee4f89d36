"""The hooks that may speak in the middle of a session, beside a bare Python start, on a small and a large history."""

import re
from argparse import Namespace
from pathlib import Path

from benchmarks.invented import Inventor
from benchmarks.rig import MB, Rig, installed, medians, row, table

_RUNS = 60


def run(options: Namespace, inventor: Inventor) -> None:
    with installed() as rig:
        table("Time ÷ a bare start", "History", "Ratio", "Spoke", "Target")
        for megabytes in (1, int(100 * options.scale)):
            root = rig.invented(f"shop{megabytes}", inventor, 10 * megabytes, megabytes * MB)
            _measure(rig, root, inventor, f"{megabytes} MB")


def _measure(rig: Rig, root: Path, inventor: Inventor, history: str) -> None:
    said = re.findall(r"(?m)^> (.{80,200})$", (root / ".recall/history.md").read_text())
    client, going_on = rig.client(root), rig.path / f"{inventor.name()}.jsonl"
    rig.hook("SessionStart", root, going_on)
    rig.hook("UserPromptSubmit", root, going_on, prompt=said[0])
    rig.turn(inventor, root, going_on)

    def measure(name: str, event: str, sessions: list[Path], target: str) -> None:
        """Fire the hook once for each entry of `sessions`, with something that was said before as its prompt."""
        answers = []

        def fire() -> None:
            answers.append(rig.hook(event, root, sessions.pop(), prompt=inventor.chance.choice(said)))

        rig.rest()
        bare, ours = medians(rig.bare, fire, runs=len(sessions))
        row(name, history, f"{ours / bare:.2f}×", f"{sum(map(bool, answers))} of {len(answers)}", target)

    measure("A later prompt", "UserPromptSubmit", [going_on] * _RUNS, "≤ 1.3×")
    for item in client.show()["items"]:
        if item["kind"] in ("rule", "note"):
            client.dismiss(item["id"])
    measure("A subagent's start, with no instructions", "SubagentStart", [going_on] * _RUNS, "≤ 1.3×")
    client.note("Never edit the vendor folder")
    measure("A subagent's start, with one", "SubagentStart", [going_on] * _RUNS, "≤ 2.5×")

    new = [rig.path / f"{inventor.name()}.jsonl" for _ in range(_RUNS)]
    for session in new:
        rig.hook("SessionStart", root, session)
    client.search("indexed")
    measure("A first prompt", "UserPromptSubmit", new, "≤ 2.5×")
