"""Measures how often search finds what is sought. docs/search.md has the method and the current figures.

python benchmarks/retrieval.py --locomo locomo10.zip
python benchmarks/retrieval.py --corpus TRANSCRIPTS --labels LABELS [--speed MEGABYTES]
"""

import argparse
import json
import lzma
import math
import re
import sqlite3
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import fmean, median
from typing import Any

import msgspec

from recalld.clients.claude.transcript import Parser
from recalld.events import Event
from recalld.privacy.redact import redact
from recalld.privacy.session_filter import SessionFilter
from recalld.search import Index, Query
from recalld.search.passages import passages
from recalld.text.words import STOP_WORDS, words

Json = dict[str, Any]
Sessions = Sequence[Sequence[Event]]
NEAR = 300  # Characters within which the phrases of a fact must stand.


def indexed(sessions: Sessions) -> Index:
    index = Index.in_memory()
    for events in sessions:
        index.add(events[0].session, events)
    return index


def show(name: str, results: Sequence[Sequence[bool]]) -> None:
    """Each result says which of a query's hits were right."""
    first, five = (100 * fmean(any(result[:count]) for result in results) for count in (1, 5))
    print(f"{name:40}{len(results):>8}{first:>8.1f}{five:>8.1f}")


def events_in(lines: Iterable[bytes], session: str, taken: set[str]) -> list[Event]:
    """Return what the history would hold of a finished Claude Code session. Share `taken` to take forks once."""
    parser, privacy, events = Parser(session, "/project"), SessionFilter(redact), []
    before = frozenset(taken)
    for entry in [entry for line in lines for entry in parser.feed(line)] + parser.finish():
        if (admitted := privacy.admit(entry.event)) and entry.key not in taken and entry.original not in before:
            events.append(admitted)
        taken.add(entry.key)
    return events


def read_project(folder: Path) -> Sessions:
    taken: set[str] = set()
    sessions = []
    for path in sorted([*folder.glob("*.jsonl"), *folder.glob("*.jsonl.xz")]):
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        sessions.append(events_in(filter(None, data.split(b"\n")), path.name.partition(".")[0], taken))
    return [events for events in sessions if events]


def unmarked(text: str) -> str:
    unquoted = " ".join(line.lstrip(" >") for line in text.casefold().split("\n"))
    return " ".join(unquoted.translate(dict.fromkeys(b"*`\\")).split())


def tells(passage: str, fact: Json) -> bool:
    text = unmarked(passage)
    for wording in fact["match"]:
        phrases = list(map(unmarked, wording))
        windows = (text[at : at + NEAR] for at in range(len(text)) if text.startswith(tuple(phrases), at))
        if any(all(map(window.__contains__, phrases)) for window in windows):
            return True
    return False


def facts(labels: Path) -> list[Json]:
    return [fact for moment in json.loads(labels.read_bytes()) for fact in moment["facts"]]


def labelled_facts(corpus: Path, labels: Path) -> None:
    for path in sorted(labels.glob("*.json")):
        index = indexed(read_project(corpus / path.stem))
        show(
            path.stem,
            [[tells(hit.text, f) for hit in index.search(Query(f["says"], limit=5))] for f in facts(path)],
        )


