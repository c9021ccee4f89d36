"""`recall doctor`: each check of an installation, with the remedy for its failure."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from recall_client import formats, results
from recall_client.api import Client
from recall_client.connection import RecallError
from recall_client.install import docker, plugins, service, shim
from recall_client.install.claude_settings import Settings
from recall_shim import VERSION, offline, settings

Verdict = Literal["ok", "warn", "FAIL"]

_INSTALL = "run `recall install`"
_CATCH_UP_SECONDS = 2.0


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    text: str
    remedy: str = ""  # The daemon's own messages carry theirs.


def examine(client: Client) -> Iterator[Finding]:
    """The probe comes before any request of our own, so that it also shows whether a hook can start the daemon."""
    try:
        claude = Settings(settings.path())
    except (RecallError, OSError) as error:
        yield Finding("FAIL", "hooks", str(error))
    else:
        yield from _hooks(client, claude)
    yield _service(client.home)
    try:
        daemon, project = client.start(), _caught_up(client)
    except RecallError as error:
        yield Finding("FAIL", "daemon", str(error))
        return
    yield _daemon(daemon)
    yield from _permissions(client.home, project)
    errors = dict.fromkeys(daemon["config_errors"] + (project["config_errors"] if project else []))
    yield from [Finding("FAIL", "config", error) for error in errors] or [Finding("ok", "config", "no wrong value")]
    if project:
        yield _capture(project)
        yield from _docker(project)
    else:
        yield Finding("warn", "capture", "this folder is not a project", "run `recall doctor` in one to check it too")
    for other in daemon["projects"]:
        if other["last_error"] and not (project and project["root"] == other["root"]):
            verdict: Verdict = "FAIL" if os.path.isdir(other["root"]) else "warn"
            yield Finding(verdict, "capture", f"in {other['root']}: {other['last_error']}")


def _hooks(client: Client, claude: Settings) -> Iterator[Finding]:
    layers = {claude.path: claude.values} | _project_settings(client.project)
    missing = [event for event in shim.EVENTS if not claude.hooks(event)]
    if not missing:
        hook = claude.hooks("Stop")[0]
        yield Finding("ok", "hooks", f"registered in {claude.path}")
        yield _probe([hook.get("command"), *hook["args"]], _INSTALL)
    elif len(missing) < len(shim.EVENTS):
        yield Finding("FAIL", "hooks", f"{claude.path} lacks those for {', '.join(missing)}", _INSTALL)
    elif any(map(plugins.ours, layers.values())):
        yield Finding("ok", "hooks", f"from the plugin {plugins.OURS}")
        yield _probe([f"{plugins.root()}/hooks/run", offline.PROBE], "reinstall the plugin, then type /recall:setup")
    else:
        yield Finding("FAIL", "hooks", f"none in {claude.path}, and no plugin", _INSTALL)
    for path, values in layers.items():
        if values.get("disableAllHooks"):
            yield Finding("FAIL", "hooks", f"{path} turns all hooks off", 'remove its "disableAllHooks"')
        if original := plugins.original(values):
            yield Finding("FAIL", "plugin", plugins.ORIGINAL_ENABLED, plugins.removal(original))


def _project_settings(folder: str) -> dict[str, dict[str, Any]]:
    """Of this folder, and of the top of its repository."""
    layers = {}
    tops = [path for path in Path(folder).parents if (path / ".git").exists() and path != Path.home()]
    for path in (f"{top}/.claude/settings{kind}.json" for top in (folder, *tops[:1]) for kind in ("", ".local")):
        if os.path.isfile(path):
            with suppress(RecallError, OSError):
                layers[path] = Settings(path).values
    return layers


def _probe(command: list[Any], remedy: str) -> Finding:
    if os.environ.get("RECALL", "").lower() == "off":
        return Finding("FAIL", "probe", "RECALL=off in this environment silences every hook", "unset RECALL")
    nonce = os.urandom(8).hex()
    payload = json.dumps({"hook_event_name": offline.PROBE, "session_id": nonce}).encode()
    try:
        output = subprocess.run(list(map(str, command)), input=payload, capture_output=True, timeout=15).stdout
    except (OSError, subprocess.TimeoutExpired):
        return Finding("FAIL", "probe", f"the hook's program {command[0]} does not run", remedy)
    with suppress(ValueError):
        if json.loads(output) == {"probe": nonce}:
            return Finding("ok", "probe", "the hook reaches the daemon")
    return Finding("FAIL", "probe", "the hook does not reach the daemon", f"run `recall stop`, then {remedy}")


def _service(home: str) -> Finding:
    unit = service.for_this_system(home)
    if not unit.installed():
        return Finding("ok", "service", "none; a hook starts the daemon when needed")
    if not unit.available():
        return Finding("warn", "service", f"installed, but {unit.name} does not answer here; a hook starts the daemon")
    if not unit.active():
        return Finding("FAIL", "service", f"not active under {unit.name}", f"{_INSTALL}; `{unit.logs}` tells why")
    return Finding("ok", "service", f"active under {unit.name}")


def _daemon(daemon: results.Status) -> Finding:
    running = f"{daemon['version']}, pid {daemon['pid']}"
    if daemon["version"] != VERSION:
        remedy = f"upgrade it, or use {os.path.dirname(daemon['python'])}/recall"
        return Finding("warn", "daemon", f"{running}, but this `recall` is {VERSION}", remedy)
    if not os.path.exists(daemon["python"]):
        return Finding("FAIL", "daemon", f"its installation is gone: {daemon['python']}", "run `recall stop`")
    return Finding("ok", "daemon", running)


def _permissions(home: str, project: results.ProjectStatus | None) -> list[Finding]:
    folders = [home, *([project["directory"]] if project and project["directory"] else [])]
    return [
        Finding("FAIL", "privacy", f"other users can open {folder}", f"run `chmod 700 {shlex.quote(folder)}`")
        for folder in folders
        if os.path.exists(folder) and os.stat(folder).st_mode & 0o077
    ] or [Finding("ok", "privacy", "only you can open Recall's folders")]


def _caught_up(client: Client) -> results.ProjectStatus | None:
    """The project's status once a turn in flight has had time to land; None outside a project."""
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    try:
        while (project := client.check())["pending"] and not project["last_error"] and time.monotonic() < deadline:
            time.sleep(0.1)
    except RecallError as error:
        if error.code != "not_a_project":
            raise
        return None
    return project


def _capture(project: results.ProjectStatus) -> Finding:
    if fault := project["last_error"] or (project["restorable"] and formats.RESTORABLE):
        return Finding("FAIL", "capture", fault)
    if project["paused"]:
        return Finding("warn", "capture", f"paused in {project['root']}", "run `recall unpause` to record again")
    if project["pending"]:
        return Finding("FAIL", "capture", f"{formats.size(project['pending'])} behind", "run `recall save`")
    return Finding("ok", "capture", f"up to date: {formats.count(project['sessions'], 'session')} in {project['root']}")


def _docker(project: results.ProjectStatus) -> list[Finding]:
    root = Path(project["root"])
    folder = PurePosixPath(os.path.relpath(project["directory"] or root / ".recall", root))
    return [
        Finding("FAIL", "docker", f"{recipe} would copy {folder}/ into its image", f"add the line {folder} to {ignore}")
        for recipe, ignore in docker.exposures(root, folder / "history.md")
    ] or [Finding("ok", "docker", f"no Dockerfile here copies {folder}/")]
