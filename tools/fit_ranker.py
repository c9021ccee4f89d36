"""Fits the hand-off's ranker and writes `recalld/handoff/weights.json`. `docs/handoff.md` describes the input."""

import argparse
import json
import lzma
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recalld.clients.claude.transcript import Reader
from recalld.events import Event
from recalld.handoff.memory import Memory
from recalld.handoff.situation import Situation
from recalld.handoff.vocabulary import Floats
from recalld.handoff.window import Window
from recalld.privacy.filter import PrivacyFilter
from recalld.privacy.redact import redact

Json = dict[str, Any]
Session = tuple[str, list[tuple[int, Event]]]  # Its id, and each event with the number of lines read by then.
Examples = tuple[Floats, Floats]

WEIGHTS = Path(__file__).parents[1] / "recalld/handoff/weights.json"
NEAR = 300  # Characters within which the phrases of a fact must stand.
UNITS, PENALTY = 8, 2e-3  # Of the hidden layer; on large weights.


def read_project(folder: Path) -> list[Session]:
    """A project's sessions in the order that they ended. What a fork repeats is taken once."""
    sessions = []
    for path in folder.glob("*.jsonl.xz"):
        name, lines = path.name.partition(".")[0], lzma.decompress(path.read_bytes()).splitlines()
        reader = Reader(name, "/project")
        entries = [(number, entry) for number, line in enumerate(lines, 1) for entry in reader.feed(line)]
        entries += [(len(lines), entry) for entry in reader.finish()]
        sessions.append((max((entry.event.at for _, entry in entries), default=0), name, entries))
    project, seen = [], set[str]()
    for _, name, entries in sorted(sessions, key=lambda session: session[:2]):
        privacy = PrivacyFilter(redact)
        admitted = ((number, privacy.admit(entry.event)) for number, entry in entries if entry.key not in seen)
        project.append((name, [(number, event) for number, event in admitted if event]))
        seen.update(entry.key for _, entry in entries)
    return project


def windows(project: Sequence[Session], moments: Sequence[Json]) -> Iterator[tuple[Window, list[Json]]]:
    """What the hand-off would rank at each labelled moment, with the facts wanted there."""
    history: dict[str, list[Event]] = {}
    memory = Memory(lambda session: history.get(session, []), lambda session: list(history).index(session))
    for name, events in project:
        own = sorted((moment for moment in moments if moment["session"] == name), key=lambda moment: moment["lines"])
        done = 0
        for moment in [*own, {"lines": np.inf}]:
            added = [event for line, event in events if done < line <= moment["lines"]]
            history.setdefault(name, []).extend(added)
            memory.extend(name, added)
            done = moment["lines"]
            if "facts" in moment and (window := memory.work(Situation("", last_heard=name)).window):
                yield window, moment["facts"]


def examples(project: Sequence[Session], moments: Sequence[Json]) -> Iterator[Examples]:
    """Each moment's features, and which passages are wanted: the last two that state each fact."""
    for window, facts in windows(project, moments):
        texts = [_plain(passage.quoted()) for passage in window.passages]
        wanted = np.zeros(len(texts))
        for fact in facts:
            wanted[[number for number, text in enumerate(texts) if _states(text, fact)][-2:]] = 1
        yield window.passage_features(), wanted


def fit(data: Sequence[Examples]) -> Json:
    """Minimise the log loss with Adam. The features' scaling is folded into the weights."""
    table, wanted = np.vstack([rows for rows, _ in data]), np.concatenate([marks for _, marks in data])
    mean, spread = table.mean(0), table.std(0) + 0.05
    table = np.column_stack([(table - mean) / spread, np.ones(len(table))])
    chance = np.random.default_rng(0)
    hidden, output = chance.normal(0, 0.1, (table.shape[1], UNITS)), chance.normal(0, 0.3, UNITS + 1)
    output[-1] = np.log(wanted.mean())
    moments = [[np.zeros_like(part), np.zeros_like(part)] for part in (hidden, output)]
    for step in range(3000):
        batch = chance.integers(len(table), size=512)
        active = np.column_stack([np.tanh(table[batch] @ hidden), np.ones(len(batch))])
        error = (1 / (1 + np.exp(-active @ output)) - wanted[batch]) / len(batch)
        slopes = table[batch].T @ (np.outer(error, output[:-1]) * (1 - active[:, :-1] ** 2)), active.T @ error
        for part, slope, (first, second) in zip((hidden, output), slopes, moments, strict=True):
            slope[:-1] += PENALTY * part[:-1]
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            part -= 0.01 * (1 - step / 3000) * first / (np.sqrt(second) + 1e-8)
    hidden[:-1] /= spread[:, None]
    hidden[-1] -= mean @ hidden[:-1]
    return {"hidden": hidden.round(4).tolist(), "output": output.round(4).tolist()}


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[*`\\]", "", text.casefold()).split())


def _states(text: str, fact: Json) -> bool:
    for wording in fact["match"]:
        phrases = list(map(_plain, wording))
        if all(phrase in text for phrase in phrases):
            starts = [found.start() for phrase in phrases for found in re.finditer(re.escape(phrase), text)]
            if any(all(phrase in text[start : start + NEAR] for phrase in phrases) for start in starts):
                return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of SESSION.jsonl.xz files for each project")
    parser.add_argument("labels", type=Path, help="a PROJECT.json for each project")
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="PROJECT", help="projects not to fit on")
    options = parser.parse_args()
    paths = [path for path in sorted(options.labels.glob("*.json")) if path.stem not in options.hold_out]
    if not paths:
        parser.error(f"{options.labels} has no labels to fit on")
    found = [examples(read_project(options.corpus / path.stem), json.loads(path.read_bytes())) for path in paths]
    weights = fit([one for each in found for one in each])
    WEIGHTS.write_text(json.dumps(weights).replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    main()