def dialogue(conversation: Json, *, replies: bool) -> Sessions:
    """With `replies`, the second speaker plays the model. Without, every message is a prompt."""
    sessions = []
    for name in filter(re.compile(r"session_\d+").fullmatch, conversation):
        start = int(datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").timestamp())
        sessions.append(
            [
                Event(
                    "reply" if replies and message["speaker"] == conversation["speaker_b"] else "prompt",
                    (start + 60 * number) * 1000,
                    f"{message['speaker']}: {message['text']}",
                    session=name.removeprefix("session_"),
                )
                for number, message in enumerate(conversation[name])
            ]
        )
    return sessions


def by_recall(sessions: Sessions, questions: Iterable[str]) -> list[list[str]]:
    index = indexed(sessions)
    found = (index.search(Query(question, limit=100)) for question in questions)
    return [list(dict.fromkeys(hit.session for hit in hits)) for hits in found]


def keywords(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def any_of(text: str) -> str:
    return " OR ".join(f'"{word}"' for word in keywords(text) or [""])


def by_fts5(sessions: Sessions, questions: Iterable[str]) -> list[list[str]]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE sessions USING fts5(name UNINDEXED, text, tokenize = porter)")
        rows = [(events[0].session, "\n".join(event.text for event in events)) for events in sessions]
        db.executemany("INSERT INTO sessions VALUES (?, ?)", rows)
        select = "SELECT name FROM sessions WHERE text MATCH ? ORDER BY rank LIMIT 5"
        return [[name for (name,) in db.execute(select, (any_of(question),))] for question in questions]


def locomo(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        conversations = [json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")]
    results: dict[str, list[list[bool]]] = defaultdict(list)
    for conversation in conversations:
        asked = [(qa["question"], re.findall(r"D(\d+):\d", str(qa.get("evidence")))) for qa in conversation["qa"]]
        questions, answers = zip(*(pair for pair in asked if pair[1]), strict=True)
        for name, rank, replies in [
            ("LoCoMo, Recall", by_recall, False),
            ("LoCoMo, Recall, as prompts and replies", by_recall, True),
            ("LoCoMo, FTS5 over whole sessions", by_fts5, False),
        ]:
            rankings = rank(dialogue(conversation, replies=replies), questions)
            for ranking, right in zip(rankings, answers, strict=True):
                results[name].append([session in right for session in ranking])
    for name, found in results.items():
        show(name, found)


def milliseconds(action: Callable[[str], object], texts: Iterable[str]) -> float:
    times = []
    for text in texts:
        start = time.perf_counter()
        action(text)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def speed(corpus: Path, labels: Path, megabytes: int) -> None:
    """Repeats the corpus until its text has the given size, and asks FTS5 the same over the same passages."""
    originals = [events for path in sorted(labels.glob("*.json")) for events in read_project(corpus / path.stem)]
    size = sum(len((event.text + event.detail).encode()) for events in originals for event in events)
    sessions = [
        [msgspec.structs.replace(event, session=f"{copy}-{event.session}") for event in events]
        for copy in range(math.ceil(megabytes * 1e6 / size))
        for events in originals
    ]
    questions = [fact["says"] for path in sorted(labels.glob("*.json")) for fact in facts(path)][::6]
    index = indexed(sessions)
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE VIRTUAL TABLE passages USING fts5(text, tokenize = porter)")
        rows = ((text,) for events in sessions for event in events for _, text in passages(event))
        db.executemany("INSERT INTO passages VALUES (?)", rows)
        db.commit()
        select = "SELECT text FROM passages WHERE text MATCH ? ORDER BY rank LIMIT 10"
        print(f"\n{f'median ms at {megabytes} MB':40}{'Recall':>8}{'FTS5':>8}{'ratio':>8}")
        for name, texts in [
            ("three keywords", [" ".join(keywords(q)[:3]) for q in questions]),
            ("sentence", questions),
        ]:
            ours = milliseconds(lambda text: index.search(Query(text)), texts)
            theirs = milliseconds(lambda text: db.execute(select, (any_of(text),)).fetchall(), texts)
            print(f"{name:40}{ours:>8.1f}{theirs:>8.1f}{theirs / ours:>8.1f}")
        print(f"{'first prompt':40}{milliseconds(lambda text: index.recall(text, '', '', 1850), questions):>8.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path, help="data/locomo10.zip of github.com/snap-research/locomo")
    parser.add_argument("--corpus", type=Path, help="PROJECT/SESSION.jsonl[.xz] transcripts, rooted at /project")
    parser.add_argument("--labels", type=Path, help='PROJECT.json: [{"facts": [{"says": TEXT, "match": [[PHRASE]]}]}]')
    parser.add_argument("--speed", type=int, metavar="MEGABYTES", help="also time queries on the corpus at this size")
    args = parser.parse_args()
    if bool(args.corpus) != bool(args.labels) or not (args.corpus or (args.locomo and not args.speed)):
        parser.error("give --locomo, or --corpus with --labels")
    print(f"{'':40}{'queries':>8}{'hit@1':>8}{'hit@5':>8}")
    if args.corpus:
        labelled_facts(args.corpus, args.labels)
    if args.locomo:
        locomo(args.locomo)
    if args.speed:
        speed(args.corpus, args.labels, args.speed)


if __name__ == "__main__":
    main()
