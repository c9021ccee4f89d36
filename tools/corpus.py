"""Replays a folder of real transcripts, and marks the passages that the labels want at each moment."""

import lzma
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recalld.clients.claude.transcript import Parser
from recalld.events import Event
from recalld.handoff.memory import Memory
from recalld.handoff.surroundings import Surroundings
from recalld.handoff.vocabulary import Floats
from recalld.handoff.window import Window
from recalld.privacy.redact import redact
from recalld.privacy.session_filter import SessionFilter

Json = dict[str, Any]
Session = tuple[str, list[tuple[int, Event]]]  # Its id, and each event with the number of lines read by then.

NEAR = 300  # Characters within which the phrases of a fact must stand.


class Moment(NamedTuple):
    """What a hand-off would rank at one point: a row of features for each passage, and 1 for each that is wanted."""

    features: Floats
    wanted: Floats


def read_project(folder: Path) -> list[Session]:
    """A project's sessions in the order that they ended. What a fork repeats is taken once."""
    sessions = []
    for path in folder.glob("*.jsonl.xz"):
        name, lines = path.name.partition(".")[0], lzma.decompress(path.read_bytes()).splitlines()
        reader = Parser(name, "/project")
        entries = [(number, entry) for number, line in enumerate(lines, 1) for entry in reader.feed(line)]
        entries += [(len(lines), entry) for entry in reader.finish()]
        sessions.append((max((entry.event.at for _, entry in entries), default=0), name, entries))
    project, seen = [], set[str]()
    for _, name, entries in sorted(sessions, key=lambda session: session[:2]):
        privacy = SessionFilter(redact)
        admitted = ((number, privacy.admit(entry.event)) for number, entry in entries if entry.key not in seen)
        project.append((name, [(number, event) for number, event in admitted if event]))
        seen.update(entry.key for _, entry in entries)
    return project


def moments(project: Sequence[Session], labels: Sequence[Json]) -> Iterator[Moment]:
    """The moments at which facts were labelled. The last two passages that state each fact are wanted."""
    facts = {(label["session"], label["lines"]): label["facts"] for label in labels}
    stops = {name: [line for session, line in facts if session == name] for name, _ in project}
    for name, line, window in _windows(project, stops):
        texts = [_plain(passage.quoted()) for passage in window.passages]
        wanted = np.zeros(len(texts))
        for fact in facts[name, line]:
            wanted[[number for number, text in enumerate(texts) if _states(text, fact)][-2:]] = 1
        yield Moment(window.passage_features(), wanted)


def _windows(project: Sequence[Session], stops: dict[str, list[int]]) -> Iterator[tuple[str, float, Window]]:
    """What the hand-off would rank after these numbers of each session's lines."""
    history: dict[str, list[Event]] = {}
    memory = Memory(lambda session: history.get(session, []), lambda session: list(history).index(session))
    for name, events in project:
        done = 0.0
        for stop in [*sorted(stops.get(name, [])), np.inf]:
            added = [event for line, event in events if done < line <= stop]
            history.setdefault(name, []).extend(added)
            memory.extend(name, added)
            done = stop
            if stop < np.inf and (window := memory.work(Surroundings("", last_heard=name)).window):
                yield name, stop, window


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
