"""What a hook does when the daemon gives no answer: spool the event, start a daemon, use the last hand-off."""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall_shim import env, exchange, home, launcher, name_for, off, read
from recall_shim.agents import AGENTS, HOOK_KINDS
from recall_shim.checkouts import local_configs
from recall_shim.shared import PROBE, stamp, write_private

_PROBE_SECONDS = 10
_SPOOLED = ("hook_event_name", "session_id", "transcript_path", "cwd", "source")  # No conversation text.
_NOT_SET_UP = "Recall is not recording yet: run /recall:setup, or `recall install` in a terminal. No turn is lost."
_SILENT = "Recall's daemon does not answer: run `recall doctor`. No turn is lost."
_SERVER_IS_OFF = (
    "Recall: this session is not recorded, because the agent's background server was started under RECALL=off. "
    "To record again, run `{restart}` without that variable."
)


def handle(
    payload: bytes, request: bytes, error: OSError, deadline: float, python: str, spare: str, agent: str
) -> bytes:
    """Return what the hook should print, given the `error` with which its request failed."""
    event = _parsed(payload)
    directory, name = home(), event.get("hook_event_name")
    claude = agent == "claude"
    project = (claude and env("CLAUDE_PROJECT_DIR")) or str(event.get("cwd", ""))
    entrypoint = env("CLAUDE_CODE_ENTRYPOINT") if claude else ""
    try:
        if name != PROBE:
            _spool(directory, event, agent, project, entrypoint)
    except OSError as problem:  # The session's next hook makes up for it.
        print(f"recall: {problem}", file=sys.stderr, flush=True)
    hung = time.monotonic() >= deadline or isinstance(error, BlockingIOError)
    starting = not hung and launcher.start(directory, python, spare)
    trouble = _SILENT if hung or starting else _NOT_SET_UP

    if name == PROBE and starting:
        return _retry(request, deadline + _PROBE_SECONDS) or b""
    is_prompt = HOOK_KINDS.get(str(name)) == "prompt"
    if is_prompt and starting and os.path.exists(f"{directory}/spool/{_entry(event)}"):
        return _retry(request, deadline) or b""  # A first prompt, while the daemon for its session is starting.
    if name != "SessionStart":
        return b""
    output, current = _last_handoff(directory, project, event, claude)
    if starting and current:
        return printed(output)
    answer = _retry(request, deadline) if starting else None
    if answer is not None:
        return answer
    if "<recall-notes>" not in str(output):  # It has no hand-off, so the daemon is to give that with the next prompt.
        with suppress(OSError):
            _spool(directory, event, agent, project, entrypoint, missed=True)
    return printed({**output, "systemMessage": trouble})


def answer_off(payload: bytes, agent: str) -> bytes:
    """Note the session of a hook that ran under RECALL=off, so that no import or resume brings its turns in.

    A background server keeps the variable of the terminal that started it, so there the user may not have meant this
    session. Its start then says that it is not recorded.
    """
    event, known = _parsed(payload), AGENTS.get(agent)
    off.note_off(home(), event, agent)
    is_start = event.get("hook_event_name") == "SessionStart" and event.get("source") != "compact"
    if is_start and known and known.server_option and known.server_option in _parents_command_line():
        return printed({"systemMessage": _SERVER_IS_OFF.format(restart=known.server_restart)})
    return b""


def _parents_command_line() -> str:
    if sys.platform == "linux":
        return os.fsdecode(read(f"/proc/{os.getppid()}/cmdline"))
    import subprocess

    return os.fsdecode(subprocess.run(["/bin/ps", "-ww", "-o", "args=", str(os.getppid())], capture_output=True).stdout)


def _parsed(payload: bytes) -> dict[str, Any]:
    event = json.loads(payload)
    if not isinstance(event, dict):
        raise ValueError("a hook takes one JSON object on standard input")
    return event


