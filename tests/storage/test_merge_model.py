"""Two machines work, forget and merge at random, and must end with the same memory.

`RECALL_MERGE_SEEDS=200` runs longer.
"""

import os
import random
import re
from contextlib import suppress

import pytest

from recall_client import RecallError
from recalld.events import NOTES
from tests.support.machines import carry, continued_on, memory, two_machines
from tests.support.power import power_cut
from tests.support.sandbox import next_millisecond

TOKEN = re.compile(r"said\d+q|topic\d+z")
WEIGHTS = {
    "turn": 8,
    "move_session": 3,
    "note": 2,
    "correct": 3,
    "pause": 1,
    "forget_word": 1.5,
    "forget_session": 1,
    "export": 4,
    "merge": 5,
}


class World:
    def __init__(self, projects, chance):
        self.projects, self.chance = projects, chance
        self.sessions = {project: [] for project in projects}
        self.owner, self.words, self.exports = {}, ["topic0z"], []  # Each token's session, in the order said.
        self.has = {project: set() for project in projects}
        self.forgot = {project: set() for project in projects}
        self.paused = set()

    def token(self, session):
        self.owner[token := f"said{len(self.owner)}q"] = session
        return token

    def speak(self, project):
        sessions = self.sessions[project]
        if not sessions or self.chance.random() < 0.2:
            sessions.append(project.session())
        session = self.chance.choice(sessions)
        tokens = [self.token(session.session) for _ in range(3)]
        session.user(f"Fix {tokens[0]} for {self.chance.choice(self.words)}.").bash(f"make {tokens[1]}")
        project.save(session.reply(f"Fixed {tokens[2]}."))
        return set(tokens)

    def turn(self, project):
        self.has[project] |= self.speak(project)

    def move_session(self, project):
        """Copy a transcript to the other machine, where it may go on as well."""
        [other] = set(self.projects) - {project}
        there = {session.session for session in self.sessions[other]}
        if sessions := [session for session in self.sessions[project] if session.session not in there]:
            self.export(project)
            self.merge(other, self.exports[-1])
            self.sessions[other].append(continued_on(other, self.chance.choice(sessions)))

    def note(self, project):
        self.has[project].add(token := self.token(NOTES))
        project.client.note(f"Mind {token}")

    def correct(self, project):
        client = project.client
        actions = [lambda: client.goal(f"Reach goal {self.chance.random()}"), client.fresh]
        for note in client.notes()[:1]:
            actions += [lambda id=note["id"]: client.unnote(id)]
            actions += [lambda id=note["id"]: client.reword(id, f"Reworded {self.chance.random()}")]
        self.chance.choice(actions)()

    def pause(self, project):
        project.client.pause()
        self.paused |= self.speak(project)
        self.export(project)
        project.client.unpause()

    def forget_word(self, project):
        project.client.forget(word := self.chance.choice(self.words), yes=True)
        self.forgot[project].add(word)
        self.words.append(f"topic{len(self.words)}z")

    def forget_session(self, project):
        """That covers what the other machine added before the latest turn known here."""
        known = [token for token in self.owner if token in self.has[project] - self.forgot[project]]
        if known := [token for token in known if self.owner[token] != NOTES]:
            project.client.forget(session=(session := self.owner[self.chance.choice(known)]), yes=True)
            said = [token for token in self.owner if self.owner[token] == session]
            last = max(number for number, token in enumerate(said) if token in self.has[project])
            self.forgot[project] |= set(said[: last + 1])

    def export(self, project):
        if self.has[project]:
            path = project.sandbox.home / f"{len(self.exports)}.recall"
            project.client.export(path)
            self.exports.append((path, set(self.has[project]), set(self.forgot[project])))

    def merge(self, project, export=None):
        if export := export or (self.exports and self.chance.choice(self.exports)):
            if self.chance.random() < 0.3:
                for each in self.projects:  # The power cut is for the whole process.
                    each.sandbox.stop()
                project.client.save()
                with power_cut(project.sandbox, self.chance.randrange(70)), suppress(RecallError):
                    project.client.import_([export[0]])
                project.client.save()
                assert self.has[project] - self.forgot[project] - export[2] <= set(TOKEN.findall(project.history))
            project.client.import_([export[0]])
            self.has[project] |= export[1]
            self.forgot[project] |= export[2]

    def check(self, project):
        assert not project.client.save()["restorable"]
        events = [event for session in memory(project).values() for event in session]
        found = [(token, e.session) for e in events for token in TOKEN.findall(e.text) if token in self.owner]
        expected = self.has[project] - self.forgot[project]
        said = [(token, session) for token, session in self.owner.items() if token in expected]
        assert found == sorted(said, key=lambda pair: pair[1])
        for folder in (project.sandbox.state, project.root):
            for path in folder.rglob("*"):
                with suppress(FileNotFoundError):
                    held = TOKEN.findall(path.read_bytes().decode("latin-1")) if path.is_file() else ()
                    assert not {*held} & (self.forgot[project] | self.paused), path


@pytest.mark.parametrize("seed", range(int(os.environ.get("RECALL_MERGE_SEEDS", "2"))))
def test_two_machines_reach_the_same_memory(monkeypatch, seed):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    chance = random.Random(seed)
    with two_machines() as projects:
        world = World(projects, chance)
        for project in projects:
            world.turn(project)
        for step in chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=30):
            print(step, projects.index(project := chance.choice(projects)))
            next_millisecond()
            getattr(world, step)(project)
            world.check(project)
        for project in projects:
            world.export(project)
        for project in projects:
            for export in chance.sample(world.exports, len(world.exports)):
                world.merge(project, export)
            world.check(project)
        laptop, desktop = projects
        assert memory(laptop) == memory(desktop)
        assert laptop.client.notes() == desktop.client.notes()
        transcripts = [session.path for sessions in world.sessions.values() for session in sessions]
        for source, target in (projects, projects[::-1]):
            before = target.history
            carry(source, target)
            for path in transcripts:
                assert target.client.import_([path])["events"] == 0
            assert target.history == before
            assert not target.sandbox.status()["projects"][0]["last_error"]
            assert "adopt" not in str(target.start_session())
