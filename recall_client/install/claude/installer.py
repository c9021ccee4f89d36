"""Adds Recall's hooks, slash commands and MCP server to Claude Code, checks them, and removes them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall_client.connection import RecallError
from recall_client.install import shim
from recall_client.install.claude import plugins
from recall_client.install.findings import RUN_INSTALL, Finding, probe, program_version, version_check
from recall_client.install.installer import Installer, is_our_wrap, remove_empty
from recall_client.install.settings_file import SettingsFile
from recall_client.mcp import READ_ONLY_TOOLS
from recall_shim import ENTRY, read, settings
from recall_shim.shared import PROBE, write_private

MINIMUM = "2.1.139"
EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd", "SubagentStart")
SLASH_EVENT = "UserPromptExpansion"
SLASH_MATCHER = "^recall:(?!setup$)"  # /recall:setup is the plugin's alone.

_HOOK_SECONDS, _SLASH_SECONDS = 5, 60  # The shim gives up by itself before either.
_ALLOWED = "permissions", "allow"
_RULES = [f"mcp__recall__{tool}" for tool in READ_ONLY_TOOLS]
_COMMAND_MARK = b"Recall's hook did not answer"  # In each of our command files but wrap.md.


class ClaudeInstaller(Installer):
    name, title = "claude", "Claude Code"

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

    @classmethod
    def record_name(cls) -> str:
        return "settings.json"

    def installed_home(self) -> str:
        folders = settings.hook_folders()
        return os.path.dirname(folders[0]) if folders else ""

    def is_set_up(self) -> bool:
        text = read(str(self._settings))
        has_hooks = any(mark.encode() in text for mark in (settings.SCRIPT, ENTRY, plugins.OURS))
        has_server = any(b'"recall_client"' in read(str(path)) for path in self._server_lists)
        return has_hooks or has_server or os.path.exists(self.script) or bool(self._our_commands() or plugins.root())

    def add(self, home: str) -> Iterator[str]:
        file, servers = SettingsFile(self._settings), SettingsFile(self._server_lists[0])
        name_is_free = servers.add_server(type="stdio")
        hook = {"type": "command", "command": shim.command(self.script), "timeout": _HOOK_SECONDS}
        for event in EVENTS:
            file.set_group(event, {"hooks": [hook]})
        file.set_group(SLASH_EVENT, {"matcher": SLASH_MATCHER, "hooks": [hook | {"timeout": _SLASH_SECONDS}]})
        _set_rules(file, _RULES if name_is_free else [])

        if name_is_free:  # This file is saved straight after it was read, as a running Claude Code writes it too.
            yield f"Tools:    {self._save(servers)}; Claude may read the memory unasked, and asks before it writes"
        else:
            yield f'note: Claude gets no tools, as {servers.path} has another MCP server named "recall".'
        self._write_script(home)
        yield f"Hooks:    {self._save(file)}"
        yield f"Commands: /recall:show and {self._add_commands() - 1} more, in {self._commands}"
        if original := plugins.original(file.values):
            yield f"note: {plugins.ORIGINAL_ENABLED}: {plugins.removal(original)}"

    def remove(self) -> Iterator[str]:
        self._delete([self.script, *self._our_commands()])
        remove_empty(self.script.parent, self._commands, self._commands.parent)
        file, server_lists = SettingsFile(self._settings), list(map(SettingsFile, self._server_lists))
        file.remove_ours((*EVENTS, SLASH_EVENT))
        if server_lists[0].remove_server():  # Else the rules are for the user's server.
            _set_rules(file, [])
        for servers in server_lists:
            servers.remove_server()
            self._save(servers)
        self._save(file)
        if not self.undone:
            yield f"Claude:   hooks, commands and tools removed from {self.folder}"
        if plugins.ours(file.values):
            yield f"note: Recall's plugin is still enabled: {plugins.removal(plugins.OURS)}"

    def examine(self, project: str) -> Iterator[Finding]:
        version = program_version(self.name)
        yield version_check(self.name, version, MINIMUM, "FAIL", "Recall's hooks may not run", "run `claude update`")
        file = SettingsFile(self._settings)
        layers = {file.path: file.values} | _project_settings(Path(project))
        if any(map(file.ours, EVENTS)):
            yield from file.examine(EVENTS)
            yield self._examine_tools(file)
        elif any(map(plugins.ours, layers.values())):
            yield Finding("ok", "hooks", f"from the plugin {plugins.OURS}")
            yield probe([f"{plugins.root()}/hooks/run", PROBE], "reinstall the plugin, then type /recall:setup")
        else:
            yield Finding("FAIL", "hooks", f"none in {file.path}, and no plugin", RUN_INSTALL)
        for path, values in layers.items():
            if values.get("disableAllHooks"):
                yield Finding("FAIL", "hooks", f"{path} turns all hooks off", 'remove its "disableAllHooks"')
            if original := plugins.original(values):
                yield Finding("FAIL", "plugin", plugins.ORIGINAL_ENABLED, plugins.removal(original))

    def _examine_tools(self, file: SettingsFile) -> Finding:
        allowed = file.get(*_ALLOWED, empty=[])
        if SettingsFile(self._server_lists[0]).can_start_server() and all(rule in allowed for rule in _RULES):
            return Finding("ok", "tools", "Claude may search the memory unasked")
        return Finding("warn", "tools", "Recall's MCP server is not registered, or not allowed", RUN_INSTALL)

    def _add_commands(self) -> int:
        """Write the slash commands' files, and return how many there are. A file of the user's own is not replaced."""
        sources = [path for path in shim.bundled("hooks/commands").glob("*.md") if path.stem != "setup"]
        self._delete(self._our_commands())
        for source in sources:
            if not (path := self._commands / source.name).exists():
                write_private(path, source.read_text("utf-8"))
        return len(sources)

    def _our_commands(self) -> list[Path]:
        ours = [path for path in self._commands.glob("*.md") if _COMMAND_MARK in read(str(path))]
        wrap = self._commands / "wrap.md"
        return [*ours, wrap] if is_our_wrap(wrap) else ours


def _set_rules(file: SettingsFile, rules: list[str]) -> None:
    """Make `rules` the only ones of ours among the permissions."""
    allowed = file.get(*_ALLOWED, empty=[])
    if sorted(rule for rule in allowed if rule in _RULES) != sorted(rules):
        file.set(*_ALLOWED, to=[rule for rule in allowed if rule not in _RULES] + rules)


def _project_settings(folder: Path) -> dict[Path, dict[str, Any]]:
    """Read the settings of this folder, and of the top of its repository."""
    layers = {}
    tops = [path for path in folder.parents if (path / ".git").exists() and path != Path.home()]
    for path in (top / f".claude/settings{kind}.json" for top in (folder, *tops[:1]) for kind in ("", ".local")):
        if path.is_file():
            with suppress(RecallError, OSError):
                layers[path] = SettingsFile(path).values
    return layers
