"""`recall install` and `recall uninstall`. Each yields a line for the user after every step."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from recall_client import formats
from recall_client.api import Client
from recall_client.connection import RecallError
from recall_client.install import agents, service, shim, stored
from recall_client.install.installer import Installer
from recall_client.install.settings_file import BrokenFile
from recall_client.install.stored import FORMER_HOMES, SETTINGS_FILES
from recall_shim import VERSION, launcher, parse_version, read, settings

_OUR_ENTRY = re.compile(r"recalld\.sh|recall_client|recall_shim|mcp__recall__")


def install(client: Client, *, with_service: bool, names: Sequence[str] = ()) -> Iterator[str]:
    """Set up the named agents, or those found, and then the daemon.

    An agent that fails holds up no other. What is left for the user to do is raised as a RecallError at the end.
    """
    home, chosen = client.home, agents.chosen(names)
    former_shims = settings.hook_folders() if any(isinstance(agent, agents.DEFAULT) for agent in chosen) else []
    for agent in chosen:
        yield agent.title
        yield from (f"  {line}" for line in _attempt(agent, agent.add(home)))
    if any(os.path.exists(agent.script) for agent in chosen) or not any(agent.undone for agent in chosen):
        _prepare_home(home, chosen)
        if former_shims:
            yield from _retire(os.path.dirname(former_shims[0]), home)
        yield f"Service:  {_set_up_service(client, with_service)}"
        yield f"Daemon:   {client.start()['version']} is running, with its state in {home}\n"
        yield from map(_outcome, chosen)
    _raise_undone(chosen)


def _attempt(agent: Installer, lines: Iterator[str]) -> Iterator[str]:
    """Yield an installer's lines. If it fails, note why in its `undone`."""
    try:
        yield from lines
    except RecallError as error:
        agent.undone.append(str(error))
        if isinstance(error, BrokenFile) and (ours := _lines_about_recall(error.path)):
            agent.undone.append(_list("Recall's entries in it are at these lines:", ours))
    except OSError as error:
        agent.undone.append(f"{error.filename}: {error.strerror}. Give your user access to it, then try again.")


def _lines_about_recall(path: Path) -> list[str]:
    lines = enumerate(read(str(path)).decode(errors="replace").split("\n"), 1)
    return [f"{number}: {line.strip()[:100]}" for number, line in lines if _OUR_ENTRY.search(line)]


def _raise_undone(tried: Iterable[Installer]) -> None:
    if problems := ["\n".join([f"{agent.title} is not done.", *agent.undone]) for agent in tried if agent.undone]:
        raise RecallError("settings", "\n\n".join(problems))


def _outcome(agent: Installer) -> str:
    if agent.undone:
        return f"{agent.title} is not fully set up; what is left to do is below."
    if step := agent.trust_step():
        return f"{agent.title} needs one more step: {step}"
    return f"New {agent.title} sessions are now remembered."


def _prepare_home(home: str, chosen: Iterable[Installer]) -> None:
    """Make the state folder, with the shim of the newest installation and a list of the agents' folders."""
    os.makedirs(home, 0o700, exist_ok=True)
    os.chmod(home, 0o700)
    launcher.register(home, sys.executable)
    if parse_version(launcher.registered(home)[1]) <= parse_version(VERSION) or not shim.copy_in(home).exists():
        shim.copy_shim(home)
    for agent in chosen:
        stored.add_to_list(home, SETTINGS_FILES, agents.record(agent))


def _retire(old: str, home: str) -> Iterator[str]:
    """If the hooks used another state folder until now, stop its daemon, and remember the folder for `uninstall`."""
    if os.path.isdir(old) and not os.path.samefile(old, home):
        Client(home=old).stop()
        stored.add_to_list(home, FORMER_HOMES, old)
        yield f"note: the hooks used the state in {old}. Its daemon is stopped, and `recall uninstall` removes it."


