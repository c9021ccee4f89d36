import re
import time
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from recalld.events import NOTES, Event
from recalld.handoff.memory import Memory
from recalld.handoff.surroundings import Surroundings
from recalld.history.memos import with_memos_counted
from tests.support.transcripts import Transcript


class Text(str):
    """A hand-off's Markdown; `text["Goal"]` is the section whose heading starts so, or ""."""

    def __getitem__(self, key):
        if not isinstance(key, str):
            return super().__getitem__(key)
        found = re.search(rf"(?ms)^## {key}.*?\n(.*?)(?=^## |\Z)", self)
        return found[1] if found else ""


class Project:
    """Sessions start a day apart from 1 March 2026, and reach the memory through the real reader."""

    def __init__(self):
        self.transcripts, self.notes, self.memos_on = [], [], False

    def session(self, start=None, **options):
        start = start or (datetime(2026, 3, 1, 9) + timedelta(days=len(self.transcripts))).isoformat()
        self.transcripts.append(Transcript(start=start, **options))
        return self.transcripts[-1]

    def busywork(self, count, **options):
        for number in range(count):
            session = self.session(**options).user(f"Add the report{number} chart to the dashboard")
            session.edit(f"charts/report{number}.py").reply(f"The report{number} chart is drawn from weekly totals.")

    def note(self, text, ref, at=1_772_000_000_000, status=""):
        self.notes.append(Event("note", at + len(self.notes), text, status, ref, session=NOTES))

    def memory(self):
        history = defaultdict(list)
        for event in [*(event for transcript in self.transcripts for event in transcript.events()), *self.notes]:
            history[event.session].append(with_memos_counted(event) if self.memos_on else event)
        memory = Memory(history.__getitem__, list(history).index)
        for session, events in history.items():
            memory.extend(session, events)
        return memory

    def handoff(self, branch="main", **surroundings):
        return self.memory().handoff(Surroundings("shop", branch, **surroundings))

    def text(self, branch="main", **surroundings):
        return Text(self.handoff(branch, **surroundings).markdown)


@pytest.fixture(autouse=True)
def utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def project():
    return Project()


@pytest.fixture(scope="session")
def make_project():
    """For property tests, which need a new project for each example."""
    return Project
