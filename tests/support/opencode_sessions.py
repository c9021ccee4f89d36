"""Invented OpenCode sessions, in the database of either version, as exports, and as the files of before 1.2."""

import itertools
import json
import sqlite3
import uuid

from recalld import clock
from recalld.clients.adapter import SessionRef, session_name

_SESSION = "(id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, time_created INTEGER, time_updated INTEGER)"
_ROW = "id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT"
_SCHEMAS = {
    1: f"""CREATE TABLE session {_SESSION};
        CREATE TABLE message ({_ROW});
        CREATE TABLE part ({_ROW}, message_id TEXT);
        CREATE INDEX of_session ON message (session_id, time_created, id);
        CREATE INDEX of_message ON part (message_id, id);""",
    2: f"""CREATE TABLE session_v2 {_SESSION};
        CREATE TABLE session_message ({_ROW}, type TEXT, seq INTEGER);
        CREATE INDEX in_order ON session_message (session_id, seq);""",
}
_numbers = itertools.count()


def _new_id(prefix):
    return f"{prefix}_{next(_numbers):012x}"


class Database:
    def __init__(self, path, *versions):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.version = path, versions[0]
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.execute = self.connection.execute
        schemas = "".join(_SCHEMAS[version] for version in versions)
        self.connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {schemas}")
        self.execute("CREATE TABLE credential (value TEXT)")

    def close(self):
        self.connection.close()

    def session(self, directory, id="", parent=None, version=0):
        return Session(self, str(directory), id or f"ses_{uuid.uuid4().hex}", parent, version or self.version)


class Session:
    """Holds its messages in version 1's shape, and writes them in that of its own version."""

    def __init__(self, database, directory, id, parent, version):
        self.database, self.id, self.version, self.messages = database, id, version, []
        self.ref = SessionRef(str(database.path), session_name("opencode", id), directory, client="opencode")
        now, table = clock.now(), "session" if version == 1 else "session_v2"
        self.info = {"id": id, "parentID": parent, "time": {"created": now}}
        self.info |= {"directory": directory} if version == 1 else {"location": {"directory": directory}}
        columns = "id, parent_id, directory, time_created, time_updated"
        database.execute(f"INSERT INTO {table} ({columns}) VALUES (?, ?, ?, ?, ?)", (id, parent, directory, now, now))

    def add(self, role, *parts, done=True, **info):
        now = clock.now()
        time = {"created": now, "completed": now} if done and role == "assistant" else {"created": now}
        self.messages.append({"id": _new_id("msg"), "info": {"role": role, "time": time, **info}, "parts": []})
        return self.extend(*parts)

    def extend(self, *parts):
        """Add parts to the last message. A string is a text."""
        parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
        self.messages[-1]["parts"] += parts
        return self.save()

    def complete(self):
        self.messages[-1]["info"]["time"]["completed"] = clock.now()
        return self.save()

    def turn(self, prompt, *answer):
        return self.add("user", prompt).add("assistant", *answer)

    def tool(self, name, input, output="", *, status="completed", error="", **metadata):
        """Return the part for a call, given version 1's names."""
        state = {"status": status, "input": input, "metadata": metadata}
        if self.version == 1:
            state |= {"status": "error", "error": error} if error else {"output": output}
            return {"type": "tool", "tool": name, "callID": "call_1", "state": state}
        state["input"] = {"path" if key == "filePath" else key: value for key, value in input.items()}
        state["content"] = [{"type": "text", "text": output}]
        state |= {"status": "error", "error": {"type": "tool", "message": error}} if error else {}
        name = {"bash": "shell", "task": "subagent", "apply_patch": "patch"}.get(name, name)
        return {"type": "tool", "name": name, "id": "call_1", "state": state}

    def save(self, number=-1):
        message, execute = self.messages[number], self.database.execute
        row = message["id"], self.id, message["info"]["time"]["created"]
        if self.version == 2:
            data, place = _version_2(message), number % len(self.messages)
            kind = data.pop("type")
            execute("REPLACE INTO session_message VALUES (?, ?, ?, ?, ?, ?)", (*row, json.dumps(data), kind, place))
            return self
        execute("REPLACE INTO message VALUES (?, ?, ?, ?)", (*row, json.dumps(message["info"])))
        for place, part in enumerate(message["parts"]):
            values = f"prt_{row[0]}{place:03}", self.id, clock.now(), json.dumps(part), row[0]
            execute("INSERT INTO part VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data", values)
        return self

    def undo(self, count):
        """Delete the last messages."""
        table = "message" if self.version == 1 else "session_message"
        for _ in range(count):
            self.database.execute(f"DELETE FROM {table} WHERE id = ?", [self.messages.pop()["id"]])
        return self

    def copy(self, messages):
        for message in messages:
            self.messages.append(json.loads(json.dumps(message)) | {"id": _new_id("msg")})
            self.save()
        return self

    def fork(self):
        return self.database.session(self.ref.directory, version=self.version).copy(self.messages)

    def export(self):
        messages = self.messages if self.version == 1 else list(map(_version_2, self.messages))
        return json.dumps({"info": self.info, "messages": messages}, indent=2, ensure_ascii=False)

    def write_files(self, storage):
        files = {f"session/project/{self.id}": self.info}
        for message in self.messages:
            files[f"message/{self.id}/{message['id']}"] = message["info"]
            files |= {f"part/{message['id']}/prt_{place:03}": part for place, part in enumerate(message["parts"])}
        for name, value in files.items():
            (storage / name).parent.mkdir(parents=True, exist_ok=True)
            (storage / f"{name}.json").write_text(json.dumps(value, indent=2))

    # For the contract suite.

    def turn_in_pieces(self, prompt, reply):
        if self.version == 1:
            yield self.add("user")
            yield self.extend(prompt)
        else:
            yield self.add("user", prompt)
        yield self.add("assistant", done=False)
        yield self.extend(reply[:3])
        self.messages[-1]["parts"][-1]["text"] = reply
        yield self.save()
        yield self.complete()

    def rewrite(self):
        messages = list(self.messages)
        self.undo(len(messages)).copy(messages)

    def spoil(self):
        self.add("novel")

    def payload(self, kind):
        name = {"start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop", "end": "SessionEnd"}[kind]
        fields = {"session_id": self.id, "transcript_path": self.ref.path, "cwd": self.ref.directory}
        return json.dumps({"hook_event_name": name, **fields}).encode()


def _version_2(message):
    data = dict(message["info"])
    kind = data["type"] = data.pop("role")
    if kind == "user":
        return data | {"text": "".join(part["text"] for part in message["parts"])}
    return data | {"content": message["parts"]} if kind == "assistant" else data
