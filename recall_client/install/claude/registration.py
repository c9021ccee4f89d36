"""Adds Recall's hooks, slash commands and MCP server to one Claude Code configuration folder, and removes them."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recall_client.install import agent_files, mcp_entry, shim
from recall_client.install.claude import plugins
from recall_client.install.hook_file import HookFile
from recall_client.install.json_file import JsonFile
from recall_shim import read, settings
from recall_shim.shared import write_private

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd")
SLASH_EVENT = "UserPromptExpansion"
SLASH_MATCHER = "^recall:(?!setup$)"  # /recall:setup is the plugin's alone.

_HOOK_SECONDS, _SLASH_SECONDS = 5, 60  # The shim gives up by itself before either.
_RULES = [f"mcp__recall__{tool}" for tool in mcp_entry.READ_ONLY_TOOLS]
_COMMAND_MARK = b"Recall's hook did not answer"  # In each of our command files.


class Registration:
    """Recall's entries in one Claude Code configuration folder.

    Raises RecallError, before anything is changed, for a file that Claude Code could not read either.
    """

    def __init__(self, folder: str = "") -> None:
        self.folder = Path(os.path.abspath(folder or settings.folder()))
        self.settings = HookFile(self.folder / "settings.json")
        self.script = self.folder / settings.SCRIPT
        self._commands = self.folder / "commands/recall"
        # User-wide MCP servers are listed in the folder if CLAUDE_CONFIG_DIR names it, else in the home directory.
        self._server_lists = [self.folder / ".claude.json"]
        if self.folder == Path.home() / ".claude":
            self._server_lists.insert(bool(os.environ.get("CLAUDE_CONFIG_DIR")), Path.home() / ".claude.json")
        for event in (*EVENTS, SLASH_EVENT):  # Each of these three readings raises for a wrong shape.
            self.settings.groups(event)
        self._allowed()
        self.server()

    def server(self) -> dict[str, Any]:
        """Return the MCP server that is registered as "recall", whoever's it is, or nothing."""
        return dict(JsonFile(self._server_lists[0]).get("mcpServers", "recall", empty={}))

    def has_tools(self) -> bool:
        return mcp_entry.can_start(self.server()) and all(rule in self._allowed() for rule in _RULES)

    def add(self, home: str) -> Iterator[str]:
        """Register everything, and yield a line for the user about each part."""
        name_is_free = mcp_entry.may_replace(self.server())
        write_private(self.script, shim.script(home))
        hook = {"type": "command", "command": shim.command(self.script), "timeout": _HOOK_SECONDS}
        for event in EVENTS:
            self.settings.set_group(event, {"hooks": [hook]})
        self.settings.set_group(SLASH_EVENT, {"matcher": SLASH_MATCHER, "hooks": [hook | {"timeout": _SLASH_SECONDS}]})
        self._set_rules(_RULES if name_is_free else [])
        yield f"Hooks:    {'written to' if self.settings.save() else 'already in'} {self.settings.path}"

        self._add_commands()
        yield f"Commands: /recall:show and {len(_command_files()) - 1} more, in {self._commands}"

        if name_is_free:
            servers = JsonFile(self._server_lists[0])  # Read afresh: a running Claude Code writes this file too.
            server = {"type": "stdio", "command": sys.executable, "args": mcp_entry.ARGUMENTS}
            servers.set("mcpServers", "recall", to=self.server() | server)
            servers.save()
            yield f"Tools:    in {servers.path}; Claude may read the memory unasked, and asks before it writes"
        else:
            yield f'note: Claude gets no tools, as {self._server_lists[0]} has another MCP server named "recall".'
        if original := plugins.original(self.settings.values):
            yield f"note: {plugins.ORIGINAL_ENABLED}: {plugins.removal(original)}"

    def remove(self) -> Iterator[str]:
        """Undo `add`, and yield lines for the user."""
        if mcp_entry.may_replace(self.server()):  # Else the rules are the user's, for that server.
            self._set_rules([])
        self.settings.remove_ours((*EVENTS, SLASH_EVENT))
        changed = self.settings.save()
        for servers in map(JsonFile, self._server_lists):
            if mcp_entry.is_ours(servers.get("mcpServers", "recall", empty={})):
                servers.set("mcpServers", "recall", to=None)
                servers.save()
        folders = self.script.parent, self._commands, self._commands.parent
        agent_files.remove([self.script, *self._our_commands()], folders)
        yield f"Claude:   {'hooks, commands and tools removed from' if changed else 'nothing in'} {self.folder}"
        if plugins.ours(self.settings.values):
            yield f"note: Recall's plugin is still enabled: {plugins.removal(plugins.OURS)}"

    def _allowed(self) -> list[Any]:
        return list(self.settings.get("permissions", "allow", empty=[]))

    def _set_rules(self, rules: list[str]) -> None:
        """Make `rules` the only ones of ours among the permissions."""
        allowed = self._allowed()
        if [rule for rule in allowed if rule in _RULES] != rules:
            self.settings.set("permissions", "allow", to=[rule for rule in allowed if rule not in _RULES] + rules)

    def _add_commands(self) -> None:
        """Write the slash commands' files. A file of the user's own under one of our names stays."""
        for path in self._our_commands():
            path.unlink()
        for source in _command_files():
            if not (path := self._commands / source.name).exists():
                write_private(path, source.read_text("utf-8"))

    def _our_commands(self) -> list[Path]:
        return [path for path in self._commands.glob("*.md") if _COMMAND_MARK in read(str(path))]


def _command_files() -> list[Path]:
    return [path for path in shim.bundled("hooks/commands").glob("*.md") if path.stem != "setup"]
