"""Notes the hooks at which capture was off, so that what was said then stays out for good.

A note holds ids, paths, a position and times, and no text. The shim writes notes under RECALL=off and when no daemon
answers; the daemon writes the others, and reads them all in `recalld.intake.off`. Functions raise OSError.
"""

from __future__ import annotations

import base64
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall_shim import name_for, read
from recall_shim.agents import AGENTS, HOOK_KINDS
from recall_shim.checkouts import CONFIG, DEFAULT_OUTPUT_DIR, Checkout, checkout_around, local_configs, user_config
from recall_shim.shared import PAUSE_MARKER, stamp

OFF, PAUSED, ON = "off", "paused", "on"

SPELLED = "off-note."  # Begins the name of an empty file that spells a part of a note.
_PART = 200  # Characters of a note in one such name. A name can have 255.


def note_off(home: str, payload: dict[str, Any], client: str = "claude") -> None:
    """Note a hook that ran under RECALL=off."""
    session, fields = _fields(payload, client)
    if fields["kind"] == "end" and not _has_notes(home, client, session):
        if not fields["position"]:  # `claude mcp list` ends a session that never began.
            return
        note(home, client, session, OFF, **{**fields, "kind": "stop"})
    copies = fields["kind"] == "start" and not fields["position"] and payload.get("source") in ("fork", "resume")
    note(home, client, session, OFF, since=_now() if copies else 0, **fields)


def note_unanswered(home: str, project: str, payload: dict[str, Any], client: str = "claude") -> list[int] | None:
    """Note a hook that no daemon heard. If a marker file pauses the project, return since when and until when."""
    session, fields = _fields(payload, client)
    checkout, user = checkout_around(project), _config(user_config(Path(home)))
    configs = [checkout.root / CONFIG, *local_configs(project, checkout.top, checkout.root)]
    if any(config.get("capture_history") is False for config in (user, *map(_config, configs))):
        note(home, client, session, OFF, by_config=True, **fields)
        return None
    for root in _possible_roots(checkout):
        chosen = (config.get("output_dir", DEFAULT_OUTPUT_DIR) for config in (user, _config(root / CONFIG)))
        folders = {DEFAULT_OUTPUT_DIR, *map(str, chosen)}
        marker = max(stamp(f"{root}/{folder}/{PAUSE_MARKER}") for folder in folders if folder.isprintable())
        if marker:  # It may be gone again before a daemon sees it.
            since, until = marker[2] // 1_000_000, _now()
            note(home, client, session, PAUSED, since=since, until=until, **fields)
            return [since, until]
    note(home, client, session, ON, **fields)
    return None


def note(home: str, client: str, session: str, state: str, **fields: Any) -> None:
    """Append a note to a session's file. An "on" note is written only if the last note says "off" or "paused"."""
    if not session:
        return
    line = json.dumps({"state": state, "client": client, "session": session, **fields}).encode()
    try:
        file_spelled_notes(home)  # They are older, so they go first.
        last = read(notes_path(home, client, session)).rpartition(b"\n")[2]
        if state != ON or (last and not last.startswith(b'{"state": "on"')):
            _append_note(home, line)
    except OSError:
        if state == ON:
            raise
        _spell_note(home, line)


def file_spelled_notes(home: str) -> None:
    """Move the notes that `_spell_note` left to their sessions' files. Nothing may be recorded before this succeeds."""
    notes: dict[str, list[str]] = {}
    with suppress(FileNotFoundError):
        for name in sorted(name for name in os.listdir(home) if name.startswith(SPELLED)):
            notes.setdefault(name.split(".")[1], []).append(name)
    for names in notes.values():
        with suppress(ValueError, LookupError):  # Another hook has not yet made all the parts, or is removing them.
            _append_note(home, base64.urlsafe_b64decode("".join(name.split(".")[3] for name in names)))
            for name in names:
                Path(home, name).unlink(missing_ok=True)


def _has_notes(home: str, client: str, session: str) -> bool:
    with suppress(OSError):
        file_spelled_notes(home)
    return bool(read(notes_path(home, client, session)))


def _spell_note(home: str, line: bytes) -> None:
    """Put a note into the names of empty files, since a disk that is too full for any data still takes those."""
    text, now = base64.urlsafe_b64encode(line).decode(), time.time_ns()
    for start in range(0, len(text), _PART):
        Path(home, f"{SPELLED}{now}.{start:05}.{text[start : start + _PART]}").touch(0o600)


def _append_note(home: str, line: bytes) -> None:
    fields = json.loads(line)
    path = notes_path(home, fields["client"], fields["session"])
    append(path, b"\n" + line)  # The newline comes first, so a torn note spoils no later one.
    append(f"{home}/off/pending/{os.path.basename(path)}", b"")


def notes_path(home: str, client: str, session: str) -> str:
    return f"{home}/off/sessions/{name_for(f'{client} {session}')}"


def append(path: str, data: bytes) -> None:
    """Append to a file, creating it and the three folders above it so that only this user can read them."""
    folder = os.path.dirname(path)
    for directory in (os.path.dirname(os.path.dirname(folder)), os.path.dirname(folder), folder):
        os.makedirs(directory, 0o700, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
        file.write(data)


def _fields(payload: dict[str, Any], client: str) -> tuple[str, dict[str, Any]]:
    """Return a hook's session id, and its kind, path, folder and position as `Adapter.position` defines it."""
    path = str(payload.get("transcript_path") or "")
    file = stamp(path) if os.path.exists(path) else ()  # `exists` raises nothing for an impossible name.
    agent = AGENTS.get(client, AGENTS["claude"])
    position = _now() if agent.position_is_time or not path else file[1] if file else 0
    kind = HOOK_KINDS.get(str(payload.get("hook_event_name")), "prompt")
    throwaway = payload.get("source") == "resume" and not agent.resume_names_its_file
    fields = {"kind": kind, "path": path, "position": position, "directory": str(payload.get("cwd") or "")}
    tells_nothing = throwaway or payload.get("hook_event_name") == "SubagentStart"  # It comes within a turn.
    return "" if tells_nothing else str(payload.get("session_id") or ""), fields


def _possible_roots(checkout: Checkout) -> list[Path]:
    """Return the folders in which a marker may pause the session. Outside git, any folder above may be its project."""
    if checkout.git_dir:
        return [checkout.root, checkout.top]
    folders = (checkout.root, *checkout.root.parents)
    return [folder for folder in folders if not Path.home().is_relative_to(folder)]


def _config(path: Path) -> dict[str, Any]:
    """Return a file's settings, or none if they are unusable: the daemon then holds capture back."""
    try:
        config = json.loads(read(str(path))) if os.path.isfile(path) else {}
    except (ValueError, RecursionError):
        return {}
    return config if isinstance(config, dict) else {}


def _now() -> int:
    return time.time_ns() // 1_000_000
