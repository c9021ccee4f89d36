"""Codex's hook beside a bare Python start, and its import beside Claude Code's."""

import json
import os
import shutil
from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.invented import Inventor
from benchmarks.rig import MB, Rig, installed, medians, row, seconds, table
from recalld.history.render import iso


def run(options: Namespace, inventor: Inventor) -> None:
    with installed() as rig:
        root, size = rig.project("shop"), int(100 * MB * options.scale)
        claude, codex = rig.path / "claude.jsonl", rig.path / "codex.jsonl"
        _write_codex(inventor, codex, root, 2 * MB)
        inventor.transcript(claude, root, 2 * MB)
        rig.hook("Stop", root, claude)
        rig.recall("install", "--no-service", "--agent", "codex")
        line = json.loads((rig.path / "home/.codex/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
        payload = json.dumps(rig.payload("Stop", root, codex))
        rig.run(["/bin/sh", "-c", line], payload)
        rig.rest()
        ours, claudes = partial(rig.run, ["/bin/sh", "-c", line], payload), partial(rig.hook, "Stop", root, claude)
        bare, hook, _, other = medians(rig.bare, ours, rig.bare, claudes, runs=300)
        table("Codex", "Target", "Measured")
        row("Stop hook ÷ a bare start", "≤ 1.25", f"{hook / bare:.2f} (Claude Code's: {other / bare:.2f})")

        inventor.transcript(claude := rig.path / "other.jsonl", root, size)
        _write_codex(inventor, codex := rig.path / "large.jsonl", root, size)
        ratios = [_import(rig, codex) / _import(rig, claude) for _ in range(5)]
        row(f"Import of {size // MB} MB ÷ Claude Code's, per megabyte", "≤ 1", f"{median(ratios):.2f}")


def _import(rig: Rig, transcript: Path) -> float:
    """Return the seconds for each byte."""
    root = rig.project(os.urandom(4).hex())
    rig.rest()
    taken = seconds(partial(rig.client(root).import_, [transcript]))
    rig.rest()
    shutil.rmtree(root / ".recall")
    return taken / transcript.stat().st_size


def _write_codex(inventor: Inventor, path: Path, cwd: Path, size: int) -> None:
    with path.open("w") as file:
        header = {"id": path.stem, "cwd": str(cwd), "history_mode": "paginated", "git": {"branch": "main"}}
        records: Iterable[tuple[str, dict[str, Any]]] = [("session_meta", header)]
        while file.tell() < size:
            for kind, payload in records:
                file.write(json.dumps({"timestamp": iso(inventor.at), "type": kind, "payload": payload}) + "\n")
            records = _turn(inventor, cwd)


def _turn(inventor: Inventor, cwd: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The same work as `Inventor.transcript` writes. Each tool's output is stored twice, as it is there."""
    turn = inventor.name()
    yield "event_msg", {"type": "task_started", "turn_id": turn}
    for event in inventor.turn(""):
        item: dict[str, Any]
        if event.kind in ("prompt", "reply"):
            item = {"type": "UserMessage" if event.opens_turn else "AgentMessage", "content": [{"text": event.text}]}
            yield "response_item", item | {"type": "message"}
        else:
            call, printed = inventor.name(), f"{inventor.prose(90)}\n{event.detail}"
            yield "response_item", {"type": "custom_tool_call", "name": "exec", "call_id": call, "input": event.text}
            yield "response_item", {"type": "custom_tool_call_output", "call_id": call, "output": printed}
            command = f"cat {event.text}" if event.kind == "read" else event.text
            item = {"type": "CommandExecution", "id": call, "command": ["bash", "-lc", command]}
            item |= {"exit_code": int(event.status == "failed"), "aggregated_output": printed}
            if event.kind == "edit":
                item = {"type": "FileChange", "id": call, "changes": {f"{cwd}/{event.text}": {"unified_diff": printed}}}
        yield "event_msg", {"type": "item_completed", "turn_id": turn, "item": item}
    yield "event_msg", {"type": "task_complete", "turn_id": turn}
