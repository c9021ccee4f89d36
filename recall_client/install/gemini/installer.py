"""Adds Recall's hooks, MCP server and tool policy to Gemini CLI's user settings, checks them, and removes them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall_client.connection import RecallError
from recall_client.install import shim
from recall_client.install.findings import Finding, Requirement, examine_hooks
from recall_client.install.gemini.settings_file import GeminiSettings
from recall_client.install.installer import Installer, is_ours, wrap_prompt
from recall_client.mcp import READ_ONLY_TOOLS
from recall_shim.settings import SCRIPT

EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd")

_HOOK = {
    "name": "recall",  # Shown while it runs, and by `/hooks`.
    "type": "command",
    "timeout": 5000,  # Milliseconds. The shim gives up by itself before.
    "env": {"RECALL": "$RECALL"},  # In GitHub Actions the client withholds its environment, and RECALL=off with it.
}
_POLICY_FILE, _WRAP = "policies/recalld.toml", "commands/recall/wrap.toml"
_TRUST = "choose to trust the folder when Gemini CLI asks, or type /permissions in it"
# The lowest priority, so that any rule of the user's wins. The server's own `trust` would allow its writes too.
# Names are given in full: beside `mcpName`, the client warns at every start that "log" is a misspelt "glob".
_POLICY = "# Written by `recall install`, and removed by `recall uninstall`.\n" + "".join(
    f'\n[[rule]]\ntoolName = "mcp_recall_{tool}"\ndecision = "allow"\npriority = 0\n' for tool in READ_ONLY_TOOLS
)


class GeminiInstaller(Installer):
    name, title = "gemini", "Gemini CLI"
    requirement = Requirement("0.72.0", "warn", "Recall is untested with it", "update Gemini CLI")
    settings_files = ("settings.json",)
    own_files = (SCRIPT, _POLICY_FILE, _WRAP)

    def add(self, home: str) -> Iterator[str]:
        settings = self._settings()
        hook = _HOOK | {"command": shim.command(self.script)}
        for event in EVENTS:
            settings.set_group(event, {"hooks": [hook]})
        name_is_free = settings.add_server(env={"RECALL_HOME": home})
        self._write_script(home)
        outcome = self._save(settings)
        yield f"Hooks:    {outcome}"
        if name_is_free:
            outcome = self._write(self.folder / _POLICY_FILE, _POLICY)
        elif is_ours(self.folder / _POLICY_FILE):
            self._delete(self.folder / _POLICY_FILE)
        yield self._tools_line(outcome, name_is_free, settings)
        description, prompt = (json.dumps(text, ensure_ascii=False) for text in wrap_prompt())  # Valid TOML too.
        command = f"description = {description}\nprompt = {prompt}\n"
        yield f"Commands: /recall:wrap, {self._write(self.folder / _WRAP, command)}"

    def trust_step(self) -> str:
        with suppress(RecallError, OSError):
            if not _asks_for_trust(self._settings()):
                return ""
        return f"it runs hooks and tools only in trusted folders. In each project, {_TRUST}."

    def _examine_settings(self, project: str) -> Iterator[Finding]:
        settings = self._settings()
        yield from examine_hooks(settings, EVENTS)
        for layer in (settings, GeminiSettings(Path(project, ".gemini/settings.json"))):
            switches = layer.get("hooksConfig", empty={})
            if switches.get("enabled") is False:
                yield Finding("FAIL", "hooks", f"{layer.path} turns all hooks off", "remove its hooksConfig.enabled")
            if _HOOK["name"] in layer.get("hooksConfig", "disabled", empty=[]):
                yield Finding("FAIL", "hooks", f"{layer.path} turns Recall's off", "type `/hooks enable recall`")
        yield self._examine_tools(settings, allowed=is_ours(self.folder / _POLICY_FILE))
        if not _asks_for_trust(settings) or self._trusts(project):
            yield Finding("ok", "trust", "Gemini CLI runs hooks in this folder")
        else:
            yield Finding("warn", "trust", "Gemini CLI does not trust this folder, so it runs no hooks here", _TRUST)

    def _remove_entries(self) -> list[str]:
        settings = self._settings()
        settings.remove_ours(EVENTS)
        settings.remove_server()
        self._save(settings)
        return []

    def _settings(self) -> GeminiSettings:
        return GeminiSettings(self.folder / "settings.json")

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