def _spool(
    directory: str, event: dict[str, Any], agent: str, project: str, entrypoint: str, missed: bool = False
) -> None:
    """Save the event for the daemon, in one file per session and kind of event so that the spool stays small.

    A start that has `missed` its hand-off gets a second file, since the daemon may be taking the first just now.
    """
    payload = {key: event[key] for key in _SPOOLED if key in event}
    entry: dict[str, Any] = {"agent": agent, "project": project, "entrypoint": entrypoint, "payload": payload}
    if paused := off.note_unanswered(directory, project, event, agent):
        entry["paused"] = paused
    if missed:
        entry["missed"] = True
    name, since = "missed" if missed else str(event.get("hook_event_name")), paused[0] if paused else 0
    os.makedirs(directory, 0o700, exist_ok=True)
    write_private(f"{directory}/spool/{_entry(event, name, since)}", json.dumps(entry))


def _retry(request: bytes, deadline: float) -> bytes | None:
    while time.monotonic() < deadline:
        try:
            return exchange(request, deadline)
        except OSError:
            time.sleep(0.01)
    return None


def _last_handoff(directory: str, project: str, event: dict[str, Any], claude: bool) -> tuple[dict[str, Any], bool]:
    """Return the output that the daemon left for this project, and whether a daemon would give the same.

    For another agent than Claude Code that is unknown: only its adapter can tell whether a person is there.
    """
    folder, saved = _saved_copy(directory, project)
    if not saved:
        return {}, False
    source = event.get("source", "startup")
    attended = not env("CLAUDE_CODE_ENTRYPOINT").startswith("sdk") if claude else event.get("headless") is False
    if source in ("resume", "compact", "fork"):
        output, current = {}, False
    elif claude:
        output = saved["attended" if attended and source == "startup" else "unattended"]
        waiting = os.path.isdir(f"{directory}/spool") and set(os.listdir(f"{directory}/spool")) - {_entry(event)}
        current = not waiting and _are_unchanged(saved["stamps"])
    else:
        output, current = _with_context({}, saved.get("context", "")), False
    if not (attended and "memos" in saved and _are_unchanged(saved["memos"]["stamps"])):
        return output, current
    if local_configs(project, Path(folder), Path(saved["root"])):
        return output, False  # Only the daemon can tell whether this session is recorded.
    return _with_context(output, saved["memos"]["request"]), current


def _saved_copy(directory: str, project: str) -> tuple[str, dict[str, Any]]:
    """Return the nearest folder at or above `project` that has a copy, and that copy; an empty one if none applies."""
    folder = project
    while True:
        try:
            saved = json.loads(read(f"{directory}/handoffs/{name_for(folder)}.json"))
            with open(os.open(saved["ledger"], os.O_RDONLY | os.O_NONBLOCK), "rb") as ledger:
                ours = saved["id"].encode() in ledger.read(200)  # A new clone at the same path is another project.
            return folder, saved if ours and (folder == project or saved["shared"]) else {}
        except (OSError, ValueError):
            if os.path.lexists(f"{folder}/.git") or folder == os.path.dirname(folder):
                return folder, {}
            folder = os.path.dirname(folder)


def _are_unchanged(stamps: dict[str, list[int]]) -> bool:
    return all(list(stamp(path)) == seen for path, seen in stamps.items())


def _with_context(output: dict[str, Any], text: str) -> dict[str, Any]:
    """Return a start's output with more text for the model."""
    context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
    specific = {"hookEventName": "SessionStart", "additionalContext": f"{context}\n\n{text}".lstrip()}
    return {**output, "hookSpecificOutput": specific}


def _entry(event: dict[str, Any], name: str = "SessionStart", paused_since: int = 0) -> str:
    """Return the file name under which an event of this session is spooled."""
    return name_for(f"{event.get('session_id')} {event.get('transcript_path')} {name} {paused_since}") + ".json"


def printed(output: dict[str, Any]) -> bytes:
    return json.dumps(output).encode() + b"\n" if output else b""
