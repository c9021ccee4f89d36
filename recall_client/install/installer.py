"""What `recall install`, `doctor` and `uninstall` need from each coding agent."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from recall_client.install.findings import Finding
from recall_shim import settings


class Installer(ABC):
    """One configuration folder of an agent. Making one reads nothing.

    `add`, `remove` and `examine` raise RecallError, before they change anything, for a file that they cannot edit.
    """

    name: ClassVar[str]  # Of its adapter and of its program.
    title: ClassVar[str]

    def __init__(self, folder: str = "") -> None:
        self.folder = Path(os.path.abspath(folder or self.default_folder()))
        self.script = self.folder / settings.SCRIPT  # What its hooks run.

    @abstractmethod
    def default_folder(self) -> str:
        """Return the configuration folder that the agent would use in this environment."""

    def sessions_folder(self) -> Path:
        """Return the `home` for its adapter's `discover`."""
        return self.folder

    @classmethod
    def record_name(cls) -> str:
        """Return the name that, after its folder, stands for this agent in the list of what was set up."""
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
    def check(self) -> None:
        """Raise RecallError if its files cannot be understood."""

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