def _set_up_service(client: Client, wanted: bool) -> str:
    unit, on_demand = service.for_this_system(client.home), "a hook starts the daemon when needed"
    if not wanted:
        if not unit.installed():
            return f"none; {on_demand}"
        unit.remove()
        return f"removed from {unit.name}; {on_demand}"
    if not unit.available():
        return f"none, as no {unit.name} user session runs here; {on_demand}"
    place = next(iter(unit.files()))
    if unit.current() and unit.active() and _runs_under(unit, client):
        return f"already under {unit.name}: {place}"
    try:
        client.stop()
        unit.enable()
        _start_under(unit, client)
    except service.ServiceError as error:
        unit.remove()
        return f"none; {on_demand}\nnote: {error}"
    return f"started under {unit.name}: {place}"


def _start_under(unit: service.Service, client: Client) -> None:
    """Have the service run the daemon. A hook of an open session may start one first, which is then stopped."""
    for _ in range(3):
        unit.start()
        if client.start()["pid"] == unit.pid():
            return
        client.stop()
    raise service.ServiceError(f"{unit.name} does not keep the daemon running")


def _runs_under(unit: service.Service, client: Client) -> bool:
    try:
        return client.status()["pid"] == unit.pid()
    except RecallError:
        return False


def uninstall_warning(home: str, *, purge: bool) -> str:
    """Return which histories uninstalling would erase for good, or nothing if none."""
    projects = _projects(_homes(home))
    if purge:
        heading = "This erases the history of these projects for good:"
        roots = [project.root for project in projects if project.has_files or project.only_in_state]
    else:
        heading = (
            "Uninstalling erases the only copy of these projects' turns, which\n`recall restore` would bring back:"
        )
        roots = [project.root for project in projects if project.only_in_state]
    return _list(heading, roots) if roots else ""


def uninstall(client: Client, *, purge: bool) -> Iterator[str]:
    """Remove the hooks first and the service next, so that nothing starts the daemon again, then the state.

    An agent that fails holds up nothing else. What is left for the user to do is raised as a RecallError at the end.
    """
    home, homes = client.home, _homes(client.home)
    set_up = [agent for agent in map(agents.recorded, sorted(_settings_files(home))) if agent.is_set_up()]
    for agent in set_up:
        yield from _attempt(agent, agent.remove())
    unit = service.for_this_system(home)
    if unit.installed():
        unit.remove()
        yield f"Service:  removed from {unit.name}"
    Path(home, "launcher.json").unlink(missing_ok=True)  # The plugin's hooks start what it names.
    stopped = [Client(home=folder).stop() for folder in homes]
    yield f"Daemon:   {'stopped' if any(stopped) else 'was not running'}"
    projects = {project.directory: project for project in _projects(homes) if project.has_files}
    if purge:  # Before the state goes: if this fails, another run still knows the projects.
        for project in projects.values():
            stored.purge(project)
    for folder in homes:
        yield f"State:    {stored.remove_state(Path(folder), purge=purge)}"
    if erased := [str(directory) for directory, project in projects.items() if not project.has_files]:
        yield _list("\nErased the history in:", erased)
    if kept := [str(directory) for directory, project in projects.items() if project.has_files]:
        yield _list("\nThese folders hold the projects' histories, and were kept:", kept)
    _raise_undone(set_up)


def _settings_files(home: str) -> set[str]:
    return {*(agents.record(kind()) for kind in agents.INSTALLERS.values()), *stored.listed(home, SETTINGS_FILES)}


def _homes(home: str) -> list[str]:
    """Return the state folders to remove: this one, and each earlier one whose agents are all being uninstalled."""
    former = stored.listed(home, FORMER_HOMES)
    return [*(old for old in former if set(stored.listed(old, SETTINGS_FILES)) <= _settings_files(home)), home]


def _projects(homes: list[str]) -> list[stored.StoredProject]:
    return [project for home in homes for project in stored.projects(home)]


def _list(heading: str, paths: Iterable[str]) -> str:
    return "\n".join([heading, *(f"  {formats.escape_newlines(path)}" for path in dict.fromkeys(paths))])
