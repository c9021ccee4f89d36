"""The entry of the plugin's hooks and of its `recall` command. `hooks/run` passes the event's name, or "command"."""

import posix
import sys

from recall_shim import VERSION, adopt_home, deliver, env, home, read, release, run, settings


def main() -> None:
    event = sys.argv[2]
    if event == "command":
        _command(sys.argv[3:])
    run(lambda payload: _answer(event, payload))


def _answer(event: str, payload: bytes) -> bytes:
    data = env("CLAUDE_PLUGIN_DATA")
    if event == "SessionStart" and data and not posix.access(f"{data}/python", posix.X_OK):
        _link_interpreter(data)
    if event not in ("UserPromptExpansion", "setup") and _installed_hook_runs():
        return b""
    adopt_home(settings.chosen_home())
    if event == "setup":
        from recall_shim import offline, setup

        return offline.printed(offline.blocked(setup.run(sys.argv[1].rpartition("/")[0])))
    output = deliver(payload)
    return _with_update_notice(output) if event == "SessionStart" else output


def _link_interpreter(data: str) -> None:
    from recall_shim import setup

    try:
        setup.link_interpreter(data, sys.executable)
    except OSError:
        pass  # The hooks only start more slowly.


def _installed_hook_runs() -> bool:
    """Claude Code runs both its settings' hook and the plugin's, so the plugin's gives way."""

    def holds_shim(folder: str) -> bool:
        return posix.access(f"{folder}/recall_shim/__init__.py", posix.R_OK)

    return settings.mention_hook() and (holds_shim(f"{home()}/hooks") or any(map(holds_shim, settings.hook_folders())))


def _with_update_notice(output: bytes) -> bytes:
    """The new code may need new packages, and nothing is downloaded unasked."""
    if f'"version": "{VERSION}"'.encode() in read(f"{home()}/launcher.json"):
        return output
    import json

    from recall_shim import launcher, offline

    version = launcher.registered(home())[1]
    if not version or release(version) >= release(VERSION):
        return output
    answer = json.loads(output or b"{}")
    notice = f"Recall's plugin is now {VERSION}, and its daemon still {version}: run /recall:setup to update it."
    return offline.printed({**answer, "systemMessage": f"{answer.get('systemMessage', '')}\n{notice}".strip()})


def _command(arguments: list[str]) -> None:
    from recall_shim import launcher

    python = launcher.registered(settings.chosen_home())[0]
    if not python:
        sys.exit("recall: not set up yet: type /recall:setup in Claude Code.")
    posix.execv(python, [python, "-P", "-m", "recall_client", *arguments])  # -P: import nothing from the project.
