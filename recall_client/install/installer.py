"""What `recall install`, `doctor` and `uninstall` need from each coding agent."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from recall_client.connection import RecallError
from recall_client.install import shim, wrap
from recall_client.install.findings import Finding
from recall_client.install.settings_file import SettingsFile
from recall_shim import read, settings
from recall_shim.agents import AGENTS
from recall_shim.shared import write_private


class Installer(ABC):
    """One configuration folder of an agent. Making one reads nothing.

    For a file that they cannot understand, `add`, `remove` and `examine` raise RecallError before they edit any.
    A file that is only read-only stops nothing: what the user must change in it by hand is added to `undone`.
    """

    name: ClassVar[str]  # Of its adapter and of its program.
    title: ClassVar[str]

    def __init__(self, folder: str = "") -> None:
        self.folder = Path(os.path.abspath(folder or AGENTS[self.name].settings.path()))
        self.script = self.folder / settings.SCRIPT  # What its hooks run.
        self.undone: list[str] = []

    @classmethod
    def record_name(cls) -> str:
        """Return this agent's name in the list of what was set up, whose entries have the form FOLDER/NAME."""
        return cls.name

    def installed_home(self) -> str:
        """Return the state folder that its hooks use at present; "" if it has none, or cannot tell."""
        return ""

    def is_found(self) -> bool:
        return self.folder.is_dir() or bool(shutil.which(self.name))

    @abstractmethod
    def is_set_up(self) -> bool:
        """Whether any part of Recall is registered. Never raises."""

    @abstractmethod
    def add(self, home: str) -> Iterator[str]:
        """Register Recall with its state in `home`, and yield a line for the user about each part."""

    def trust_step(self) -> str:
        """Return what the user must still do in the agent before Recall's hooks run; "" if nothing."""
        return ""

    @abstractmethod
    def examine(self, project: str) -> Iterator[Finding]:
        """Yield `recall doctor`'s findings, the agent's version first."""

    @abstractmethod
    def remove(self) -> Iterator[str]:
        """Undo `add`, and yield lines for the user."""

    def _save(self, file: SettingsFile) -> str:
        """Save a file, and return the words that tell the user what became of it."""
        try:
            return f"written to {file.path}" if file.save() else f"already in {file.path}"
        except RecallError as error:
            self.undone.append(str(error))
            return f"not written to {file.path}"

    def _write_script(self, home: str) -> None:
        text = shim.script(home, self.name)
        try:
            if read(str(self.script)) != os.fsencode(text):
                write_private(self.script, text)
        except OSError as error:
            remedy = "Make its folder writable and try again, or create it wherever you manage it, with these lines:"
            self.undone.append(f"{self.script} cannot be written ({error.strerror}). {remedy}\n{text.strip()}")

    def _write_wrap(self, path: Path, text: str, typed: str = "/recall:wrap") -> str:
        """Write the saved prompt for a wrap, and return a line for the user. A file of their own is not replaced."""
        if os.path.lexists(path) and not is_our_wrap(path):
            return f"note: {typed} was not added, as {path} is not Recall's."
        try:
            if read(str(path)) != text.encode():
                write_private(path, text)
        except OSError as error:
            return f"note: {typed} was not added, as {path} cannot be written ({error.strerror})."
        return f"Commands: {typed}, in {path}"

    def _delete_wrap(self, path: Path) -> None:
        """Delete the saved prompt, and the folders that this leaves empty."""
        if is_our_wrap(path):
            self._delete([path])
            remove_empty(*(folder for folder in path.parents if self.folder in folder.parents))

    def _delete(self, files: Iterable[Path]) -> None:
        """Delete Recall's own files. `remove` does this first: without its script, a hook that is left does nothing."""
        for path in filter(os.path.lexists, files):
            try:
                path.unlink()
            except OSError as error:
                self.undone.append(f"{path} cannot be deleted ({error.strerror}): remove it wherever you manage it.")


def is_our_wrap(path: Path) -> bool:
    return wrap.MARK.encode() in read(str(path))


def remove_empty(*folders: Path) -> None:
    """Remove each of the folders that is empty, in order."""
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
