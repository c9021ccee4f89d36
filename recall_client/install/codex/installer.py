"""Adds Recall's hooks and MCP server to Codex CLI, checks them, and removes them."""

import os
from collections.abc import Iterator
from pathlib import Path

from recall_client.install import agent_files, mcp_entry, shim
from recall_client.install.codex.config import Config
from recall_client.install.findings import RUN_INSTALL, Finding, program_version, version_check
from recall_client.install.hook_file import HookFile
from recall_client.install.installer import Installer
from recall_shim import read, settings
from recall_shim.shared import write_private

MINIMUM = "0.130.0"

# Each event's name in the record of trust, and its timeout in seconds. Codex allows SessionEnd no more.
_EVENTS = {
    "SessionStart": ("session_start", 5),
    "UserPromptSubmit": ("user_prompt_submit", 5),
    "Stop": ("stop", 5),
    "SessionEnd": ("session_end", 3),
}
_OPTIONAL = "SessionEnd"  # Older versions do not know it, and never ask.
_SERVER = "mcp_servers", "recall"
_TRUST = "hooks", "state"
_TRUST_STEP = "start `codex`, and trust Recall's hooks when it asks, or under /hooks. Until then it skips them."


class CodexInstaller(Installer):
    name, title = "codex", "Codex"

    def default_folder(self) -> str:
        return os.environ.get("CODEX_HOME") or str(Path.home() / ".codex")

    def is_set_up(self) -> bool:
        hooks, config = read(f"{self.folder}/hooks.json"), read(f"{self.folder}/config.toml")
        return os.path.exists(self.script) or settings.SCRIPT.encode() in hooks or b'"recall_client"' in config

    def check(self) -> None:
        self._files()

    def add(self, home: str) -> Iterator[str]:
        hooks, config = self._files()
        before = self._trust_keys(hooks)
        write_private(self.script, shim.script(home, self.name))
        command = shim.command(self.script)  # The user's trust lasts while this line stays the same.
        for event, (_, seconds) in _EVENTS.items():
            hooks.set_group(event, {"hooks": [{"type": "command", "command": command, "timeout": seconds}]})
        yield f"Hooks:    {'written to' if hooks.save() else 'already in'} {hooks.path}"
        self._move_trust(config, before, self._trust_keys(hooks))
        if not mcp_entry.may_replace(config.table(*_SERVER)):
            yield f'note: Codex gets no tools, as {config.path} has another MCP server named "recall".'
        elif config.set(*_SERVER, to=config.table(*_SERVER) | mcp_entry.for_home(home)):
            yield f"Tools:    in {config.path}; Codex may read the memory unasked, and asks before it writes"
        else:
            yield f"note: {config.path} lists MCP servers inline. For tools, run `codex mcp add recall -- recall mcp`."
        config.save()

    def trust_step(self) -> str:
        hooks, config = self._files()
        needed = {key: hook for key, (event, hook) in self._trust_keys(hooks).items() if event != _OPTIONAL}
        states = [config.table(*_TRUST, key) for key, hook in needed.items() if settings.is_ours(hook)]
        trusted = [state for state in states if state.get("trusted_hash") and state.get("enabled", True)]
        return "" if len(trusted) == len(states) else _TRUST_STEP

    def examine(self, project: str) -> Iterator[Finding]:
        version = program_version("codex")
        yield version_check("codex", version, MINIMUM, "FAIL", "Recall's hooks may not run", "upgrade Codex")
        hooks, config = self._files()
        yield from hooks.examine(list(_EVENTS))
        if config.table("features").get("hooks") is False:
            yield Finding("FAIL", "hooks", f"{config.path} turns all hooks off", "run `codex features enable hooks`")
        if step := self.trust_step():
            yield Finding("FAIL", "trust", "Codex has not been told to trust Recall's hooks", step)
        if mcp_entry.can_start(config.table(*_SERVER)):
            yield Finding("ok", "tools", "Codex may search the memory unasked")
        else:
            yield Finding("warn", "tools", f"Recall's MCP server is not in {config.path}", RUN_INSTALL)

    def remove(self) -> Iterator[str]:
        hooks, config = self._files()
        before = self._trust_keys(hooks)
        hooks.remove_ours(_EVENTS)
        hooks.save()
        if not (hooks.values or hooks.path.is_symlink()):
            hooks.path.unlink(missing_ok=True)
        self._move_trust(config, before, self._trust_keys(hooks))
        if mcp_entry.is_ours(config.table(*_SERVER)) and not config.set(*_SERVER, to={}):
            yield f"note: {config.path} lists MCP servers inline: run `codex mcp remove recall`."
        config.save()
        agent_files.remove([self.script], [self.script.parent])
        yield f"Codex:    hooks and tools removed from {self.folder}"

    def _files(self) -> tuple[HookFile, Config]:
        hooks = HookFile(self.folder / "hooks.json")
        for event in _EVENTS:
            hooks.groups(event)
        return hooks, Config(self.folder / "config.toml")

    def _trust_keys(self, hooks: HookFile) -> dict[str, tuple[str, object]]:
        """Return each hook's event and definition, by the key under which Codex records its trust."""
        folder = os.path.realpath(self.folder) if os.environ.get("CODEX_HOME") else self.folder  # As Codex does.
        return {
            f"{folder}/hooks.json:{label}:{group_number}:{number}": (event, hook)
            for event, (label, _) in _EVENTS.items()
            for group_number, group in enumerate(hooks.groups(event))
            for number, hook in enumerate(group.get("hooks", []))
        }

    @staticmethod
    def _move_trust(
        config: Config, before: dict[str, tuple[str, object]], after: dict[str, tuple[str, object]]
    ) -> None:
        """Keep the user's decisions with the hooks that they were about, since Codex records them by position."""
        decided = [(hook, config.table(*_TRUST, key)) for key, hook in before.items()]
        for key in before:
            if after.get(key) != before[key]:
                config.set(*_TRUST, key, to=next((state for hook, state in decided if hook == after.get(key)), {}))
