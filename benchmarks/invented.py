"""Seeded, invented sessions in the proportions of real ones: as transcripts, or straight as a history."""

import json
import random
import uuid
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from recalld.events import Event
from recalld.history.ledger import FORMAT, Checkpoint, Header, encode
from recalld.history.render import iso, render, title

_COMMON = (
    "the to a and is in of that it for this with now not be on we as are I you will test file error should fix "
    "need from all when function still because use change add build passes instead never next let me check"
)
_START = 1_767_225_600_000  # 2026-01-01
_HOUR = 3_600_000


class Inventor:
    """Words follow Zipf's law over 60,000 terms, the commonest of them English."""

    def __init__(self, seed: int) -> None:
        self.chance = chance = random.Random(seed)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        self.words = _COMMON.split() + [
            "".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(60_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self._paths = [f"src/{self.words[rank // 9 + 50]}/{self.words[rank]}.py" for rank in range(50, 900)]
        self._sentences = [self.phrase(chance.randint(6, 22)).capitalize() + "." for _ in range(150_000)]
        self.at = _START

    def phrase(self, words: int) -> str:
        return " ".join(self.chance.choices(self.words, cum_weights=self._weights, k=words))

    def prose(self, sentences: int) -> str:
        return "".join(text + self.chance.choice("  \n") for text in self.chance.choices(self._sentences, k=sentences))

    def name(self) -> str:
        return str(uuid.UUID(int=self.chance.getrandbits(128)))

    def turn(self, session: str) -> list[Event]:
        chance = self.chance
        drafts: list[tuple[Any, ...]] = [("prompt", self.prose(chance.randint(1, 3)), "", self.name()[:8])]
        for _ in range(chance.randint(1, 4)):
            status = "failed" if chance.random() < 0.1 else "ok"
            drafts += [
                ("reply", self.prose(1)),
                (chance.choice(["read", "edit"]), chance.choice(self._paths)),
                ("run", f"pytest -q {chance.choice(self._paths)}", status, "", self.prose(status == "failed")),
            ]
        drafts.append(("reply", self.prose(chance.randint(3, 18))))
        self.at += 60_000
        return [
            Event(kind, self.at + i, text.strip(), *rest, session=session, branch="main")  # type: ignore[misc]
            for i, (kind, text, *rest) in enumerate(drafts)
        ]

    def history(self, root: Path, sessions: int, size: int) -> None:
        """A `.recall/` of about `size` bytes, whose ledger has a key for each event."""
        (folder := root / ".recall").mkdir()
        with (folder / "history.md").open("wb") as history, (folder / "ledger").open("wb") as ledger:
            history.write(title(root.name).encode())
            ledger.write(encode(Header(FORMAT, self.name())))
            for _ in range(sessions):
                session, marker, end, events = self.name(), "", history.tell() + size // sessions, 0
                while history.tell() < end:
                    turn = self.turn(session)
                    history.write(render(turn, marker).encode())
                    marker, events = f"<!-- recall/1 session={session} branch=main -->", events + len(turn)
                ledger.write(encode(Checkpoint(keys=self.chance.randbytes(8 * events))))
                self.at += _HOUR // 2

    def records(self, session: str, cwd: Path, output: int = 40) -> bytes:
        """One turn as Claude Code writes it. Each tool prints `output` sentences, which is most of the bytes."""
        lines, parent = [], self.name()
        for event in self.turn(session):
            for role, content, extra in self._messages(event, cwd, output):
                record = {"parentUuid": parent, "isSidechain": False, "cwd": str(cwd), "sessionId": session}
                parent = self.name()
                message = {"role": role, "content": content}
                rest = {
                    "gitBranch": "main",
                    "type": role,
                    "message": message,
                    "uuid": parent,
                    "timestamp": iso(event.at),
                }
                lines.append(json.dumps(record | rest | extra, separators=(",", ":")) + "\n")
        return "".join(lines).encode()

    def transcript(self, path: Path, cwd: Path, size: int) -> None:
        with path.open("wb") as file:
            while file.tell() < size:
                file.write(self.records(path.stem, cwd, output=90))

    def _messages(self, event: Event, cwd: Path, output: int) -> Iterator[tuple[str, Any, dict[str, Any]]]:
        if event.kind == "prompt":
            yield "user", event.text, {}
        elif event.kind == "reply":
            yield "assistant", [{"type": "text", "text": event.text}], {}
        else:
            name = {"read": "Read", "edit": "Edit", "run": "Bash"}[event.kind]
            given = {"command": event.text} if name == "Bash" else {"file_path": f"{cwd}/{event.text}"}
            call, printed, failed = f"toolu_{self.name()}", self.prose(output), event.status == "failed"
            yield "assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}], {}
            content = f"Exit code 1\n{printed}\nerror: {event.detail}" if failed else printed
            result = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": failed}
            yield "user", [result], {"toolUseResult": {"stdout": printed}}
