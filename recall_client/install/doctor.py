"""`recall doctor`: each check of an installation, with the remedy for its failure."""

import os
import shlex
import sqlite3
import time
from collections.abc import Iterator

from recall_client import formats, results
from recall_client.api import Client
from recall_client.connection import RecallError
from recall_client.install import agents, service
from recall_client.install.findings import RUN_INSTALL, Finding, Requirement, Verdict, program_version
from recall_shim import VERSION

# Git has `status --no-renames` since that version, and SQLite has WITHOUT ROWID.
_GIT = Requirement("2.18", "warn", "the hand-off lacks commits or changed files", "upgrade git")
_SQLITE = Requirement("3.8.2", "FAIL", "search cannot work", "install Recall under a Python with a newer SQLite")
_CATCH_UP_SECONDS = 2.0


def examine(client: Client) -> Iterator[Finding]:
    """Run every check. The agents are checked first, which shows whether a hook can start the daemon by itself."""
    yield _GIT.check("git", program_version("git"))
    yield _SQLITE.check("sqlite", sqlite3.sqlite_version)
    yield from _agents(client.project)
    try:
        project, daemon = _caught_up(client), client.start()
    except RecallError as error:
        yield _service(client.home, 0)
        yield Finding("FAIL", "daemon", str(error))
        return
    yield _service(client.home, daemon["pid"])
    yield _daemon(daemon)
    yield from _permissions(client.home, project)
    errors = dict.fromkeys(daemon["config_errors"] + (project["config_errors"] if project else []))
    yield from [Finding("FAIL", "config", error) for error in errors] or [Finding("ok", "config", "no wrong value")]
    if project:
        yield _capture(project)
    else:
        yield Finding("warn", "capture", "this folder is not a project", "run `recall doctor` in one to check it too")
    for other in daemon["projects"]:
        if other["last_error"] and not (project and project["root"] == other["root"]):
            verdict: Verdict = "FAIL" if os.path.isdir(other["root"]) else "warn"
            yield Finding(verdict, "capture", f"in {other['root']}: {other['last_error']}")


def _agents(project: str) -> Iterator[Finding]:
    """Check each agent.

    Someone who works with one agent may have others lying about. So if another agent is set up, it is only a warning
    that one is not, is too old, or has yet to trust the hooks.
    """
    found = agents.chosen()
    set_up = [agent for agent in found if agent.is_set_up()] or found
    for agent in found:
        if agent not in set_up:
            yield Finding("warn", agent.name, "found, but not set up", f"run `recall install --agent {agent.name}`")
            continue
        is_one_of_several = len(set_up) > 1 and not isinstance(agent, agents.DEFAULT)
        try:
            for finding in agent.examine(project):
                spared = is_one_of_several and finding.subject in (agent.name, "trust")
                yield finding._replace(verdict="warn") if spared and finding.verdict == "FAIL" else finding
        except (RecallError, OSError) as error:
            yield Finding("FAIL", "hooks", str(error))


def _service(home: str, daemon_pid: int) -> Finding:
    """Check that the service is active, and that the daemon which answers is the service's own."""
    unit = service.for_this_system(home)
    if not unit.installed():
        return Finding("ok", "service", "none; a hook starts the daemon when needed")
    if not unit.available():
        return Finding("warn", "service", f"installed, but {unit.name} does not answer here; a hook starts the daemon")
    if not unit.active():
        return Finding("FAIL", "service", f"not active under {unit.name}", f"{RUN_INSTALL}; `{unit.logs}` tells why")
    if not daemon_pid or unit.pid() != daemon_pid:
        return Finding("warn", "service", f"installed, but {unit.name} does not run the present daemon", RUN_INSTALL)
    return Finding("ok", "service", f"active under {unit.name}")


def _daemon(daemon: results.Status) -> Finding:
    running = f"{daemon['version']}, pid {daemon['pid']}"
    if daemon["version"] != VERSION:
        remedy = f"upgrade it, or use {os.path.dirname(daemon['python'])}/recall"
        return Finding("warn", "daemon", f"{running}, but this `recall` is {VERSION}", remedy)
    return Finding("ok", "daemon", running)


def _permissions(home: str, project: results.ProjectStatus | None) -> list[Finding]:
    folders = [home, *([project["directory"]] if project and project["directory"] else [])]
    return [
        Finding("FAIL", "privacy", f"other users can open {folder}", f"run `chmod 700 {shlex.quote(folder)}`")
        for folder in folders
        if os.path.exists(folder) and os.stat(folder).st_mode & 0o077
    ] or [Finding("ok", "privacy", "only you can open Recall's folders")]


def _caught_up(client: Client) -> results.ProjectStatus | None:
    """Return the project's status once the daemon has had time to read the latest turn; None outside a project."""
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
