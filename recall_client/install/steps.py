"""`recall install` and `recall uninstall`. Each yields a line for the user after every step."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from recall_client import formats
from recall_client.api import Client
from recall_client.connection import RecallError
from recall_client.install import agents, service, shim, stored
from recall_client.install.stored import FORMER_HOMES, SETTINGS_FILES
from recall_shim import VERSION, launcher, parse_version


def install(client: Client, *, with_service: bool, names: Sequence[str] = ()) -> Iterator[str]:
    """Set up the named agents, or those found. One whose settings cannot be edited does not hold up the others."""
    home, ready, refusals = client.home, [], []
    for agent in agents.chosen(names):
        try:
            agent.check()
            ready.append(agent)
        except RecallError as error:
            refusals.append(str(error))
    if not ready:
        raise RecallError("settings", " ".join(refusals))
    os.makedirs(home, 0o700, exist_ok=True)
    os.chmod(home, 0o700)
    launcher.register(home, sys.executable)
    if parse_version(launcher.registered(home)[1]) <= parse_version(VERSION) or not shim.copy_in(home).exists():
        shim.copy_shim(home)
    former = list(filter(None, (agent.installed_home() for agent in ready)))
    for agent in ready:
        stored.add_to_list(home, SETTINGS_FILES, agents.record(agent))
        yield agent.title
        yield from (f"  {line}" for line in agent.add(home))
    for old in (path for path in former if os.path.realpath(path) != os.path.realpath(home) and os.path.isdir(path)):
        Client(home=old).stop()
        stored.add_to_list(home, FORMER_HOMES, old)
        yield f"note: the hooks used the state in {old}. Its daemon is stopped, and `recall uninstall` removes it too."
    yield f"Service:  {_set_up_service(client, with_service)}"
    status = client.start()
    yield f"Daemon:   {status['version']} is running, with its state in {home}"
    yield ""
    for agent in ready:
        if step := agent.trust_step():
            yield f"{agent.title} needs one more step: {step}"
        else:
            yield f"New {agent.title} sessions are now remembered."
    yield "`recall import --all` brings in past sessions."
    if refusals:
        raise RecallError("settings", " ".join(refusals))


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
    if unit.current() and unit.active():
        return f"already under {unit.name}: {place}"
    client.stop()
    try:
        unit.enable()
    except service.ServiceError as error:
        unit.remove()
        return f"none; {on_demand}\nnote: {error}"
    return f"started under {unit.name}: {place}"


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
    """Remove the hooks first and the service next, so that nothing starts the daemon again, then the state."""
    home, homes = client.home, _homes(client.home)
    for agent in map(agents.recorded, sorted(_settings_files(home))):
        if isinstance(agent, agents.DEFAULT) or agent.is_set_up():
            yield from agent.remove()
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


def _settings_files(home: str) -> set[str]:
    return {*(agents.record(kind()) for kind in agents.INSTALLERS.values()), *stored.listed(home, SETTINGS_FILES)}


def _homes(home: str) -> list[str]:
    """Return the state folders to remove: this one, and earlier ones that no other agent's folder still uses."""
    former = stored.listed(home, FORMER_HOMES)
    return [*(old for old in former if set(stored.listed(old, SETTINGS_FILES)) <= _settings_files(home)), home]


def _projects(homes: list[str]) -> list[stored.StoredProject]:
    return [project for home in homes for project in stored.projects(home)]


def _list(heading: str, paths: Iterable[str]) -> str:
    return "\n".join([heading, *(f"  {formats.one_line(path)}" for path in dict.fromkeys(paths))])
