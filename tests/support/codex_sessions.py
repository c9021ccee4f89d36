"""Writes sessions as Codex does: with items, or with the events and raw calls of older versions."""

import json
import uuid
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from recalld.clients.adapter import SessionRef, session_name
from tests.support.sandbox import next_millisecond

HOOKS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop", "end": "SessionEnd"}

_serial = count()


def new_id():
    """Like Codex's own, these sort by time and share their first characters."""
    return f"01a2d306-{next(_serial):04x}{str(uuid.uuid4())[13:]}"


class Rollout:
    def __init__(self, cwd, id=None, *, old=False, turn_ids=True, suffix="", ordinal=0, home=None, **header):
        self.id, self.cwd, self.old, self.turn_ids, self.ordinal = id or new_id(), str(cwd), old, turn_ids, ordinal
        self.home = home or Path.home()
        self.path = self.home / f".codex/sessions/2027/01/01/rollout-2027-01-01T10-00-00-{self.id}{suffix}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.ref = SessionRef(str(self.path), session_name("codex", self.id), self.cwd, client="codex")
        self.turn_id, self.held, self._calls = None, None, count()
        mode = {} if old else {"history_mode": "paginated"}
        self.record(
            "session_meta",
            **{"id": self.id, "cwd": self.cwd, "source": "cli", "git": {"branch": "main"}} | mode | header,
        )

    def record(self, kind, /, **payload):
        numbered = {} if self.old else {"ordinal": self.ordinal}
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.ordinal += 1
        self.raw(
            json.dumps({"timestamp": now, **numbered, "type": kind, "payload": payload}, ensure_ascii=False).encode()
            + b"\n"
        )
        return self

    def raw(self, data):
        if self.held is not None:
            self.held.append(data)
            return
        with self.path.open("ab") as file:
            file.write(data)

    def event(self, type, **fields):
        return self.record("event_msg", type=type, turn_id=self.turn_id, **fields)

    def item(self, type, **fields):
        return self.event("item_completed", item={"type": type, "id": f"item_{self.ordinal}", **fields})

    def begin(self, **fields):
        if self.turn_ids:
            self.turn_id = new_id()
            self.event("task_started", **fields)
        return self

    def prompt(self, text):
        for words in ("<environment_context>/bin/zsh</environment_context>", text):
            self.record("response_item", type="message", role="user", content=[{"type": "input_text", "text": words}])
        if self.old:
            return self.event("user_message", message=text)
        return self.item("UserMessage", content=[{"type": "text", "text": text}])

    def reply(self, text):
        self.record("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])
        if self.old:
            return self.event("agent_message", message=text)
        return self.item("AgentMessage", content=[{"type": "Text", "text": text}])

    def end(self, **fields):
        return self.event("task_complete", **fields) if self.turn_ids else self

    def turn(self, prompt, reply="Done."):
        return self.begin().prompt(prompt).reply(reply).end()

    def call(self, name, given, output=None, between=lambda call_id: None):
        call_id, custom = f"call_{next(self._calls)}", isinstance(given, str)
        kind = "custom_tool_call" if custom else "function_call"
        fields = {"input": given} if custom else {"arguments": json.dumps(given)}
        self.record("response_item", type=kind, name=name, call_id=call_id, **fields)
        between(call_id)
        if output is not None:
            self.record("response_item", type=f"{kind}_output", call_id=call_id, output=output)
        return self

    def run(self, command, exit_code=0, output="", **fields):
        outcome = {
            "command": ["/bin/zsh", "-lc", command],
            "exit_code": exit_code,
            "aggregated_output": output,
        } | fields

        def record_outcome(call_id):
            if self.old:
                self.event("exec_command_end", call_id=call_id, **outcome)
            else:
                self.item("CommandExecution", id=call_id, **outcome)

        told = f"Exit code: {exit_code}\nWall time: 0 seconds\nOutput:\n{output}"
        return self.call("shell_command", {"command": command}, told, record_outcome)

    def turn_in_pieces(self, prompt, reply):
        self.held = []
        lines, self.held = self.turn(prompt, reply).held, None
        for line in lines:
            for piece in (line[:1], line[1:-9], line[-9:-2], line[-2:-1], line[-1:]):
                self.raw(piece)
                yield

    def mark(self):
        """The place from which a fork or an undo can go on."""
        thread, end = self.path.stem[-36:], self.path.stat().st_size
        return {"thread_id": thread, "end_ordinal_exclusive": self.ordinal, "end_byte_offset": end}

    def fork(self):
        next_millisecond()
        if not self.old:
            return Rollout(self.cwd, ordinal=self.ordinal, forked_from_id=self.id, history_base=self.mark())
        fork = Rollout(self.cwd, old=True, turn_ids=self.turn_ids, forked_from_id=self.id)
        for record in map(json.loads, self.path.read_bytes().splitlines()):
            fork.record(record["type"], **record["payload"])
        return fork

    def undo(self, mark):
        """The same session, going on in a new file."""
        next_millisecond()
        ordinal = mark["end_ordinal_exclusive"] if mark else 0
        return Rollout(self.cwd, self.id, suffix=f"_{new_id()}", ordinal=ordinal, home=self.home, history_base=mark)

    def rewrite(self):
        records = list(map(json.loads, self.path.read_bytes().splitlines()))
        self.path.write_text("".join(json.dumps({"more": "x", **record}) + "\n" for record in records))

    def spoil(self):
        self.item("Novel")

    def payload(self, kind, **fields):
        given = {"session_id": self.id, "transcript_path": str(self.path), "cwd": self.cwd}
        return json.dumps({"hook_event_name": HOOKS[kind], **given, **fields}).encode()
