"""Each feature through each interface, on a small project, a real one and two huge ones."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.intake import sessions_in, unpacked
from benchmarks.invented import Inventor
from benchmarks.rig import MB, Action, Rig, installed, medians, row, seconds, shown, table

Measure = Callable[[Rig, Path, Inventor], str]


def run(options: Namespace, inventor: Inventor) -> None:
    scale = options.scale
    with installed() as rig:
        shapes = {"10 sessions": (10, MB), f"{100 * scale:.0f} MB": (int(1000 * scale), int(100 * MB * scale))}
        shapes[f"{5000 * scale:,.0f} sessions, {400 * scale:.0f} MB"] = int(5000 * scale), int(400 * MB * scale)
        roots = {name: rig.invented(f"size-{n}", inventor, *shapes[name]) for n, name in enumerate(shapes)}
        if options.corpus:
            roots["Real sessions"] = _imported(rig, options.corpus)
        rig.drop_caches()
        table("", *roots)
        cold = [(_time(rig.client(root).save, 1), _time(_search(rig, root, "x"), 1)) for root in roots.values()]
        row("Building the hand-off with no cache", *(times[0] for times in cold))
        row("Building the index with no cache", *(times[1] for times in cold))
        peak = rig.megabytes("VmHWM")
        rig.restart()
        row("First hand-off after a restart", *(_time(rig.client(root).show, 1) for root in roots.values()))
        for name, measure in _MEASURES.items():
            row(name, *(measure(rig, root, inventor) for root in roots.values()))
        print(f"\nPeak memory: {peak:.0f} MB while building the caches, {rig.megabytes('VmHWM'):.0f} MB in use.")


def _imported(rig: Rig, corpus: Path) -> Path:
    root, paths = rig.project("real"), []
    for source in sessions_in(corpus):
        paths.append(rig.path / source.name.removesuffix(".xz"))
        paths[-1].write_bytes(unpacked(source))
    size, took = sum(path.stat().st_size for path in paths), seconds(partial(rig.client(root).import_, paths))
    print(f"\n`recall import` of {len(paths)} real sessions, {size / MB:.0f} MB, with the hand-off: {took:.1f} s.")
    return root


def _time(action: Action, runs: int) -> str:
    return shown(medians(action, runs=runs)[0])


def _search(rig: Rig, root: Path, query: str) -> Action:
    return partial(rig.raw, op="search", project=str(root), query=query)


def _hook(event: str) -> Measure:
    def measure(rig: Rig, root: Path, inventor: Inventor) -> str:
        def fire() -> None:
            rig.hook(event, root, rig.path / f"{inventor.name()}.jsonl", prompt=inventor.phrase(14))

        rig.rest()
        bare, ours = medians(rig.bare, fire, runs=40)
        return f"{ours / bare:.2f}×"

    return measure


def _queries(words: int) -> Measure:
    def measure(rig: Rig, root: Path, inventor: Inventor) -> str:
        """The words are those of something said in this project."""
        said = [line.split() for line in rig.client(root).log(last=10)["text"].split("\n") if line.startswith("> ")]
        lines = inventor.chance.choices([line[1:] for line in said if len(line) > 12], k=60)
        queries = [" ".join(line[:words] if words > 3 else sorted(line, key=len)[-words:]) for line in lines]
        rig.rest()
        return shown(median(seconds(_search(rig, root, query)) for query in queries))

    return measure


def _interfaces(op: str, *arguments: str, **fields: object) -> Measure:
    def measure(rig: Rig, root: Path, inventor: Inventor) -> str:
        command = partial(rig.recall, op, *arguments, cwd=root)
        method = partial(getattr(rig.client(root), op), **fields)
        raw = partial(rig.raw, op=op, **fields, **({} if op == "status" else {"project": str(root)}))
        return " / ".join(f"{time * 1000:.0f}" for time in medians(command, method, raw, runs=11))

    return measure


_MEASURES: dict[str, Measure] = {
    "First Stop of a session ÷ bare start": _hook("Stop"),
    "SessionStart hook ÷ bare start": _hook("SessionStart"),
    "First-prompt hook ÷ bare start": _hook("UserPromptSubmit"),
    "Search, 3 keywords": _queries(3),
    "Search, a question": _queries(12),
    "`status` (CLI / API / socket, ms)": _interfaces("status"),
    "`show`": _interfaces("show"),
    "`save`": _interfaces("save"),
    "`log --last 1`": _interfaces("log", "--last", "1", last=1),
    "`search`": _interfaces("search", "test error", query="test error"),
    "`note`": _interfaces("note", "Pinned", text="Pinned"),
    "`forget`, the preview": lambda rig, root, _: _time(partial(rig.client(root).forget, "no such words"), 1),
}
