"""Adds Recall's hooks, MCP server and tool policy to Gemini CLI's user settings, checks them, and removes them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall_client.connection import RecallError
from recall_client.install import shim, wrap
from recall_client.install.findings import RUN_INSTALL, Finding, program_version, version_check
from recall_client.install.gemini.settings_file import GeminiSettings
from recall_client.install.installer import Installer, remove_empty
from recall_client.mcp import READ_ONLY_TOOLS
from recall_shim import read
from recall_shim.settings import SCRIPT
from recall_shim.shared import write_private

MINIMUM = "0.72.0"
EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd")

_HOOK = {
    "name": "recall",  # Shown while it runs, and by `/hooks`.
    "type": "command",
    "timeout": 5000,  # Milliseconds. The shim gives up by itself before.
    "env": {"RECALL": "$RECALL"},  # In GitHub Actions the client withholds its environment, and RECALL=off with it.
}
_TRUST = "choose to trust the folder when Gemini CLI asks, or type /permissions in it"
# The lowest priority, so that any rule of the user's wins. The server's own `trust` would allow its writes too.
# Names are given in full: beside `mcpName`, the client warns at every start that "log" is a misspelt "glob".
_POLICY = "# Written by `recall install`, and removed by `recall uninstall`.\n" + "".join(
    f'\n[[rule]]\ntoolName = "mcp_recall_{tool}"\ndecision = "allow"\npriority = 0\n' for tool in READ_ONLY_TOOLS
)


class GeminiInstaller(Installer):
    name, title = "gemini", "Gemini CLI"

    def __init__(self, folder: str = "") -> None:
        super().__init__(folder)
        self._settings, self._policy = self.folder / "settings.json", self.folder / "policies/recalld.toml"
        self._wrap = self.folder / "commands/recall/wrap.toml"

    def is_set_up(self) -> bool:
        return SCRIPT.encode() in read(str(self._settings)) or any(map(os.path.exists, (self.script, self._policy)))

    def add(self, home: str) -> Iterator[str]:
        settings = GeminiSettings(self._settings)
        hook = _HOOK | {"command": shim.command(self.script)}
        for event in EVENTS:
            settings.set_group(event, {"hooks": [hook]})
        name_is_free = settings.add_server(env={"RECALL_HOME": home})
        self._write_script(home)
        yield f"Hooks:    {self._save(settings)}"
        if name_is_free:
            write_private(self._policy, _POLICY)
            yield f"Tools:    by {self._policy}, Gemini may read the memory unasked, and asks before it writes"
        else:
            self._delete([self._policy])
            yield f'note: Gemini gets no tools, as {settings.path} has another MCP server named "recall".'
        fields = (f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in wrap.load()._asdict().items())
        yield self._write_wrap(self._wrap, "".join(fields))  # A JSON string is a TOML string too.

    def trust_step(self) -> str:
        with suppress(RecallError, OSError):
            if not _asks_for_trust(GeminiSettings(self._settings)):
                return ""
        return f"it runs hooks and tools only in trusted folders. In each project, {_TRUST}."

    def examine(self, project: str) -> Iterator[Finding]:
        effect, remedy = "Recall is untested with it", "update Gemini CLI"
        yield version_check(self.name, program_version(self.name), MINIMUM, "warn", effect, remedy)
        settings = GeminiSettings(self._settings)
        yield from settings.examine(EVENTS)
        for layer in (settings, GeminiSettings(Path(project, ".gemini/settings.json"))):
            switches = layer.get("hooksConfig", empty={})
            if switches.get("enabled") is False:
                yield Finding("FAIL", "hooks", f"{layer.path} turns all hooks off", "remove its hooksConfig.enabled")
            if _HOOK["name"] in layer.get("hooksConfig", "disabled", empty=[]):
                yield Finding("FAIL", "hooks", f"{layer.path} turns Recall's off", "type `/hooks enable recall`")
        if settings.can_start_server() and read(str(self._policy)):
            yield Finding("ok", "tools", "Gemini may search the memory unasked")
        else:
            yield Finding("warn", "tools", "Recall's MCP server is not registered, or not allowed", RUN_INSTALL)
        if not _asks_for_trust(settings) or self._trusts(project):
            yield Finding("ok", "trust", "Gemini CLI runs hooks in this folder")
        else:
            yield Finding("warn", "trust", "Gemini CLI does not trust this folder, so it runs no hooks here", _TRUST)

    def remove(self) -> Iterator[str]:
        self._delete([self.script, self._policy])
        self._delete_wrap(self._wrap)
        settings = GeminiSettings(self._settings)
        settings.remove_ours(EVENTS)
        settings.remove_server()
        self._save(settings)
        settings.remove_if_empty()
        remove_empty(self.script.parent, self._policy.parent, self.folder)
        if not self.undone:
            yield f"Gemini:   hooks and tools removed from {self.folder}"

    def _trusts(self, project: str) -> bool:
        """Whether the longest of the user's rules that covers the folder trusts it, as the client decides."""
        path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or self.folder / "trustedFolders.json"
        levels = [
            level
            for folder, level in sorted(GeminiSettings(Path(path)).values.items(), key=lambda rule: -len(rule[0]))
            if Path(project).resolve().is_relative_to(Path(folder, ".." if level == "TRUST_PARENT" else "").resolve())
        ]
        return levels[:1] in (["TRUST_FOLDER"], ["TRUST_PARENT"])


def _asks_for_trust(settings: GeminiSettings) -> bool:
    return settings.get("security", "folderTrust", empty={}).get("enabled") is not False
