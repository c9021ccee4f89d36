"""The installer for OpenCode. It adds a plugin and the script that this runs, and edits none of OpenCode's files."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from recall_client.connection import RecallError
from recall_client.install.findings import RUN_INSTALL, Finding, Requirement, probe, program_version
from recall_client.install.installer import Installer, is_ours, wrap_prompt
from recall_client.install.settings_file import MCP_ARGUMENTS
from recall_client.mcp import WRITING_TOOLS
from recall_shim import read
from recall_shim.settings import SCRIPT

_TEMPLATE = Path(__file__).with_name("plugin.js")
_PLUGIN, _WRAP = "plugins/recalld.js", "commands/recall:wrap.md"
_SETTINGS = "const INSTALLED = "


class OpenCodeInstaller(Installer):
    name, title = "opencode", "OpenCode"
    # The oldest that was tried. Early versions do not start with a plugin that also serves version 2.
    requirement = Requirement("1.14.34", "FAIL", "Recall's plugin may break it", "run `opencode upgrade`")
    own_files = (SCRIPT, _PLUGIN, _WRAP)

    _is_too_old = False

    def add(self, home: str) -> Iterator[str]:
        plugin = self.folder / _PLUGIN
        if os.path.lexists(plugin) and not is_ours(plugin):
            raise RecallError("settings", f"{plugin} is not Recall's: rename it, then try again.")
        version = self.requirement.check(self.name, program_version(self.name))
        self._is_too_old = version.verdict == "FAIL"
        if self._is_too_old:
            yield f"Plugin:   not written: OpenCode {version.text}"
            return
        values = {
            "script": str(self.script),
            "writingTools": [f"recall_{tool}" for tool in WRITING_TOOLS],
            "server": [sys.executable, *MCP_ARGUMENTS],
            "environment": {"RECALL_HOME": home},
        }
        source = _TEMPLATE.read_text("utf-8").replace(_SETTINGS + "{}", _SETTINGS + json.dumps(values))
        self._write_script(home)
        yield f"Plugin:   {self._write(plugin, source, essential=True)}"
        yield "Tools:    added by the plugin; OpenCode may read the memory unasked, and asks before it writes"
        description, prompt = wrap_prompt()
        command = f"---\ndescription: {description}\n---\n{prompt}"
        yield f"Commands: /recall:wrap, {self._write(self.folder / _WRAP, command)}"
        yield "note: to keep a session out, begin a prompt with RECALL=off."

    def trust_step(self) -> str:
        return "run `opencode upgrade`, then `recall install` again." if self._is_too_old else ""

    def _examine_settings(self, project: str) -> Iterator[Finding]:
        plugin = self.folder / _PLUGIN
        if not is_ours(plugin):
            yield Finding("FAIL", "hooks", f"{plugin} is missing", RUN_INSTALL)
            return
        if _code(plugin) == _code(_TEMPLATE):
            yield Finding("ok", "hooks", f"from the plugin {plugin}")
        else:
            yield Finding("warn", "hooks", f"{plugin} was edited, or is of another version", RUN_INSTALL)
        if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            yield Finding("FAIL", "hooks", "OPENCODE_PURE turns every plugin off", "unset it")
        yield probe(["/bin/sh", self.script], RUN_INSTALL)


def _code(plugin: Path) -> list[bytes]:
    """Return a plugin's lines, but for the one that `add` fills in."""
    return [line for line in read(str(plugin)).splitlines() if not line.startswith(_SETTINGS.encode())]
