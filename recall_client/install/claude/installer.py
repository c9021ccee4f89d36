"""Adds Recall's hooks, slash commands and MCP server to Claude Code, checks them, and removes them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall_client import bundled
from recall_client.connection import RecallError
from recall_client.install import shim
from recall_client.install.findings import RUN_INSTALL, Finding, Requirement, examine_hooks, probe
from recall_client.install.installer import Installer, has_our_entries
from recall_client.install.settings_file import SettingsFile
from recall_client.mcp import READ_ONLY_TOOLS
from recall_shim import read, settings
from recall_shim.shared import PROBE

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd", "SubagentStart")
SLASH_EVENT = "UserPromptExpansion"
SLASH_MATCHER = "^recall:(?!setup$)"  # /recall:setup is the plugin's alone.

_HOOK_SECONDS, _SLASH_SECONDS = 5, 60  # The shim gives up by itself before either.
_ALLOWED = "permissions", "allow"
_RULES = [f"mcp__recall__{tool}" for tool in READ_ONLY_TOOLS]
_OUR_PLUGIN = "recall@recalld"
_ORIGINAL_ENABLED = "the original Recall plugin is enabled too, and would write every turn a second time"


class ClaudeInstaller(Installer):
    name, title = "claude", "Claude Code"
    requirement = Requirement("2.1.139", "FAIL", "Recall's hooks may not run", "run `claude update`")
    settings_files = ("settings.json",)
    own_files = (settings.SCRIPT, "commands/recall/*.md")
    needs_its_folder = True

    def __init__(self, folder: str = "") -> None:
        super().__init__(folder)
        self._settings, self._commands = self.folder / "settings.json", self.folder / "commands/recall"
        # The files that may list the user's MCP servers, beginning with the one that Claude Code reads now.
        in_folder, in_home = self.folder / ".claude.json", Path.home() / ".claude.json"
        if self.folder != Path.home() / ".claude":
            self._server_lists = [in_folder]
        elif os.environ.get("CLAUDE_CONFIG_DIR"):
            self._server_lists = [in_folder, in_home]
        else:
            self._server_lists = [in_home, in_folder]

    def is_set_up(self) -> bool:
        has_plugin = _OUR_PLUGIN.encode() in read(str(self._settings)) or bool(_plugin_root())
        return super().is_set_up() or has_plugin or any(map(has_our_entries, self._server_lists))

    def add(self, home: str) -> Iterator[str]:
        file, servers = _opened(self._settings), _opened(self._server_lists[0])
        name_is_free = servers.add_server(type="stdio")
        hook = {"type": "command", "command": shim.command(self.script), "timeout": _HOOK_SECONDS}
        for event in EVENTS:
            file.set_group(event, {"hooks": [hook]})
        file.set_group(SLASH_EVENT, {"matcher": SLASH_MATCHER, "hooks": [hook | {"timeout": _SLASH_SECONDS}]})
        _set_rules(file, _RULES if name_is_free else [])

        # This file is saved straight after it was read, as a running Claude Code writes it too.
        yield self._tools_line(self._save(servers), name_is_free, servers)
        self._write_script(home)
        yield f"Hooks:    {self._save(file)}"
        yield f"Commands: {self._add_commands()}"
        for original in _plugins(file) - {_OUR_PLUGIN}:
            yield f"note: {_ORIGINAL_ENABLED}: {_removal(original)}"

    def _add_commands(self) -> str:
        """Write the slash commands' files, and delete those that only an earlier release had."""
        sources = {path.name: path for path in Path(bundled("hooks/commands")).glob("*.md") if path.stem != "setup"}
        for path in self._written_files():
            if path.parent == self._commands and path.name not in sources:
                self._delete(path)
        outcomes = [self._write(self._commands / name, path.read_text("utf-8")) for name, path in sources.items()]
        failed = [outcome for outcome in outcomes if outcome.startswith("not ")]
        summary = f"{len(outcomes) - len(failed)} such as /recall:show, in {self._commands}"
        return f"{summary}; {len(failed)} {failed[0]}" if failed else summary

    def _remove_entries(self) -> list[str]:
        file, server_lists = _opened(self._settings), list(map(_opened, self._server_lists))
        file.remove_ours((*EVENTS, SLASH_EVENT))
        if server_lists[0].remove_server():  # Else the rules are for the user's server.
            _set_rules(file, [])
        for servers in server_lists:
            servers.remove_server()
            self._save(servers)
        self._save(file)
        if _OUR_PLUGIN in _plugins(file):
            return [f"note: Recall's plugin is still enabled: {_removal(_OUR_PLUGIN)}"]
        return []

    def _examine_settings(self, project: str) -> Iterator[Finding]:
        file = SettingsFile(self._settings)
        layers = [file, *(layer for layer in _project_settings(Path(project)) if layer.path != file.path)]
        if any(map(file.ours, EVENTS)):
            yield from examine_hooks(file, EVENTS)
            allowed = all(rule in file.get(*_ALLOWED, empty=[]) for rule in _RULES)
            yield self._examine_tools(SettingsFile(self._server_lists[0]), allowed=allowed)
        elif any(_OUR_PLUGIN in _plugins(layer) for layer in layers):
            yield Finding("ok", "hooks", f"from the plugin {_OUR_PLUGIN}")
            yield probe([f"{_plugin_root()}/hooks/run", PROBE], "reinstall the plugin, then type /recall:setup")
        else:
            yield Finding("FAIL", "hooks", f"none in {file.path}, and no plugin", RUN_INSTALL)
        for layer in layers:
            if layer.values.get("disableAllHooks"):
                yield Finding("FAIL", "hooks", f"{layer.path} turns all hooks off", 'remove its "disableAllHooks"')
            for original in _plugins(layer) - {_OUR_PLUGIN}:
                yield Finding("FAIL", "plugin", _ORIGINAL_ENABLED, _removal(original))


def _opened(path: Path) -> SettingsFile:
    return SettingsFile(path, keep_empty=True)


def _set_rules(file: SettingsFile, rules: list[str]) -> None:
    """Make `rules` the only ones of ours among the permissions."""
    allowed = file.get(*_ALLOWED, empty=[])
    if sorted(rule for rule in allowed if rule in _RULES) != sorted(rules):
        file.set(*_ALLOWED, to=[rule for rule in allowed if rule not in _RULES] + rules)


def _project_settings(folder: Path) -> Iterator[SettingsFile]:
    """Read the settings of this folder, and of the top of its repository."""
    tops = [path for path in folder.parents if (path / ".git").exists() and path != Path.home()]
    for path in (top / f".claude/settings{kind}.json" for top in (folder, *tops[:1]) for kind in ("", ".local")):
        if path.is_file():
            with suppress(RecallError, OSError):
                yield SettingsFile(path)


def _plugins(file: SettingsFile) -> set[str]:
    """Return the ids of the enabled plugins named "recall". Any marketplace may have carried the original one."""
    plugins = file.values.get("enabledPlugins")
    if not isinstance(plugins, dict):
        return set()
    return {name for name, enabled in plugins.items() if enabled and name.startswith("recall@")}


def _removal(plugin: str) -> str:
    return f"type `/plugin uninstall {plugin}` in Claude Code"


def _plugin_root() -> str:
    """Return the folder of our installed plugin, or nothing."""
    listing = read(f"{settings.folder()}/plugins/installed_plugins.json")
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(listing)["plugins"][_OUR_PLUGIN][0]["installPath"])
    return ""
