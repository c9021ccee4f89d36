"""Adds Recall's hooks and MCP server to Codex CLI, checks them, and removes them."""

import os
from collections.abc import Iterator

from recall_client.install import shim
from recall_client.install.codex.config import Config
from recall_client.install.findings import RUN_INSTALL, Finding, Requirement, examine_hooks
from recall_client.install.installer import Installer, is_ours, wrap_prompt
from recall_client.install.settings_file import SettingsFile
from recall_shim import settings

# Each event's name in the record of trust, and its timeout in seconds. Codex allows SessionEnd no more.
_EVENTS = {
    "SessionStart": ("session_start", 5),
    "UserPromptSubmit": ("user_prompt_submit", 5),
    "Stop": ("stop", 5),
    "SessionEnd": ("session_end", 3),
    "SubagentStart": ("subagent_start", 5),
}
_OPTIONAL = ("SessionEnd", "SubagentStart")  # Older versions do not know them, and never ask.
_TRUST = "hooks", "state"
_TRUST_STEP = "start `codex`, and trust Recall's hooks when it asks, or under /hooks. Until then it skips them."
# Codex's saved prompts are skills. With this policy the model is not told of the skill, so it costs nothing until used.
_WRAP, _WRAP_POLICY = "skills/recall-wrap/SKILL.md", "skills/recall-wrap/agents/openai.yaml"
_ONLY_WHEN_NAMED = "# Written by `recall install`.\npolicy:\n  allow_implicit_invocation: false\n"

_Hooks = dict[str, tuple[str, object]]


class CodexInstaller(Installer):
    name, title = "codex", "Codex"
    requirement = Requirement("0.130.0", "FAIL", "Recall's hooks may not run", "upgrade Codex")
    settings_files = ("hooks.json", "config.toml")
    own_files = (settings.SCRIPT, _WRAP, _WRAP_POLICY)
    needs_its_folder = True

    def add(self, home: str) -> Iterator[str]:
        listed, config = self._files()
        before, hooks = self._hooks_by_key(listed, config), _file_for_hooks(listed, config)
        self._write_script(home)
        command = shim.command(self.script)  # The user's trust lasts while this line stays the same.
        (listed if hooks is config else config).remove_ours(_EVENTS)
        for event, (_, seconds) in _EVENTS.items():
            hooks.set_group(event, {"hooks": [{"type": "command", "command": command, "timeout": seconds}]})
        name_is_free = config.add_server(env={"RECALL_HOME": home})  # Codex does not pass on its environment.
        outcomes = self._save_both(listed, config, before)
        yield f"Hooks:    {outcomes[hooks]}"
        yield self._tools_line(outcomes[config], name_is_free, config)
        description, prompt = wrap_prompt()
        skill = f"---\nname: recall:wrap\ndescription: {description}\n---\n{prompt}"
        yield f"Commands: $recall:wrap, {self._write(self.folder / _WRAP, skill)}"
        if is_ours(self.folder / _WRAP):
            self._write(self.folder / _WRAP_POLICY, _ONLY_WHEN_NAMED)

    def trust_step(self) -> str:
        listed, config = self._files()
        for key, (event, hook) in self._hooks_by_key(listed, config).items():
            state = config.get(*_TRUST, key, empty={})
            is_trusted = state.get("trusted_hash") and state.get("enabled", True)
            if settings.is_ours(hook) and event not in _OPTIONAL and not is_trusted:
                return _TRUST_STEP
        return ""

    def _examine_settings(self, project: str) -> Iterator[Finding]:
        listed, config = self._files()
        hooks = config if any(map(config.ours, _EVENTS)) else listed
        yield from examine_hooks(hooks, list(_EVENTS))
        if hooks is not _file_for_hooks(listed, config) and any(map(hooks.ours, _EVENTS)):
            yield Finding("warn", "hooks", "your own are in the other file, so Codex warns at each start", RUN_INSTALL)
        if config.get("features", empty={}).get("hooks") is False:
            yield Finding("FAIL", "hooks", f"{config.path} turns all hooks off", "run `codex features enable hooks`")
        if step := self.trust_step():
            yield Finding("FAIL", "trust", "Codex has not been told to trust Recall's hooks", step)
        yield self._examine_tools(config)

    def _remove_entries(self) -> list[str]:
        listed, config = self._files()
        before = self._hooks_by_key(listed, config)
        listed.remove_ours(_EVENTS)
        config.remove_ours(_EVENTS)
        config.remove_server()
        self._save_both(listed, config, before)
        return []

    def _files(self) -> tuple[SettingsFile, Config]:
        """Read the two files in which Codex looks for hooks."""
        return SettingsFile(self.folder / "hooks.json"), Config(self.folder / "config.toml")

    def _hooks_by_key(self, *files: SettingsFile) -> _Hooks:
        """Return each hook's event and definition, by the key under which Codex records its trust."""
        folder = os.path.realpath(self.folder) if os.environ.get("CODEX_HOME") else self.folder  # As Codex does.
        return {
            f"{folder}/{file.path.name}:{label}:{group_number}:{number}": (event, hook)
            for file in files
            for event, (label, _) in _EVENTS.items()
            for group_number, group in enumerate(file.groups(event))
            for number, hook in enumerate(group.get("hooks", []))
        }

    def _save_both(self, listed: SettingsFile, config: Config, before: _Hooks) -> dict[SettingsFile, str]:
        """Save both files, and return what became of each.

        Codex records the user's trust by a hook's file and position, so the record of a hook that moves is moved too.
        """
        outcomes = {listed: self._save(listed)}
        after = self._hooks_by_key(SettingsFile(listed.path), config)  # As it is on disk, in case it is read-only.
        decided = [(hook, config.get(*_TRUST, key, empty={})) for key, hook in before.items()]
        for key in before | after:
            state = next((state for hook, state in decided if hook == after.get(key)), None)
            if after.get(key) != before.get(key) and (state or key in before):
                config.set(*_TRUST, key, to=state)
        outcomes[config] = self._save(config)
        return outcomes


def _file_for_hooks(listed: SettingsFile, config: Config) -> SettingsFile:
    """Choose the file that holds the user's own hooks, because Codex warns at every start if both files have some."""
    if _has_others(listed) != _has_others(config):
        return listed if _has_others(listed) else config
    return config if any(map(config.ours, _EVENTS)) else listed


def _has_others(file: SettingsFile) -> bool:
    return any(file.others(event) for event, groups in file.get("hooks", empty={}).items() if isinstance(groups, list))
