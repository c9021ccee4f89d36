"""Answers a slash command by running `recall_client.cli.slash` under an installation's interpreter."""

from __future__ import annotations

import json
import os
import subprocess

from recall_shim import env, home, launcher

_SECONDS = 55  # The hook's own timeout is 60.
_FOR_THE_MODEL = ("wrap",)  # Their files in hooks/commands are prompts, which no hook may block.


def answer(payload: bytes, reply: bytes, python: str) -> bytes:
    """Return the hook's output, which for any other event is the daemon's `reply`.

    For a slash command, that reply names the session's project. `python` serves if no installation is registered.
    """
    event = json.loads(payload)
    if event.get("hook_event_name") != "UserPromptExpansion":
        return reply
    plugin, _, name = str(event.get("command_name")).partition(":")
    if plugin != "recall" or name in _FOR_THE_MODEL:
        return b""
    python = launcher.registered(home())[0] or python
    if not python:
        return shown("The command did not run. Run /recall:setup, or `recall install` in a terminal. No turn is lost.")
    project = json.loads(reply or b"{}").get("project") or env("CLAUDE_PROJECT_DIR") or str(event.get("cwd", ""))
    try:
        output = _run([python, "-P", "-m", "recall_client.cli.slash", name, project], event.get("command_args"))
    except subprocess.TimeoutExpired:
        later = " Type it again in a few minutes to see the result." if name == "import" else ""
        return shown(f"This takes long, so it goes on in the background.{later}")
    except (OSError, subprocess.CalledProcessError):
        return shown("The command may not have run: `recall doctor` in a terminal tells why. No turn is lost.")
    if output:
        return shown(output.decode())
    if event.get("command_source") == "plugin":  # The plugin is newer than the installation.
        return shown(f"This version of Recall has no command /recall:{name}. /recall:setup updates it.")
    return b""  # The user has put a command of their own beside Recall's.


def _run(command: list[str], typed: object) -> bytes:
    """Return what a command prints. On TimeoutExpired it runs on, since the daemon would cancel its request if it left.

    It has its own process group and none of the hook's streams, so the agent neither waits for it nor ends it.
    """
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "RECALL_HOME": home()},
        start_new_session=True,
    )
    output, _ = process.communicate(str(typed or "").encode(errors="replace"), timeout=_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return output


def shown(text: str) -> bytes:
    """Return the hook output that shows `text` to the user and makes no request to the model."""
    specific = {"hookEventName": "UserPromptExpansion", "suppressOriginalPrompt": True}
    return json.dumps({"decision": "block", "reason": text, "hookSpecificOutput": specific}).encode() + b"\n"
