"""Invented transcripts in the shapes that Claude Code writes."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from recalld.clients.claude.transcript import Parser
from recalld.privacy.redact import redact
from recalld.privacy.session_filter import SessionFilter


class Transcript:
    """Each method adds records and returns self. With `path` they are appended to that file at once.

    Records are a second apart from `start`; without it they carry the present time.
    """

    def __init__(self, path=None, *, session=None, cwd="/project", branch="main", start=None, entrypoint="cli"):
        self.session = session or (Path(path).stem if path else str(uuid.uuid4()))
        self.path = path and Path(path)
        self.cwd, self.branch, self.entrypoint = str(cwd), branch, entrypoint
        self.clock = datetime.fromisoformat(start).replace(tzinfo=UTC) if start else None
        self.parent = None
        self.lines = []

    def record(self, type, **fields):
        if self.clock:
            self.clock += timedelta(seconds=1)
        record = {
            "parentUuid": self.parent,
            "isSidechain": False,
            "cwd": self.cwd,
            "sessionId": self.session,
            "gitBranch": self.branch,
            "entrypoint": self.entrypoint,
            "type": type,
            "uuid": str(uuid.uuid4()),
            "timestamp": (self.clock or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            **fields,
        }
        self.parent = record["uuid"]
        return self.raw(json.dumps(record).encode() + b"\n")

    def raw(self, line):
        self.lines.append(line)
        if self.path:
            with self.path.open("ab") as file:
                file.write(line)
        return self

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def reply(self, text):
        return self.record("assistant", message={"role": "assistant", "content": [{"type": "text", "text": text}]})

    def turn(self, prompt, reply="Done."):
        return self.user(prompt).reply(reply)

    def call(self, name, input):
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        block = {"type": "tool_use", "id": self.call_id, "name": name, "input": input}
        return self.record("assistant", message={"role": "assistant", "content": [block]})

    def result(self, content="", *, error=False, details=None):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": content, "is_error": error}
        return self.user([block], toolUseResult=content if error else details or {})

    def tool(self, name, input, content="", **result):
        return self.call(name, input).result(content, **result)

    def bash(self, command, output="", code=0):
        return self.tool(
            "Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, error=code > 0
        )

    def read(self, path):
        return self.tool("Read", {"file_path": f"{self.cwd}/{path}"}, "1\tcontent")

    def edit(self, path):
        return self.tool("Edit", {"file_path": f"{self.cwd}/{path}", "old_string": "a", "new_string": "b"})

    def todos(self, **statuses):
        """`todos(pending=["A"], completed=["B"])`."""
        todos = [{"content": text, "status": status} for status, texts in statuses.items() for text in texts]
        return self.tool("TodoWrite", {"todos": todos})

    def interrupt(self):
        return self.user([{"type": "text", "text": "[Request interrupted by user]"}])

    def compact(self, summary):
        self.record("system", subtype="compact_boundary", parentUuid=None)
        return self.user(summary, isCompactSummary=True)

    def fork(self, path=None, new_ids=False):
        """A new session that starts with this one's records; with `new_ids`, as the SDK writes it."""
        fork = Transcript(path, cwd=self.cwd, branch=self.branch)
        fork.clock, fork.parent = self.clock, self.parent
        for line in self.lines:
            if new_ids:
                record = json.loads(line)
                origin = {"sessionId": self.session, "messageUuid": record["uuid"]}
                copy = record | {"uuid": str(uuid.uuid4()), "sessionId": fork.session, "forkedFrom": origin}
                fork.raw(json.dumps(copy).encode() + b"\n")
            else:
                fork.raw(line.replace(self.session.encode(), fork.session.encode()))
        return fork

    def events(self, paused=lambda at: False):
        """What the real reader and privacy filter make of the finished session."""
        reader, privacy = Parser(self.session, self.cwd), SessionFilter(redact)
        first = {}
        for entry in [entry for line in self.lines for entry in reader.feed(line)] + reader.finish():
            first.setdefault(entry.key, privacy.admit(entry.event, paused=paused(entry.event.at)))
        return [event for event in first.values() if event]
