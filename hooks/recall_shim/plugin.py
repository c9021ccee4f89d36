"""The entry of the plugin. `hooks/run` passes a hook event's name, or "setup", "mcp" or "command"."""

import posix
import sys

from recall_shim import VERSION, adopt_home, deliver, env, home, is_off, parse_version, read, run, settings


def main() -> None:
    job = sys.argv[2]
    if job == "command":
        _run_client(sys.argv[3:])
    elif job == "mcp":
        _serve_tools()
    else:
        run(lambda payload: _answer(job, payload))


def _answer(event: str, payload: bytes) -> bytes:
    data = env("CLAUDE_PLUGIN_DATA")
    if event == "SessionStart" and data and not posix.access(f"{data}/python", posix.X_OK):
        _link_interpreter(data)
    if event != "setup" and _installation_answers():
        return b""
    adopt_home(settings.chosen_home())
    if event == "setup":
        from recall_shim import setup, slash

        return slash.shown(setup.run(sys.argv[1].rpartition("/")[0]))
    output = deliver(payload)
    return _with_update_notice(output) if event == "SessionStart" and not is_off() else output


def _link_interpreter(data: str) -> None:
    from recall_shim import setup

    try:
        setup.link_interpreter(data, sys.executable)
    except OSError:
        pass  # The hooks only start more slowly.


def _installation_answers() -> bool:
    """Whether `recall install` has registered the same. Claude Code would run both, so the plugin then does nothing."""
    return any(posix.access(f"{folder}/recall_shim/__init__.py", posix.R_OK) for folder in settings.hook_folders())


def _with_update_notice(output: bytes) -> bytes:
    """Ask for /recall:setup if the plugin is newer than the daemon: nothing is downloaded unasked."""
    if f'"version": "{VERSION}"'.encode() in read(f"{home()}/launcher.json"):
        return output
    import json

    from recall_shim import launcher, offline

    version = launcher.registered(home())[1]
    if not version or parse_version(version) >= parse_version(VERSION):
        return output
    answer = json.loads(output or b"{}")
    notice = f"Recall's plugin is now {VERSION}, and its daemon still {version}: run /recall:setup to update it."
    return offline.printed({**answer, "systemMessage": f"{answer.get('systemMessage', '')}\n{notice}".strip()})


def _serve_tools() -> None:
    """Run `recall mcp`. Where that is not possible or would double the tools, offer none rather than fail."""
    from recall_shim import launcher, mcp_stdio

    if launcher.registered(settings.chosen_home())[0] and not _installation_answers():
        _run_client(["mcp"])
    mcp_stdio.Server().serve()


def _run_client(arguments: list[str]) -> None:
    """Replace this process with the registered installation's `recall`."""
    from recall_shim import launcher

    python = launcher.registered(settings.chosen_home())[0]
    if not python:
        sys.exit("recall: not set up yet: type /recall:setup in Claude Code.")
    posix.execv(python, [python, "-P", "-m", "recall_client", *arguments])  # -P: import nothing from the project.
