"""Writes invented Gemini CLI sessions, in the records and the order that the client uses."""

import json
import uuid
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from recalld.clients.adapter import SessionRef, session_name

HOOKS = {"start": "SessionStart", "prompt": "BeforeAgent", "stop": "AfterAgent", "end": "SessionEnd"}


def now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parts(*texts):
    return [{"text": text} for text in texts]


class GeminiLog:
    """Today's format: each record is appended as a line."""

    suffix = ".jsonl"

    def __init__(self, directory, id=None, *, minute="00", kind="main"):
        self.id, self.directory, self.records = id or str(uuid.uuid4()), directory, []
        self.path = self.chats() / f"session-2026-05-01T09-{minute}-{self.id[:8]}{self.suffix}"
        while self.path.exists():
            self.path = self.path.with_name(self.path.name.replace("T09-", "T09-1"))
        self.ref = SessionRef(str(self.path), session_name("gemini", self.id), str(directory), client="gemini")
        self.write({"sessionId": self.id, "projectHash": self.hash(), "startTime": now(), "kind": kind})

    def hash(self):
        return sha256(str(self.directory).encode()).hexdigest()

    def chats(self):
        folder = Path.home() / ".gemini/tmp" / self.directory.name
        (folder / "chats").mkdir(parents=True, exist_ok=True)
        (folder / ".project_root").write_text(str(self.directory))
        return folder / "chats"

    def write(self, record):
        self.records.append(record)
        with self.path.open("a") as file:
            file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
        return record

    def message(self, type, content, **fields):
        record = self.write({"id": str(uuid.uuid4()), "timestamp": now(), "type": type, "content": content, **fields})
        self.write({"$set": {"lastUpdated": now()}})
        return record

    def prompt(self, *texts, shown=None):
        return self.message("user", parts(*texts), **({"displayContent": parts(shown)} if shown else {}))

    def reply(self, text):
        return self.message("gemini", text, thoughts=[{"subject": "Thinking"}], model="gemini-2.5-pro")

    def turn(self, prompt, reply):
        self.prompt(prompt)
        self.reply(reply)

    def tool(self, name, args, output="", status="success", text=""):
        """Store a call as it progresses. With no `status` it never finishes."""
        message, call = self.reply(text), {"id": f"{name}_0", "name": name, "args": args, "timestamp": now()}
        self.write(message | {"toolCalls": [call | {"status": "scheduled"}]})
        if status:
            response = {"output" if status == "success" else "error": output}
            result = [{"functionResponse": {"id": call["id"], "name": name, "response": response}}]
            self.write(message | {"toolCalls": [call | {"status": status, "result": result}]})
            self.message("user", result)

    def replace_history(self, *texts):
        """Store alternating words of user and model in place of all before, as /compress and `/chat resume` do."""
        removed = [record["id"] for record in self.records if "id" in record]
        for number, text in enumerate(texts):
            self.message("gemini" if number % 2 else "user", parts(text))
        self.write({"$patch": {"removeIds": removed}})

    def compress(self, summary, *kept):
        self.replace_history(summary, "Got it. Thanks for the additional context!", *kept)

    def turn_in_pieces(self, prompt, reply):
        before = self.path.read_bytes()
        self.turn(prompt, reply)
        after = self.path.read_bytes()
        for size in range(len(before), len(after), 37):
            self.path.write_bytes(after[:size])
            yield
        self.path.write_bytes(after)

    def fork(self):
        """As `gemini --session-file` does: the same messages under a new header."""
        child = type(self)(self.directory)
        for record in self.records:
            if "id" in record:
                child.write(record)
        return child

    def rewrite(self):
        self.path.write_text("".join(json.dumps(record) + "\n" for record in self.records))

    def spoil(self):
        self.write({"id": "novel", "type": "novel"})

    def payload(self, kind, **fields):
        names = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.directory)}
        return json.dumps({"hook_event_name": HOOKS[kind], **names, **fields}).encode()


class GeminiDocument(GeminiLog):
    """The older format: one document, written anew at each change, in a folder named by a hash."""

    suffix = ".json"

    def chats(self):
        folder = Path.home() / ".gemini/tmp" / self.hash() / "chats"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def write(self, record):
        self.records.append(record)
        self.rewrite(indent=2)
        return record

    def rewrite(self, indent=4):
        header, messages = dict(self.records[0]), {record["id"]: record for record in self.records if "id" in record}
        kind = header.pop("kind")
        self.path.write_text(json.dumps({**header, "messages": list(messages.values()), "kind": kind}, indent=indent))
