"""Fits the hand-off's ranker, and writes `recalld/handoff/weights.json`. `docs/handoff.md` describes the input."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tools.corpus import Json, Moment, moments, read_project

WEIGHTS = Path(__file__).parents[1] / "recalld/handoff/weights.json"
UNITS, PENALTY = 4, 4e-3  # Of the hidden layer; on its large weights.


def fit(examples: Sequence[Moment]) -> Json:
    """Minimise the log loss with Adam. The features' scaling is folded into the weights."""
    table, wanted = np.vstack([one.features for one in examples]), np.concatenate([one.wanted for one in examples])
    mean, spread = table.mean(0), table.std(0) + 0.05
    table = np.column_stack([(table - mean) / spread, np.ones(len(table))])
    chance = np.random.default_rng(0)
    hidden, output = chance.normal(0, 0.1, (table.shape[1], UNITS)), chance.normal(0, 0.3, UNITS + 1)
    output[-1] = np.log(wanted.mean())
    averages = [[np.zeros_like(part), np.zeros_like(part)] for part in (hidden, output)]
    for step in range(3000):
        batch = chance.integers(len(table), size=512)
        active = np.column_stack([np.tanh(table[batch] @ hidden), np.ones(len(batch))])
        error = (1 / (1 + np.exp(-active @ output)) - wanted[batch]) / len(batch)
        slopes = table[batch].T @ (np.outer(error, output[:-1]) * (1 - active[:, :-1] ** 2)), active.T @ error
        for part, slope, (first, second) in zip((hidden, output), slopes, averages, strict=True):
            slope[:-1] += PENALTY * part[:-1]
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            part -= 0.01 * (1 - step / 3000) * first / (np.sqrt(second) + 1e-8)
    hidden[:-1] /= spread[:, None]
    hidden[-1] -= mean @ hidden[:-1]
    return {"hidden": hidden.round(4).tolist(), "output": output.round(4).tolist()}


def write(network: Json) -> None:
    WEIGHTS.write_text(json.dumps(network).replace("], ", "],\n") + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of SESSION.jsonl.xz files for each project")
    parser.add_argument("labels", type=Path, help="a PROJECT.json of facts for each project")
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="PROJECT", help="projects not to fit on")
    options = parser.parse_args()
    examples: list[Moment] = []
    for labels in sorted(options.labels.glob("*.json")):
        if labels.stem not in options.hold_out:
            examples += moments(read_project(options.corpus / labels.stem), json.loads(labels.read_bytes()))
    write(fit(examples))


if __name__ == "__main__":
    main()
