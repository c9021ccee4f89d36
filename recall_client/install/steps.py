"""`recall install` and `recall uninstall`. Each yields a line for the user after every step."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall_client.api import Client
from recall_client.connection import RecallError
from recall_client.install import plugins, service, shim
from recall_client.install.claude_settings import Settings
from recall_shim import VERSION, default_home, launcher, read, release, settings, socket_path

_RECORD = "settings-files.json"  # One home can serve several CLAUDE_CONFIG_DIRs.
_FORMER = "former-homes.json"
_FILES = ("daemon.sock", "launcher.json", _RECORD, _FORMER, "log", "log.1", "daemon.lock")
_FOLDERS = ("ended", "following", "handoffs", "hooks", "projects", "spool")
_ENTRY = re.compile(r"\.?[0-9a-f]{24}(\..*)?|recall_shim")  # What Recall keeps in those folders.


def install(client: Client, *, with_service: bool) -> Iterator[str]:
    home, claude = client.home, Settings(settings.path())
    os.makedirs(home, 0o700, exist_ok=True)
    os.chmod(home, 0o700)
    launcher.register(home, sys.executable)
    if release(launcher.registered(home)[1]) <= release(VERSION) or not shim.copy_in(home).exists():
        shim.copy_shim(home)
    launcher.write_private(f"{home}/{_RECORD}", json.dumps(sorted({claude.path, *_recorded(home)})))
    former = [folder.rpartition("/")[0] for folder in settings.hook_folders()[:1]]
    claude.add(shim.hook(home))
    yield f"Hooks:    {'written to' if claude.save() else 'already in'} {claude.path}"
    for old in (path for path in former if os.path.realpath(path) != os.path.realpath(home) and os.path.isdir(path)):
        Client(home=old).stop()
        launcher.write_private(f"{home}/{_FORMER}", json.dumps(sorted({old, *_recorded(home, _FORMER)})))
        yield f"note: the hooks used the state in {old}. Its daemon is stopped, and `recall uninstall` removes it too."
    yield f"Service:  {_set_up_service(client, with_service)}"
    status = client.start()
    yield f"Daemon:   {status['version']} is running, with its state in {home}"
    if original := plugins.original(claude.values):
        yield f"note: {plugins.ORIGINAL_ENABLED}: {plugins.removal(original)}"
    yield "\nNew Claude Code sessions are now remembered. In a project, `recall import` brings in its past ones."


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


def uninstall(client: Client) -> Iterator[str]:
    """Hooks go first and the service next, so that nothing starts the daemon again."""
    home = client.home
    files = [Settings(path) for path in sorted({os.path.abspath(settings.path()), *_recorded(home)})]
    for claude in files:
        claude.remove()
        yield f"Hooks:    {'removed from' if claude.save() else 'none in'} {claude.path}"
    unit = service.for_this_system(home)
    if unit.installed():
        unit.remove()
        yield f"Service:  removed from {unit.name}"
    Path(home, "launcher.json").unlink(missing_ok=True)  # The plugin's hooks start what it names.
    yield f"Daemon:   {'stopped' if client.stop() else 'was not running'}"
    former = [old for old in _recorded(home, _FORMER) if not set(_recorded(old)) - {claude.path for claude in files}]
    for folder in (*former, home):  # A former home that another CLAUDE_CONFIG_DIR still uses stays.
        Client(home=folder).stop()
        yield f"State:    {'removed from' if _remove_state(Path(folder)) else 'none in'} {folder}"
    if any(plugins.ours(claude.values) for claude in files):
        yield f"note: Recall's plugin is still enabled: {plugins.removal(plugins.OURS)}"
    yield "\nEach project's .recall/ folder was kept, and so was any recall.config.json."


def only_in_mirror(client: Client) -> list[str]:
    """Projects whose one remaining history would go with the state."""
    with suppress(RecallError):
        return [project["root"] for project in client.status()["projects"] if project["restorable"]]
    return []


def _recorded(home: str, name: str = _RECORD) -> list[str]:
    with suppress(ValueError, TypeError):
        return [str(path) for path in json.loads(read(f"{home}/{name}"))]
    return []


def _remove_state(home: Path) -> bool:
    """RECALL_HOME may name a folder that holds other things, so only Recall's own names go from it."""
    socket = Path(socket_path(str(home)))
    if socket.parent != home:
        shutil.rmtree(socket.parent)
    if str(home) == default_home():
        found = list(home.glob("*"))
    else:
        found = [path for folder in _FOLDERS for path in home.glob(f"{folder}/*") if _ENTRY.fullmatch(path.name)]
        found += [path for name in _FILES if (path := home / name).exists() and not path.is_dir()]
    for path in found:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    for folder in (*_FOLDERS, "."):
        with suppress(OSError):
            (home / folder).rmdir()
    return bool(found)
