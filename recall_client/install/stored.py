"""Finds and removes what Recall has stored, without asking the daemon, which may be stopped or broken."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_shim import default_home, read, socket_path
from recall_shim.off import SPELLED
from recall_shim.places import Area, patterns_in
from recall_shim.shared import PAUSE_MARKER, write_private

SETTINGS_FILES = "settings-files.json"  # Lists the agents' folders that were set up; see `agents.record`.
FORMER_HOMES = "former-homes.json"  # Lists the state folders that the hooks used before this one.

_HOME_FILES = ("daemon.sock", "launcher.json", SETTINGS_FILES, FORMER_HOMES, "log", "log.1", "daemon.lock")
_HOME_FOLDERS = (
    "ended",
    "following",
    "hooks",
    "off/keys",
    "off/pending",
    "off/sessions",
    "off",
    "projects",
    "spool",
    *(pattern.partition("/")[0] for pattern in patterns_in(Area.HOME)),
)
_HOME_ENTRY = re.compile(r"\.?[0-9a-f]{24}(\..*)?|recall_shim|hidden|times")  # What Recall keeps in those folders.
_WRITTEN = ("ledger", *patterns_in(Area.OUTPUT))
_OUTPUT_FILES = (*_WRITTEN, *(f".{name}.new" for name in _WRITTEN), PAUSE_MARKER)  # A crash can leave a `.new` one.


class StoredProject(NamedTuple):
    root: str
    directory: Path  # Where its history.md belongs.
    state: Path
    mirror_extra: int  # Bytes by which an up-to-date mirror is larger than the history.

    @property
    def has_files(self) -> bool:
        return (self.directory / "ledger").exists() or (self.directory / "history.md").exists()

    @property
    def only_in_state(self) -> bool:
        """Whether the state folder holds turns that the project's own history lacks."""
        mirrored, own = _size(self.state / "mirror/history.md"), _size(self.directory / "history.md")
        expected = own + self.mirror_extra if own else 0
        return mirrored > expected or _size(self.state / "lost/history.md") > 0


def projects(home: str) -> list[StoredProject]:
    """Return the projects of which a state folder has a record."""
    found = []
    for path in sorted(Path(home).glob("projects/*/project.json")):
        with suppress(ValueError, LookupError, TypeError):
            record = json.loads(read(str(path)))
            directory = Path(record.get("directory") or f"{record['root']}/.recall")
            found.append(StoredProject(record["root"], directory, path.parent, record.get("mirror_extra", 0)))
    return found


def purge(project: StoredProject) -> None:
    """Remove a project's history and hand-off. What was shared with the team stays, and so do others' files."""
    directory = project.directory
    if directory.resolve() != Path(project.root).resolve() / directory.relative_to(project.root):
        return  # A symlink leads elsewhere; the daemon never wrote there.
    patterns = ("*",) if ".recall" in directory.relative_to(project.root).parts else _OUTPUT_FILES
    for path in {path for pattern in patterns for path in directory.glob(pattern)}:
        if path.name not in ("team", ".gitignore"):
            _remove(path)
    if [path.name for path in directory.iterdir()] in ([], [".gitignore"]):
        shutil.rmtree(directory)


def listed(home: str, name: str) -> list[str]:
    """Return the paths in one of the installer's lists."""
    with suppress(ValueError, TypeError):
        return [str(path) for path in json.loads(read(f"{home}/{name}"))]
    return []


def add_to_list(home: str, name: str, path: str) -> None:
    write_private(f"{home}/{name}", json.dumps(sorted({path, *listed(home, name)})))


def remove_state(home: Path, *, purge: bool) -> str:
    """Remove the state, and return what to tell the user.

    Without `purge`, the record of what was said with capture off stays, or a later import would take those turns.
    """
    off = home / "off"
    keep_off = not purge and any([*off.glob("*/*"), *home.glob(f"{SPELLED}*")])
    had_state = _remove_home(home, keep_off=keep_off)
    done = f"removed from {home}" if had_state else f"none in {home}"
    reason = "it holds no text, and keeps turns said with capture off out of a later install; --purge removes it"
    return f"{done}, except {off}: {reason}" if keep_off else done


def _remove_home(home: Path, *, keep_off: bool) -> bool:
    """Remove the state, and return whether there was any.

    A folder that the user chose with RECALL_HOME may hold other files too, so only Recall's own are removed from it.
    """
    socket = Path(socket_path(str(home)))
    if socket.parent != home:
        shutil.rmtree(socket.parent)
    if str(home) == default_home():
        found = list(home.glob("*"))
    else:
        found = [path for name in _HOME_FOLDERS for path in home.glob(f"{name}/*") if _HOME_ENTRY.fullmatch(path.name)]
        found += [path for name in _HOME_FILES if (path := home / name).exists() and not path.is_dir()]
        found += home.glob(f"{SPELLED}*")
    for path in found:
        if not (keep_off and (path.is_relative_to(home / "off") or path.name.startswith(SPELLED))):
            _remove(path)
    for folder in (*_HOME_FOLDERS, "."):
        with suppress(OSError):
            (home / folder).rmdir()
    return bool(found)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
