"""Prints the tables of `docs/performance.md`. It needs Linux, and 3 GB free in /tmp."""

import argparse
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.invented import Inventor

PARTS = {  # Each is imported only when it runs, as some need packages that the others do without.
    "hooks": "hooks:run",
    "moments": "moments:run",
    "peer": "peer:run",
    "released": "released:run",
    "intake": "intake:run",
    "agents": "agents:run",
    "large": "large:run",
    "sizes": "sizes:run",
    "spread": "spread:run",
    "idle": "spread:idle",
    "daily": "daily:run",
    "report": "report:run",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", help="run only these parts")
    parser.add_argument("--released", type=Path, help="a virtual environment with an earlier release of Recall")
    parser.add_argument("--original", type=Path, help="a checkout of the original Recall plugin, to run beside Recall")
    parser.add_argument("--peer", type=Path, help="the program `deja` of vshulcz/deja-vu, for the part `peer`")
    parser.add_argument("--corpus", type=Path, help="a folder of real transcripts, .jsonl or .jsonl.xz")
    parser.add_argument("--scale", type=float, default=1, help="of the large inputs; 0.1 is quick")
    parser.add_argument("--seed", type=int, default=1, help="for the invented sessions")
    options = parser.parse_args()
    for name in options.only or PARTS:
        resolve_name(f"benchmarks.{PARTS[name]}")(options, Inventor(options.seed))


if __name__ == "__main__":
    main()
