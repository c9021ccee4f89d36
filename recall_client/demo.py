"""`recall demo`: plays an invented session through the real shim and a real daemon, in a scratch folder."""

import json
import os
import subprocess
import tempfile
import uuid
from collections.abc import Generator, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from recall_client import formats
from recall_client.api import Client
from recall_client.connection import RecallError
from recall_client.install import shim

_QUESTION = "why did we drop Redis"
_MEMOS = """\
Memo goal: Limit logins to five attempts a minute for each account.
Memo decided: Counters live in Postgres, not Redis, because no further service can be run.
Memo open: Make the cleanup query in shop/limits.py compare times in UTC."""


def play() -> Generator[str, None, None]:
    """Play the demo and yield its narration. The daemon and all files are gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="recall-demo-") as scratch:
        plain, with_memos = (_new_project(Path(scratch).resolve(), folder) for folder in ("plain", "memos"))
        try:
            plain.start()
            shim.copy_shim(plain.home)
            yield "1. An invented session, played through Recall's hooks and daemon in a scratch folder\n"
            yield from _first_session(_Session(plain))
            notice, page = _next_start(plain)
            yield f"2. The next session starts. You see one line:\n\n{formats.indented(notice)}\n"
            yield f"   Claude gets this page, which cost no tokens to make:\n\n{formats.indented(page)}\n"
            with_memos.memos(True)
            list(_first_session(_Session(with_memos), _MEMOS))
            yield "3. After `recall memos on`, Claude would end its last reply with lines like these invented ones:\n"
            yield f"{formats.indented(_MEMOS)}\n"
            top = _next_start(with_memos)[1].partition("\n## Summary")[0].partition("\n## Where we left off")[0]
            yield f"   The page then begins:\n\n{formats.indented(top)}\n"
            yield f"4. Any time later: recall search {_QUESTION}\n"
            yield from (f"{formats.indented(hit['text'])}\n" for hit in plain.search(_QUESTION, limit=1))
        finally:
            plain.stop()
    yield "That took no network, key or model, and left nothing behind. `recall install` does it for your own sessions."


def _new_project(scratch: Path, folder: str) -> Client:
    project = scratch / folder / "shop"
    project.mkdir(parents=True)
    return Client(project, home=scratch / "state")


def _next_start(client: Client) -> tuple[str, str]:
    """Start another session, and return the line for the user and the page for the model."""
    client.save()
    answer = _Session(client).fire("SessionStart", source="startup")
    context = answer.get("hookSpecificOutput", {}).get("additionalContext", "")
    if not (page := context.partition("<recall-notes>")[2].partition("</recall-notes>")[0]):
        raise RecallError("demo", f"the demo's second session got no hand-off: {answer or 'no answer'}")
    return answer["systemMessage"], page


def _first_session(session: "_Session", memos: str = "") -> Iterator[str]:
    session.fire("SessionStart", source="startup")
    yield session.prompt("Add rate limiting to the login endpoint: five attempts a minute for each account.")
    session.tool("Read", file_path=f"{session.project}/shop/login.py")
    session.tool("Write", file_path=f"{session.project}/shop/limits.py", content="")
    session.tool("Edit", file_path=f"{session.project}/shop/login.py", old_string="", new_string="")
    session.tool("Bash", command="pytest tests/test_login.py")
    yield session.reply("Login now answers 429 after five failed attempts in a minute. The counters live in Redis.")

    yield session.prompt("Use Postgres instead of Redis, because we can't run another service. Never log passwords.")
    session.tool("Edit", file_path=f"{session.project}/shop/limits.py", old_string="", new_string="")
    session.tool("Write", file_path=f"{session.project}/migrations/0007_attempts.sql", content="")
    tasks = {"Move the counters to Postgres": "completed", "Send a Retry-After header with the 429": "pending"}
    session.tool("TodoWrite", todos=[{"content": task, "status": status} for task, status in tasks.items()])
    failure = "FAILED tests/test_limits.py::test_window_resets - AssertionError: assert 429 == 200"
    session.tool("Bash", failure, command="pytest tests/test_limits.py")
    yield session.reply(
        "The counters are now rows of a login_attempts table, and Redis is gone. "
        f"test_window_resets still fails, because the cleanup query compares local time with UTC.\n\n{memos}".strip()
    )
    session.fire("SessionEnd", reason="prompt_input_exit")


class _Session:
    """Writes a transcript and fires hooks as Claude Code does."""

    def __init__(self, client: Client) -> None:
        self.project, self._home, self._id = client.project, client.home, str(uuid.uuid4())
        self._transcript = Path(client.project).with_name(f"{self._id}.jsonl")
        self._clock = datetime.now(UTC) - timedelta(hours=15)

    def fire(self, event: str, **fields: str) -> dict[str, Any]:
        payload = {"session_id": self._id, "transcript_path": str(self._transcript), "cwd": self.project, **fields}
        environment = {"RECALL_HOME": self._home, "CLAUDE_PROJECT_DIR": self.project, "CLAUDE_CODE_ENTRYPOINT": "cli"}
        output = subprocess.check_output(
            ["/bin/sh", "-c", shim.script(self._home)],
            input=json.dumps({"hook_event_name": event, **payload}).encode(),
            env={**os.environ, "RECALL": "", **environment},
        )
        return dict(json.loads(output or b"{}"))

    def prompt(self, text: str) -> str:
        self.fire("UserPromptSubmit", prompt=text)
        self._record("user", text)
        return f"  You:     {text}"

    def reply(self, text: str) -> str:
        self._record("assistant", [{"type": "text", "text": text}])
        self.fire("Stop")
        return f"  Claude:  {text}\n"

    def tool(self, name: str, failure: str = "", **arguments: object) -> None:
        call, output = f"toolu_{uuid.uuid4().hex}", f"Exit code 1\n{failure}" if failure else ""
        self._record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        self._record(
            "user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": bool(failure)}]
        )

    def _record(self, role: str, content: object) -> None:
        self._clock += timedelta(seconds=40)
        record = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "sessionId": self._id,
            "cwd": self.project,
            "timestamp": self._clock.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "message": {"role": role, "content": content},
        }
        with self._transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
