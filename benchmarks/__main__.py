"""Prints the tables of `docs/performance.md`. It needs Linux, and 3 GB free in /tmp."""

import argparse
from pathlib import Path

from benchmarks import hooks, intake, sizes, spread
from benchmarks.invented import Inventor

PARTS = {"hooks": hooks.run, "intake": intake.run, "sizes": sizes.run, "spread": spread.run}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="one part")
    parser.add_argument("--original", type=Path, help="a checkout of the original Recall plugin, to run beside Recall")
    parser.add_argument("--corpus", type=Path, help="a folder of real transcripts, .jsonl or .jsonl.xz")
    parser.add_argument("--scale", type=float, default=1, help="of the large inputs; 0.1 is quick")
    parser.add_argument("--seed", type=int, default=1, help="for the invented sessions")
    options = parser.parse_args()
    for name in [options.only] if options.only else PARTS:
        PARTS[name](options, Inventor(options.seed))


if __name__ == "__main__":
    main()
