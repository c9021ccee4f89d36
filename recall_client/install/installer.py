"""What `recall install`, `doctor` and `uninstall` do in one coding agent's folder. Each agent has a subclass."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from recall_client import bundled
from recall_client.connection import RecallError
from recall_client.install import shim
from recall_client.install.findings import RUN_INSTALL, Finding, Requirement, program_version
from recall_client.install.settings_file import SettingsFile, rewrite
from recall_shim import ENTRY, read, settings
from recall_shim.agents import AGENTS

# Every release has put one of these into each file that it wrote. A file with none of them is the user's.
_FILE_MARKS = (b"Written by `recall install`", b"Recall's hook did not answer", b"Wrap up this session for Recall.")
# An agent's own settings hold one of these while Recall's hooks or its MCP server are registered there.
_ENTRY_MARKS = (settings.SCRIPT.encode(), ENTRY.encode(), b'"recall_client"')


class Installer(ABC):
    """One configuration folder of an agent. Making one reads nothing.

    Recall adds entries to the agent's `settings_files`, and writes some `own_files` whole. For a file that they cannot
    understand, `add`, `remove` and `examine` raise RecallError before they edit any. A file that is only read-only
    stops nothing: what the user must change in it by hand is added to `undone`.
    """

    name: ClassVar[str]  # Of its adapter and of its program.
    title: ClassVar[str]
    requirement: ClassVar[Requirement]
    settings_files: ClassVar[tuple[str, ...]] = ()  # Relative to the folder.
    own_files: ClassVar[tuple[str, ...]]  # Globs, relative to the folder. The script comes first.
    needs_its_folder: ClassVar[bool] = False  # If not, `remove` deletes the folder when it is left empty.

    def __init__(self, folder: str = "") -> None:
        self.folder = Path(os.path.abspath(folder or AGENTS[self.name].settings.path()))
        self.script = self.folder / settings.SCRIPT  # What its hooks run.
        self.undone: list[str] = []

    def is_found(self) -> bool:
        return self.folder.is_dir() or bool(shutil.which(self.name))

    def is_set_up(self) -> bool:
        """Whether any part of Recall is registered. Never raises."""
        return bool(self._written_files()) or any(has_our_entries(self.folder / name) for name in self.settings_files)

    @abstractmethod
    def add(self, home: str) -> Iterator[str]:
        """Register Recall with its state in `home`, and yield a line for the user about each part."""

    def trust_step(self) -> str:
        """Return what the user must still do in the agent before Recall's hooks run; "" if nothing."""
        return ""

    def examine(self, project: str) -> Iterator[Finding]:
        """Yield `recall doctor`'s findings, the agent's version first."""
        yield self.requirement.check(self.name, program_version(self.name))
        yield from self._examine_settings(project)

    def remove(self) -> Iterator[str]:
        """Undo `add`, and yield lines for the user. The script goes first: a hook that is left then does nothing."""
        for path in self._written_files():
            self._delete(path)
        _remove_empty(self.folder / parent for name in self.own_files for parent in Path(name).parents[:-1])
        yield from self._remove_entries()
        if not self.needs_its_folder:
            _remove_empty([self.folder])
        if not self.undone:
            yield f"{self.title}: removed from {self.folder}"

    @abstractmethod
    def _examine_settings(self, project: str) -> Iterator[Finding]: ...

    def _remove_entries(self) -> list[str]:
        """Take Recall's entries out of the agent's settings, and return any notes for the user."""
        return []

    def _save(self, file: SettingsFile) -> str:
        """Save a file, and return the words that tell the user what became of it."""
        try:
            return f"written to {file.path}" if file.save() else f"already in {file.path}"
        except RecallError as error:
            self.undone.append(str(error))
            return f"not written to {file.path}"

    def _write(self, path: Path, text: str, *, essential: bool = False) -> str:
        """Write one of Recall's own files, and return what became of it. A file of the user's is not replaced."""
        if read(str(path)) == os.fsencode(text):
            return f"already in {path}"
        if os.path.lexists(path) and not is_ours(path):
            return f"not written, as {path} is not Recall's"
        try:
            rewrite(path, os.fsencode(text))
        except OSError as error:
            fault = f"{path} cannot be written ({error.strerror})"
            if essential:
                remedy = "Make it writable and try again, or create it wherever you manage it, with these lines:"
                self.undone.append(f"{fault}. {remedy}\n{text.strip()}")
            elif (problem := f"Make {path.parent} a folder that you can write to, then try again.") not in self.undone:
                self.undone.append(problem)
            return f"not written, as {fault}"
        return f"written to {path}"

    def _write_script(self, home: str) -> None:
        self._write(self.script, shim.script(home, self.name), essential=True)

    def _delete(self, path: Path) -> None:
        try:
            path.unlink()
        except OSError as error:
            self.undone.append(f"{path} cannot be deleted ({error.strerror}): remove it wherever you manage it.")

    def _written_files(self) -> list[Path]:
        found = [path for pattern in self.own_files for path in self.folder.glob(pattern)]
        return list(filter(is_ours, found))

    def _tools_line(self, outcome: str, name_is_free: bool, servers: SettingsFile) -> str:
        if not name_is_free:
            return f'note: {self.title} gets no tools, as {servers.path} has another MCP server named "recall".'
        return f"Tools:    {outcome}; {self.title} may read the memory unasked, and asks before it writes"

    def _examine_tools(self, servers: SettingsFile, *, allowed: bool = True) -> Finding:
        if allowed and servers.can_start_server():
            return Finding("ok", "tools", f"{self.title} may search the memory unasked")
        return Finding("warn", "tools", f"Recall's MCP server is not in {servers.path}, or not allowed", RUN_INSTALL)


def is_ours(path: Path) -> bool:
    """Whether Recall wrote the whole file."""
    return path.match(settings.SCRIPT) or any(mark in read(str(path)) for mark in _FILE_MARKS)


def has_our_entries(path: Path) -> bool:
    text = read(str(path))
    return any(mark in text for mark in _ENTRY_MARKS)


def wrap_prompt() -> tuple[str, str]:
    """Return the description and the prompt of `/recall:wrap`, which every agent gets from `hooks/commands/wrap.md`."""
    _, header, prompt = Path(bundled("hooks/commands/wrap.md")).read_text("utf-8").split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in header.splitlines())
    return fields["description"], prompt


def _remove_empty(folders: Iterable[Path]) -> None:
    """Remove each of the folders that is empty, the innermost first."""
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
