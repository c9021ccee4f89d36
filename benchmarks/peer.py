"""Recall beside deja-vu, another tool that indexes the agents' sessions: the first import, a search, and a prompt."""

import json
import re
import shutil
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.intake import sessions_in, unpacked
from benchmarks.invented import Inventor
from benchmarks.rig import MB, Rig, installed, medians, row, seconds, shown, table

QUERY = "why do the tests fail after the migration"
_ROUNDS = 3


def run(options: Namespace, inventor: Inventor) -> None:
    if not options.peer:
        return
    with installed() as rig:
        rig.env |= {"DEJA_OFFLINE": "1", "DEJA_EMBED": "off"}
        roots = _lay_out_corpus(rig, options.corpus) if options.corpus else _lay_out_invented(rig, inventor, options)
        transcripts = list(rig.path.glob("home/.claude/projects/*/*.jsonl"))
        size = sum(path.stat().st_size for path in transcripts)
        table(
            f"{len(transcripts)} sessions, {size // MB} MB, in {len(roots)} projects",
            "Recall",
            "Peer",
            "As fast",
            "Target",
        )

        def compare(name: str, ours: float, theirs: float, target: str) -> None:
            row(name, shown(ours), shown(theirs), f"{theirs / ours:.1f}×", target)

        program = options.peer.absolute()
        our_search = partial(rig.recall, "search", "--all", QUERY, cwd=roots[0])
        their_search = partial(rig.run, [program, "search", QUERY], cwd=roots[0])
        ours, finished, theirs = [], [], []
        for _ in range(_ROUNDS):
            _start_afresh(rig, roots)
            ours.append(seconds(lambda: (rig.recall("import", "--all"), our_search())))
            finished.append(ours[-1] + seconds(partial(_wait_for_handoffs, roots)))
            rig.rest()
            theirs.append(seconds(lambda: (rig.run([program, "index"]), their_search())))
        compare("`import --all` to the first answer of `search --all`", median(ours), median(theirs), "2.5×")
        compare("The same, until every project has its `context.md`", median(finished), median(theirs), "")
        our_time, their_time = medians(our_search, their_search, runs=30)
        compare("`search --all`", our_time, their_time, "3×")

        def prompt() -> dict[str, str]:
            """Return the payload of a new session's first prompt, since neither tool tells a session anything twice."""
            return rig.payload("UserPromptSubmit", roots[0], rig.path / f"{inventor.name()}.jsonl", prompt=QUERY)

        our_hook, their_hook = medians(
            lambda: rig.hook("UserPromptSubmit", roots[0], Path(prompt()["transcript_path"]), prompt=QUERY),
            lambda: rig.run([program, "hook-prompt"], json.dumps(prompt()), roots[0]),
            runs=30,
        )
        compare("A prompt's hook", our_hook, their_hook, "4.3×")


def _wait_for_handoffs(roots: list[Path]) -> None:
    while not all((root / ".recall/context.md").exists() for root in roots):
        time.sleep(0.05)


def _lay_out_corpus(rig: Rig, corpus: Path) -> list[Path]:
    """Make a project of each of the corpus's folders. Its transcripts must call the project's folder `/project`."""
    roots: dict[Path, Path] = {}
    for path in sessions_in(corpus):
        root = roots[path.parent] = roots.get(path.parent) or rig.project(f"project-{len(roots)}")
        records = re.sub(rb'(?<=[" ])/project\b', bytes(root), unpacked(path))
        (_transcripts_of(rig, root) / path.name.removesuffix(".xz")).write_bytes(records)
    return list(roots.values())


def _lay_out_invented(rig: Rig, inventor: Inventor, options: Namespace) -> list[Path]:
    roots = [rig.project(f"project-{number}") for number in range(max(int(16 * options.scale), 1))]
    for root in roots:
        for _ in range(30):
            inventor.transcript(_transcripts_of(rig, root) / f"{inventor.name()}.jsonl", root, MB)
    return roots


def _transcripts_of(rig: Rig, root: Path) -> Path:
    folder = rig.path / "home/.claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(root))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _start_afresh(rig: Rig, roots: list[Path]) -> None:
    """Delete all that either tool has stored, and start Recall's daemon, as its installation would."""
    rig.recall("stop")
    stored = [
        rig.state / "projects",
        rig.state / "handoffs",
        rig.path / "home/.cache",
        *(root / ".recall" for root in roots),
    ]
    for folder in filter(Path.exists, stored):
        shutil.rmtree(folder)
    rig.recall("start")
    rig.rest()
