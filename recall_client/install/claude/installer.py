"""The installer for Claude Code."""

from collections.abc import Iterator

from recall_client.install.claude import checks, plugins
from recall_client.install.claude.registration import Registration
from recall_client.install.findings import Finding
from recall_client.install.installer import Installer
from recall_shim import ENTRY, read, settings


class ClaudeInstaller(Installer):
    name, title = "claude", "Claude Code"

    def default_folder(self) -> str:
        return settings.folder()

    @classmethod
    def record_name(cls) -> str:
        return "settings.json"

    def installed_home(self) -> str:
        return "".join(folder.rpartition("/")[0] for folder in settings.hook_folders()[:1])

    def is_set_up(self) -> bool:
        text = read(f"{self.folder}/settings.json")
        return any(mark.encode() in text for mark in (settings.SCRIPT, ENTRY, plugins.OURS)) or bool(plugins.root())

    def check(self) -> None:
        Registration(str(self.folder))

    def add(self, home: str) -> Iterator[str]:
        return Registration(str(self.folder)).add(home)

    def examine(self, project: str) -> Iterator[Finding]:
        return checks.examine(project)

    def remove(self) -> Iterator[str]:
        return Registration(str(self.folder)).remove()
