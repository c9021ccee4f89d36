"""Random work and accidents, checked after each step against a plain model of what must be there and what must not.

It runs 100 steps, and 5,000 in CI. `RECALL_MODEL_STEPS` sets another number, and `RECALL_MODEL_SEED` the first seed.
Odd seeds work in a git repository with a linked worktree.
"""

import os
import random
import re
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from recall_client import RecallError
from recall_shim import launcher
from recalld.events import NOTES
from recalld.history.parse import parse
from recalld.storage import reloading
from tests.support.power import power_cut
from tests.support.sandbox import next_millisecond

STEPS = 50  # For each seed.
FIRST = int(os.environ.get("RECALL_MODEL_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("RECALL_MODEL_STEPS", "100")) // STEPS)

TOKEN = re.compile(r"said\d+q")  # Each prompt, reply and note has its own.
WEIGHTS = {
    "turn": 12,
    "note": 2,
    "fork": 2,
    "pause": 2,
    "pause_by_marker": 1,
    "off_by_variable": 2,
    "off_by_config": 2,
    "off_by_prompt": 0.5,
    "forget_word": 2,
    "forget_session": 2,
    "forget_all": 0.3,
    "copy": 3,
    "save_old_copy": 3,
    "put_old_folder_back": 1,
    "conflicted_copy": 1,
    "cut_history": 2,
    "cut_ledger": 1,
    "reword": 1,
    "delete_an_entry": 2,
    "git_clean": 2,
    "restore": 4,
    "move": 1,
    "import_": 1,
    "search": 2,
}


class World:
    def __init__(self, local, chance, *, git):
        self.local, self.chance = local, chance
        self.project = local.project(git=git)
        self.worktree = local.path / "worktree" if git else None
        if git:
            self.project.commit({"README": ""})
            self.project.git("worktree", "add", "-q", "-b", "feature", self.worktree)
        self.sessions, self.words = [], ["topic0z"]
        self.switched_off = []  # Sessions that a prompt has turned off for good.
        self.owner = {}  # Each token's session, in the order said.
        self.present, self.lost = set(), set()
        self.unsure = set()  # Deleted with the end left in place, just after a restore: may be kept.
        self.never = set()  # Paused or forgotten.
        self.copies = []  # Of the history and the ledger.
        self.just_restored = False

    # Work.

    def token(self, session):
        self.owner[token := f"said{len(self.owner)}q"] = session
        return token

    def speak(self, session, env=None):
        tokens = self.token(session.session), self.token(session.session)
        session.turn(f"Fix {tokens[0]} for {self.chance.choice(self.words)}.", f"Fixed {tokens[1]}.\nThat is all.")
        self.project.hook("Stop", session, env=env)
        return set(tokens)

    def session(self):
        if not self.sessions or self.chance.random() < 0.25:
            self.sessions.append(self.project.session(self.chance.choice([self.project.root, self.worktree])))
        return self.chance.choice(self.sessions)

    def turn(self, session=None):
        session, self.just_restored = session or self.session(), False
        self.perhaps_killed(lambda: (self.present.update(self.speak(session)), self.project.client.save()))

    def note(self):
        self.present.add(token := self.token(NOTES))
        self.project.client.note(f"Mind {token}")
        self.just_restored = False

    def fork(self):
        parent = self.session()
        self.sessions.append(parent.fork(self.project.transcript_path(parent.cwd)))
        self.turn(self.sessions[-1])

    def pause(self):
        self.project.client.pause()
        self.never |= self.speak(self.session())
        if self.chance.random() < 0.3:
            self.git_clean()
        self.project.client.unpause()

    def pause_by_marker(self):
        if self.project.directory.exists():
            marker = self.project.directory / ".capture-paused"
            with self.perhaps_without_daemon():
                marker.touch()
                self.never |= self.speak(self.session())
                next_millisecond()
                marker.unlink()
            self.project.client.save()
            next_millisecond()

    def off_by_variable(self):
        """A session runs under RECALL=off, perhaps until it is killed, and is then resumed without."""
        session, off = self.session(), {"RECALL": "off"}
        source = "resume" if session.lines else "startup"
        with self.perhaps_without_daemon():
            self.project.hook("SessionStart", session, source=source, env=off)
            self.never |= self.speak(session, off)
            if self.chance.random() < 0.5:
                self.project.hook("SessionEnd", session, env=off)
        if self.chance.random() < 0.3:
            self.sessions.append(session.fork(self.project.transcript_path(session.cwd)))
            self.turn(self.sessions[-1])
        self.project.hook("SessionStart", session, source="resume")

    def off_by_config(self):
        """The config is the user's, the main checkout's, or that of the session's own checkout."""
        session = self.session()
        config = Path(self.chance.choice([self.local.state, self.project.root, session.cwd]), "recall.config.json")
        config.parent.mkdir(exist_ok=True)
        with self.perhaps_without_daemon():
            config.write_text('{"capture_history": false}')
            self.never |= self.speak(session)
            config.unlink()

    def off_by_prompt(self):
        session = self.session()
        self.sessions.remove(session)
        self.switched_off.append(session.turn("RECALL=off"))
        self.never |= self.speak(self.chance.choice(self.switched_off))

    @contextmanager
    def perhaps_without_daemon(self):
        if self.chance.random() < 0.5:
            self.local.start()
            yield
        else:
            self.local.stop()
            with patch.object(launcher, "start", return_value=False):
                yield

    def import_(self):
        paths = [session.path for session in self.sessions + self.switched_off]
        assert self.project.client.import_(paths)["events"] == 0

    def search(self):
        for token in self.chance.sample(sorted(self.owner), min(len(self.owner), 3)):
            hits = self.project.client.search(token)
            assert any(token in hit["text"] for hit in hits) == (token in self.present)

    # Forgetting.

    def forget(self, gone, **what):
        """A forget that a crash interrupts has either not begun, or ends by itself."""
        if self.perhaps_killed(lambda: self.project.client.forget(**what, yes=True)):
            with suppress(RecallError):
                if self.project.client.forget(**what)["matches"]:
                    self.project.client.forget(**what, yes=True)
                    what = None
        self.present, self.lost, self.never = self.present - gone, self.lost - gone, self.never | gone
        if what:  # The crash may have come before it began, with nothing left to erase.
            self.check()
            self.project.client.forget(**what, yes=True)

    def forget_word(self):
        word = self.words[-1]
        self.forget({word}, text=word)
        self.words.append(f"topic{len(self.words)}z")

    def forget_session(self):
        if sessions := sorted({self.owner[token] for token in self.present | self.lost} - {NOTES}):
            session = self.chance.choice(sessions)
            self.forget({token for token in self.owner if self.owner[token] == session}, session=session)

    def forget_all(self):
        self.forget(set(self.owner), all=True)

    # Accidents and edits.

    def read(self, name):
        path = self.project.directory / name
        return path.read_bytes() if path.exists() else b""

    def write(self, files):
        """Save files as an editor does, with the daemon running or not."""
        if len(files) > 1 or self.chance.random() < 0.3:
            self.local.stop()
        for name, data in files.items():
            (self.local.path / "saving").write_bytes(data)
            (self.local.path / "saving").replace(self.project.directory / name)
        self.perhaps_killed(lambda: self.project.client.save())

    def replace_history(self, data, **others):
        before = TOKEN.findall(self.project.history)
        if not before:
            return
        after = set(TOKEN.findall(data.decode())) - self.never
        if before[-1] not in after:
            self.lost |= self.present - after
        else:
            self.unsure |= self.present - after
        self.present, self.lost = after, self.lost - after
        self.write({"history.md": data, **others})

    def copy(self):
        if self.present:
            self.copies.append((self.read("history.md"), self.read("ledger")))

    def save_old_copy(self):
        if self.copies:
            self.replace_history(self.chance.choice(self.copies)[0])

    def put_old_folder_back(self):
        if self.copies:
            history, ledger = self.chance.choice(self.copies)
            self.replace_history(history, ledger=ledger)

    def conflicted_copy(self):
        if self.copies and self.present:
            self.write({"history (conflicted copy).md": self.chance.choice(self.copies)[0]})

    def cut_history(self):
        history = self.read("history.md")
        self.replace_history(history[: history.rfind(b"\n", 0, self.chance.randint(0, len(history))) + 1])

    def cut_ledger(self):
        if self.present:
            self.local.stop()
            self.write({"ledger": (ledger := self.read("ledger"))[: self.chance.randrange(len(ledger))]})

    def reword(self):
        if self.present:
            self.write({"history.md": self.read("history.md").replace(b"Fix ", b"Mend ", 1)})

    def delete_an_entry(self):
        history = self.project.history
        entries = list(re.finditer(r"\*\*.*-->\n> .*?(said\d+q).*\n(>.*\n)*\n", history))[:-1]
        # Not a note, nor a reply that was cut short: the rest of that is among the lost turns.
        entries = [entry for entry in entries if re.search(r"\*\*You|That is all", entry[0])]
        if entries and not self.just_restored:
            entry = self.chance.choice(entries)
            self.present.remove(entry[1])
            self.write({"history.md": history.replace(entry[0], "").encode()})
            self.project.client.save()
            assert self.project.client.search(entry[1]) == []
            assert [path for path in self.local.files_holding(entry[1]) if "conflicted" not in path.name] == []

    def git_clean(self):
        self.lost, self.present = self.lost | self.present, set()
        self.local.stop()
        shutil.rmtree(self.project.directory, ignore_errors=True)
        self.perhaps_killed(lambda: self.project.client.save())

    def restore(self):
        if self.project.client.check()["restorable"]:
            if self.perhaps_killed(lambda: self.project.client.restore()):
                with suppress(RecallError):
                    self.project.client.restore()
            self.present |= self.lost | (self.unsure & set(TOKEN.findall(self.project.history))) - self.never
            self.lost, self.unsure, self.just_restored = set(), set(), True

    def move(self):
        if self.read("ledger"):
            self.local.stop()
            moved = self.local.project(f"moved-{self.chance.random()}", git=False)
            self.project.root.rename(moved.root)
            self.project = moved
            if self.worktree:
                moved.git("worktree", "repair")
            for session in self.sessions + self.switched_off:
                if session.cwd != str(self.worktree):
                    session.cwd = str(moved.root)
            self.perhaps_killed(lambda: self.project.client.save())

    def perhaps_killed(self, action):
        if self.chance.random() > 0.25:
            action()
            return False
        print("killed after write", writes := self.chance.randrange(self.chance.choice([12, 60])))
        with power_cut(self.local, writes), suppress(RecallError):
            action()
        return True

    def check(self):
        status = self.project.client.save()
        events = [(token, e.session) for e in parse(self.project.history) for token in TOKEN.findall(e.text)]
        assert sorted(events) == sorted((token, self.owner[token]) for token in self.present)
        for session in {session for _, session in events}:
            said = [token for token in self.owner if token in self.present and self.owner[token] == session]
            assert [token for token, owner in events if owner == session] == said
        assert status["restorable"] or not self.lost
        for path in self.local.path.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                if ".git" not in path.parts and self.local.home not in path.parents and path.is_file():
                    found = set(re.findall(r"said\d+q|topic\d+z", path.read_bytes().decode("latin-1")))
                    assert not found & self.never, path


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_repeated_or_brought_back(local, monkeypatch, seed):
    monkeypatch.setattr(reloading, "SAVE_SECONDS", 0)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    chance = random.Random(seed)
    world = World(local, chance, git=seed % 2 == 1)
    for step in (*chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS - 1), "restore"):
        print(step)
        getattr(world, step)()
        world.check()
