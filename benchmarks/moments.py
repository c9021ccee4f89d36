"""The hooks that may speak in the middle of a session, beside a bare Python start, on a small and a large history."""

import re
from argparse import Namespace
from collections.abc import Callable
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
    sessions = [rig.path / f"{inventor.name()}.jsonl" for _ in range(_RUNS)]
    for session in sessions:
        rig.hook("SessionStart", root, session)
    rig.client(root).search("indexed")

    def measure(name: str, event: str, prompt: Callable[[], str], target: str) -> None:
        """Fire the hook once in each session."""
        waiting, answers = list(sessions), []
        rig.rest()
        bare, ours = medians(
            rig.bare, lambda: answers.append(rig.hook(event, root, waiting.pop(), prompt=prompt())), runs=_RUNS
        )
        row(name, history, f"{ours / bare:.2f}×", f"{sum(map(bool, answers))} of {len(answers)}", target)

    measure("A first prompt", "UserPromptSubmit", lambda: inventor.chance.choice(said), "≤ 2.5×")
    for session in sessions:
        rig.turn(inventor, root, session)
    measure("A Stop, for comparison", "Stop", str, "")
    measure("A later prompt", "UserPromptSubmit", lambda: inventor.chance.choice(said), "≤ 1.3×")
    client = rig.client(root)
    for item in client.show()["items"]:
        if item["kind"] in ("rule", "note"):
            client.dismiss(item["id"])
    measure("A subagent's start, with no instructions", "SubagentStart", str, "≤ 1.3×")
    client.note("Never edit the vendor folder")
    measure("A subagent's start, with one", "SubagentStart", str, "≤ 2.5×")
